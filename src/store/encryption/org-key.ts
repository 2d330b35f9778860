import { createHmac } from 'node:crypto';
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { decrypt, encrypt } from './cipher.js';
import {
  DICTIONARY_ID_BYTES,
  DICTIONARY_SECRET_BYTES,
  type Dictionary,
  type LockedDictionary,
} from './dictionary.js';

/** The first byte of a box. */
const [AS_IT_IS, DEFLATED, DEFLATED_WITH_DICTIONARY] = [0, 1, 2];
const DIGEST_BYTES = 16;

// zlib's default output buffer of 16 kB costs more to allocate than a small text does to compress.
const chunkFor = (bytes: number) => ({ chunkSize: Math.max(bytes, constants.Z_MIN_CHUNK) });

/** What comes before the encrypted part: the form, and the id of any dictionary. */
const headerOf = (box: Buffer) =>
  box.subarray(0, box[0] === DEFLATED_WITH_DICTIONARY ? 1 + DICTIONARY_ID_BYTES : 1);

export function dictionaryIdOf(box: Buffer): Buffer | undefined {
  return box[0] === DEFLATED_WITH_DICTIONARY ? headerOf(box).subarray(1) : undefined;
}

/** The header and the content of a box. */
function compress(plain: Buffer, dictionary: Dictionary | undefined): [Buffer, Buffer] {
  const deflated = deflateRawSync(plain, { ...chunkFor(plain.length), dictionary: dictionary?.text });
  const overhead = dictionary ? DICTIONARY_ID_BYTES + DICTIONARY_SECRET_BYTES : 0;
  if (deflated.length + overhead >= plain.length) return [Buffer.of(AS_IT_IS), plain];
  if (!dictionary) return [Buffer.of(DEFLATED), deflated];
  return [
    Buffer.of(DEFLATED_WITH_DICTIONARY, ...dictionary.id),
    Buffer.concat([dictionary.secret, deflated]),
  ];
}

function inflate(deflated: Buffer, dictionary?: Buffer): Buffer {
  return inflateRawSync(deflated, { ...chunkFor(8 * deflated.length), dictionary });
}

/** Compresses and encrypts what one org stores. A `place`, such as `event evt_…`, names the one field that a box is for. */
export class OrgKey {
  constructor(
    private readonly orgId: string,
    private readonly key: Buffer,
  ) {}

  seal(plain: Buffer, place: string, dictionary?: Dictionary): Buffer {
    const [header, content] = compress(plain, dictionary);
    return Buffer.concat([header, encrypt(this.keyFor(place), content, this.ownerOf(header))]);
  }

  /** Throws if the box has been changed, or is of another org, place or dictionary. */
  open(box: Buffer, place: string, unlock?: LockedDictionary): Buffer {
    const header = headerOf(box);
    const content = decrypt(this.keyFor(place), box.subarray(header.length), this.ownerOf(header));
    if (header[0] === AS_IT_IS) return content;
    if (header[0] === DEFLATED) return inflate(content);
    if (!unlock) throw new Error('The dictionary is missing');
    return inflate(
      content.subarray(DICTIONARY_SECRET_BYTES),
      unlock(content.subarray(0, DICTIONARY_SECRET_BYTES)),
    );
  }

  /** Tells whether two texts at one place are the same, and lets nobody without the key confirm a guess. */
  digest(text: string, place: string): Buffer {
    return this.derive(`digest ${place} ${text}`).subarray(0, DIGEST_BYTES);
  }

  private ownerOf(header: Buffer): string {
    return `${header.toString('hex')} ${this.orgId}`;
  }

  /** Random nonces are safe for 2^32 boxes under one key, and an org may store more. So each place has its own key. */
  private keyFor(place: string): Buffer {
    return this.derive(`key ${place}`);
  }

  private derive(purpose: string): Buffer {
    return createHmac('sha256', this.key).update(purpose).digest();
  }
}
