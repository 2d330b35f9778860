import { createHmac } from 'node:crypto';
import { decrypt, encrypt } from './encryption/cipher.js';

export interface Sealed {
  keyId: string;
  /** The nonce, the tag, then the ciphertext. */
  box: Buffer;
}

function idOf(key: Buffer): string {
  return createHmac('sha256', key).update('hookline key id').digest('hex').slice(0, 16);
}

/** Encrypts with one key, and decrypts with any that it holds. */
export class Keyring {
  readonly currentId: string;
  private readonly keys: Map<string, Buffer>;

  constructor(
    private readonly current: Buffer,
    others: Buffer[] = [],
  ) {
    this.currentId = idOf(current);
    this.keys = new Map([current, ...others].map((key) => [idOf(key), key]));
  }

  has(keyId: string): boolean {
    return this.keys.has(keyId);
  }

  /** Throws the advice for a start that cannot read what is stored. */
  require(keyId: string): void {
    if (this.has(keyId)) return;
    throw new Error(
      `HOOKLINE_ENCRYPTION_KEY is not the key that this database's secrets are encrypted with (id ${keyId}). ` +
        'Set that key, or add it to HOOKLINE_OTHER_ENCRYPTION_KEYS until "hookline rekey" has run.',
    );
  }

  /** Is the same for the same text under the same key, and tells nothing of the text to anybody without the key. */
  hash(text: string): string {
    return createHmac('sha256', this.current).update(`hookline hash ${text}`).digest('hex').slice(0, 32);
  }

  /** The owner's id is authenticated too, so a box cannot be moved to another row. */
  seal(text: string, ownerId: string): Sealed {
    return { keyId: this.currentId, box: encrypt(this.current, Buffer.from(text), ownerId) };
  }

  open({ keyId, box }: Sealed, ownerId: string): string {
    const key = this.keys.get(keyId);
    if (!key) throw new Error(`This process does not have the encryption key with id ${keyId}`);
    return decrypt(key, box, ownerId).toString();
  }
}
