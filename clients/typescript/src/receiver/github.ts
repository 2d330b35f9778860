import { createHmac } from 'node:crypto';
import {
  equalInConstantTime,
  fail,
  isPublicKey,
  parsedBody,
  rawBytes,
  readHeader,
  secretList,
  wrongSignature,
} from './request.js';
import type { Failure, SignedRequest } from './request.js';

/** Checks `X-Hub-Signature-256`. That scheme signs no time, so only your dedupe stops a recorded request. */
export function verifyGithub({ secret, headers, body }: SignedRequest): { ok: true } | Failure {
  // Spaces around a secret may be part of it, or a slip.
  const secrets = secretList(secret).flatMap((text) => [text, text.trim()]);
  if (secrets.length === 0 || secrets.includes('')) return fail('bad_secret', 'A secret is missing or empty');
  if (secrets.some(isPublicKey)) return fail('bad_secret', 'A whpk_ public key is no secret');
  const bytes = rawBytes(body);
  if (!bytes) return parsedBody();

  const header = readHeader(headers, 'x-hub-signature-256');
  if (!header) return fail('missing_header', 'The X-Hub-Signature-256 header is missing');
  if (!/^sha256=[0-9a-f]{64}$/.test(header))
    return fail('malformed_header', 'X-Hub-Signature-256 is not sha256=<hex>');
  const signatureBy = (key: string) => `sha256=${createHmac('sha256', key).update(bytes).digest('hex')}`;
  return secrets.some((key) => equalInConstantTime(header, signatureBy(key)))
    ? { ok: true }
    : wrongSignature();
}
