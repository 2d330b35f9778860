import { createHmac, createPublicKey, verify } from 'node:crypto';
import { equalInConstantTime, fail, secretList, type Failure, type Secrets } from './request.js';

export interface VerifyingKey {
  /** The label of its entries in `webhook-signature`. */
  version: 'v1' | 'v1a';
  signedAny(content: Buffer, signatures: string[]): boolean;
}

// Node decodes base64 leniently, which would turn a mistyped secret into a short, guessable key.
function decode(text: string, prefix: string): Buffer | undefined {
  const bytes = Buffer.from(text.slice(prefix.length), 'base64');
  return text === prefix + bytes.toString('base64') ? bytes : undefined;
}

function hmacKey(text: string): VerifyingKey | undefined {
  const key = decode(text, 'whsec_');
  if (!key || key.length < 24 || key.length > 64) return undefined;
  return {
    version: 'v1',
    signedAny(content, signatures) {
      const expected = createHmac('sha256', key).update(content).digest('base64');
      return signatures.some((signature) => equalInConstantTime(signature, expected));
    },
  };
}

// Each ed25519 check hashes the whole body, so a sender must not be able to ask for hundreds.
const maxEd25519Signatures = 8;

function ed25519Key(text: string): VerifyingKey | undefined {
  const bytes = decode(text, 'whpk_');
  if (bytes?.length !== 32) return undefined;
  const key = createPublicKey({
    format: 'jwk',
    key: { kty: 'OKP', crv: 'Ed25519', x: bytes.toString('base64url') },
  });
  return {
    version: 'v1a',
    signedAny: (content, signatures) =>
      signatures
        .slice(0, maxEd25519Signatures)
        .some((text) => verify(null, content, key, Buffer.from(text, 'base64'))),
  };
}

export function readKeys(secrets: Secrets): { ok: true; keys: VerifyingKey[] } | Failure {
  const texts = secretList(secrets);
  const keys = texts.flatMap((text) => hmacKey(text) ?? ed25519Key(text) ?? []);
  if (keys.length > 0 && keys.length === texts.length) return { ok: true, keys };
  return fail(
    'bad_secret',
    'Each secret must be whsec_ and the base64 of 24 to 64 bytes, or a whpk_ public key, as Hookline gave it',
  );
}
