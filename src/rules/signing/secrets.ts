import { invalid } from '../errors.js';
import { indexOfUnprintable, refuseCharacterAt } from '../input/chosen-ids.js';
import { createPrivateKey, generateKeyPairSync, type KeyObject, randomBytes } from 'node:crypto';

const secretPrefix = 'whsec_';
const privateKeyPrefix = 'whsk_';
const publicKeyPrefix = 'whpk_';
const ed25519KeyBytes = 32;
const asymmetricKey = /^wh[ps]k\d*_/;
const MIN_SECRET_LENGTH = 16;
const missingValues = ['undefined', 'null', 'None'];

/** How a rotation to the same secret is refused, by which an import knows that there is nothing to change. */
export const SECRET_IN_USE = 'is the one in use already';

export function newSecret(): string {
  return secretPrefix + randomBytes(32).toString('base64');
}

// Node decodes base64 leniently, so its form is checked first.
const encodedSecret = /^whsec_((?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}(?:==)?|[A-Za-z\d+/]{3}=?)?)$/;

function decodedSecret(secret: string): Buffer | undefined {
  const bytes = Buffer.from(encodedSecret.exec(secret)?.[1] ?? '', 'base64');
  return bytes.length >= 16 && bytes.length <= 128 ? bytes : undefined;
}

/** The key of a Standard Webhooks signature: what a `whsec_` secret encodes, or any other secret's own bytes. */
export function secretBytes(secret: string): Buffer {
  return decodedSecret(secret) ?? Buffer.from(secret);
}

export const isEncodedSecret = (secret: string) => decodedSecret(secret) !== undefined;

export const isShortSecret = (secret: string) => Array.from(secret).length < MIN_SECRET_LENGTH;

export function checkImportedSecret(secret: string, { allowShort = false } = {}): void {
  refuseCharacterAt(indexOfUnprintable(secret), secret, 'secret', 'must be printable');
  // Taken as plain text, it would sign with another key than the one that its receiver has.
  if (secret !== secret.trim() && decodedSecret(secret.trim()))
    throw invalid('secret', 'must have no space around it');
  if (!secret.trim()) throw invalid('secret', 'must not be blank');
  // Whoever has seen a public key could sign with its text, and no receiver has the text of a private key.
  if (asymmetricKey.test(secret.trim()))
    throw invalid(
      'secret',
      'must not be an asymmetric key, such as a whpk_ public key or a whsk_ private key',
    );
  if (isShortSecret(secret) && secret.trim().startsWith(secretPrefix))
    throw invalid('secret', `starts with ${secretPrefix}, and has been cut short`);
  if (missingValues.includes(secret.trim()))
    throw invalid('secret', 'is what a program prints for a value that is missing');
  if (Array.from(secret).length > 256 || (isShortSecret(secret) && !allowShort))
    throw invalid('secret', 'must be 16 to 256 characters; a shorter one needs allowShortSecret');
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
