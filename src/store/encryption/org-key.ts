import { createHmac } from 'node:crypto';
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { decrypt, encrypt } from './cipher.js';

/** The first byte of a box. */
const [AS_IT_IS, DEFLATED] = [0, 1];
const DIGEST_BYTES = 16;

// zlib's default output buffer of 16 kB costs more to allocate than a small text does to compress.
const chunkFor = (bytes: number) => ({ chunkSize: Math.max(bytes, constants.Z_MIN_CHUNK) });

/** Compresses and encrypts what one org stores. A `place`, such as `event evt_…`, names the one field that a box is for. */
export class OrgKey {
  constructor(
    private readonly orgId: string,
    private readonly key: Buffer,
  ) {}

  seal(plain: Buffer, place: string): Buffer {
    const deflated = deflateRawSync(plain, chunkFor(plain.length));
    const [form, content] = deflated.length < plain.length ? [DEFLATED, deflated] : [AS_IT_IS, plain];
    return Buffer.concat([Buffer.of(form), encrypt(this.keyFor(place), content, `${form} ${this.orgId}`)]);
  }

  /** Throws if the box has been changed, or is of another org or place. */
  open(box: Buffer, place: string): Buffer {
    const [form] = box;
    const content = decrypt(this.keyFor(place), box.subarray(1), `${form} ${this.orgId}`);
    return form === DEFLATED ? inflateRawSync(content, chunkFor(4 * content.length)) : content;
  }

  /** Tells whether two texts at one place are the same, and lets nobody without the key confirm a guess. */
  digest(text: string, place: string): Buffer {
    return this.derive(`digest ${place} ${text}`).subarray(0, DIGEST_BYTES);
  }

  /** Random nonces are safe for 2^32 boxes under one key, and an org may store more. So each place has its own key. */
  private keyFor(place: string): Buffer {
    return this.derive(`key ${place}`);
  }

  private derive(purpose: string): Buffer {
    return createHmac('sha256', this.key).update(purpose).digest();
  }
}
