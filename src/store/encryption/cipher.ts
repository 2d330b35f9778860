import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const NONCE_END = 12;
const TAG_BYTES = 16;
const TAG_END = NONCE_END + TAG_BYTES;

/** Returns the nonce, the tag, then the ciphertext. The owner is authenticated too, so a box cannot be moved to another. */
export function encrypt(key: Buffer, plain: Buffer, owner: string): Buffer {
  const nonce = randomBytes(NONCE_END);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(owner));
  const ciphertext = [cipher.update(plain), cipher.final()];
  return Buffer.concat([nonce, cipher.getAuthTag(), ...ciphertext]);
}

export function decrypt(key: Buffer, box: Buffer, owner: string): Buffer {
  const decipher = createDecipheriv(CIPHER, key, box.subarray(0, NONCE_END), { authTagLength: TAG_BYTES })
    .setAAD(Buffer.from(owner))
    .setAuthTag(box.subarray(NONCE_END, TAG_END));
  return Buffer.concat([decipher.update(box.subarray(TAG_END)), decipher.final()]);
}
