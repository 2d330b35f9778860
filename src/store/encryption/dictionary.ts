import { hash, randomBytes } from 'node:crypto';
import { decrypt, encrypt } from './cipher.js';

export const DICTIONARY_ID_BYTES = 8;
export const DICTIONARY_SECRET_BYTES = 16;

/**
 * Text that is likely to recur in what is compressed. Its secret is stored only inside the boxes that were compressed
 * with it, so the dictionary is erased with the last of those.
 */
export interface Dictionary {
  id: Buffer;
  secret: Buffer;
  text: Buffer;
}

/** Gives a stored dictionary's text. Throws if the secret is not that dictionary's. */
export type LockedDictionary = (secret: Buffer) => Buffer;

const OWNER = 'dictionary';
const keyOf = (secret: Buffer) => hash('sha256', secret, 'buffer');

export function newDictionary(text: Buffer): Dictionary {
  return { id: randomBytes(DICTIONARY_ID_BYTES), secret: randomBytes(DICTIONARY_SECRET_BYTES), text };
}

export function sealDictionary({ secret, text }: Dictionary): Buffer {
  return encrypt(keyOf(secret), text, OWNER);
}

export function lockedDictionary(sealed: Buffer): LockedDictionary {
  let opened: Omit<Dictionary, 'id'> | undefined;
  return (secret) => {
    if (!opened?.secret.equals(secret))
      opened = { secret: Buffer.from(secret), text: decrypt(keyOf(secret), sealed, OWNER) };
    return opened.text;
  };
}
