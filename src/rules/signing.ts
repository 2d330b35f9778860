import { createHmac, sign } from 'node:crypto';
import { importPrivateKey, secretBytes } from './secrets.js';

export const githubSignatureHeader = 'X-Hub-Signature-256';

export interface SigningInput {
  eventId: string;
  body: Buffer;
  now: Date;
  /** The name of the `t=…,v1=…` header. */
  headerName: string;
  secret: string;
  /** The secrets whose overlaps still last, newest first. */
  previousSecrets?: string[];
  ed25519PrivateKey?: string;
  github: boolean;
}

export function signatureHeaders(input: SigningInput): Record<string, string> {
  const { eventId, body, secret, previousSecrets = [], ed25519PrivateKey } = input;
  const timestamp = String(Math.floor(input.now.getTime() / 1000));
  const standardPrefix = `${eventId}.${timestamp}.`;
  const hmac = (key: string | Buffer, prefix: string) =>
    createHmac('sha256', key).update(prefix).update(body);

  // Simple verifiers read only the last v1, and a receiver that has changed nothing holds the oldest secret.
  const secrets = [secret, ...previousSecrets];
  const timestamped = secrets.map((key) => `v1=${hmac(key, `${timestamp}.`).digest('hex')}`);
  const standard = secrets.map((key) => `v1,${hmac(secretBytes(key), standardPrefix).digest('base64')}`);
  if (ed25519PrivateKey) {
    const content = Buffer.concat([Buffer.from(standardPrefix), body]);
    standard.push(`v1a,${sign(null, content, importPrivateKey(ed25519PrivateKey)).toString('base64')}`);
  }

  const headers: Record<string, string> = {
    [input.headerName]: `t=${timestamp},${timestamped.join(',')}`,
    'webhook-id': eventId,
    'webhook-timestamp': timestamp,
    'webhook-signature': standard.join(' '),
  };
  // GitHub's header has room for one signature, so it too stays with the oldest.
  if (input.github)
    headers[githubSignatureHeader] = `sha256=${hmac(previousSecrets.at(-1) ?? secret, '').digest('hex')}`;
  return headers;
}

/** The signatures in a request's headers, without the ids and times around them. The shortest is 32 bytes of base64. */
export function signaturesIn(headers: Record<string, string>): string[] {
  return Object.values(headers).flatMap((value) => value.match(/[\da-z+/]{43,}=*/gi) ?? []);
}
