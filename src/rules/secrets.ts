import { createPrivateKey, generateKeyPairSync, type KeyObject, randomBytes } from 'node:crypto';

const secretPrefix = 'whsec_';
const privateKeyPrefix = 'whsk_';
const publicKeyPrefix = 'whpk_';
const ed25519KeyBytes = 32;

export function newSecret(): string {
  return secretPrefix + randomBytes(32).toString('base64');
}

export function secretBytes(secret: string): Buffer {
  return Buffer.from(secret.slice(secretPrefix.length), 'base64');
}

/** Node decodes base64 leniently, so the text must be exactly what its bytes encode to. */
export function isValidSecret(text: string): boolean {
  const bytes = secretBytes(text);
  return bytes.length >= 24 && bytes.length <= 64 && text === secretPrefix + bytes.toString('base64');
}

/** An ed25519 pair. The private key is the seed followed by the public key, as in libsodium. */
export function newSigningKeyPair(): { privateKey: string; publicKey: string } {
  const pair = generateKeyPairSync('ed25519', {
    privateKeyEncoding: { type: 'pkcs8', format: 'der' },
    publicKeyEncoding: { type: 'spki', format: 'der' },
  });
  // Both encodings end with the raw key.
  const seed = pair.privateKey.subarray(-ed25519KeyBytes);
  const publicKey = pair.publicKey.subarray(-ed25519KeyBytes);
  return {
    privateKey: privateKeyPrefix + Buffer.concat([seed, publicKey]).toString('base64'),
    publicKey: publicKeyPrefix + publicKey.toString('base64'),
  };
}

export function importPrivateKey(privateKey: string): KeyObject {
  const bytes = Buffer.from(privateKey.slice(privateKeyPrefix.length), 'base64');
  const d = bytes.toString('base64url', 0, ed25519KeyBytes);
  const x = bytes.toString('base64url', ed25519KeyBytes);
  return createPrivateKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', d, x } });
}
