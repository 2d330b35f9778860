import { createHmac, hash } from 'node:crypto';
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { decrypt, encrypt } from './cipher.js';

/** The first byte of a box. */
const [AS_IT_IS, DEFLATED, DEFLATED_WITH_DICTIONARY] = [0, 1, 2];
const DIGEST_BYTES = 16;

// zlib's default output buffer of 16 kB costs more to allocate than a small text does to compress.
const chunkFor = (bytes: number) => ({ chunkSize: Math.max(bytes, constants.Z_MIN_CHUNK) });

/** Text that is likely to recur in what is compressed. */
export interface Dictionary {
  text: Buffer;
  hash: string;
}

export const asDictionary = (text: Buffer): Dictionary => ({ text, hash: hash('sha256', text, 'base64') });

export const needsDictionary = (box: Buffer) => box[0] === DEFLATED_WITH_DICTIONARY;

/** Compresses and encrypts what one org stores. A `place`, such as `event evt_…`, names the one field that a box is for. */
export class OrgKey {
  constructor(
    private readonly orgId: string,
    private readonly key: Buffer,
  ) {}

  seal(plain: Buffer, place: string, dictionary?: Dictionary): Buffer {
    const deflated = deflateRawSync(plain, { ...chunkFor(plain.length), dictionary: dictionary?.text });
    const isSmaller = deflated.length < plain.length;
    const form = !isSmaller ? AS_IT_IS : dictionary ? DEFLATED_WITH_DICTIONARY : DEFLATED;
    const box = encrypt(this.keyFor(place), isSmaller ? deflated : plain, this.ownerOf(form, dictionary));
    return Buffer.concat([Buffer.of(form), box]);
  }

  /** Throws if the box has been changed, or is of another org, place or dictionary. */
  open(box: Buffer, place: string, given?: Dictionary): Buffer {
    const [form, dictionary] = [box[0], needsDictionary(box) ? given : undefined];
    const content = decrypt(this.keyFor(place), box.subarray(1), this.ownerOf(form, dictionary));
    if (form === AS_IT_IS) return content;
    return inflateRawSync(content, { ...chunkFor(8 * content.length), dictionary: dictionary?.text });
  }

  /** Tells whether two texts at one place are the same, and lets nobody without the key confirm a guess. */
  digest(text: string, place: string): Buffer {
    return this.derive(`digest ${place} ${text}`).subarray(0, DIGEST_BYTES);
  }

  /** With another dictionary a box would inflate to other text and no error, so that is authenticated too. */
  private ownerOf(form: number | undefined, dictionary: Dictionary | undefined): string {
    return `${form} ${this.orgId} ${form === DEFLATED_WITH_DICTIONARY ? dictionary?.hash : ''}`;
  }

  /** Random nonces are safe for 2^32 boxes under one key, and an org may store more. So each place has its own key. */
  private keyFor(place: string): Buffer {
    return this.derive(`key ${place}`);
  }

  private derive(purpose: string): Buffer {
    return createHmac('sha256', this.key).update(purpose).digest();
  }
}
