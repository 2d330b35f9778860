// An endpoint, for people to read.
import { X509Certificate } from 'node:crypto';
import type { Webhook } from '../../../../clients/typescript/src/index.js';
import { memberOf } from '../../../contract/endpoint-kinds.js';
import { readPemBlocks } from '../../../rules/network/pem.js';
import { fields, membersOf, textLines } from '../../terminal/layout.js';

export const destinationOf = ({ url, kind }: Webhook) => url || `(${kind})`;

function destinationFields(destination: Webhook['destination']): object {
  if (!destination) return {};
  const { name } = memberOf(destination);
  const { credentials, ...members } = destination[name] as { credentials?: object };
  return membersOf(`destination.${name}`, { ...members, ...credentials });
}

function describeCertificates(pem: string): string {
  return readPemBlocks(pem)
    .map(({ text }) => new X509Certificate(text))
    .map(({ subject, subjectAltName, validTo }) => {
      // A certificate may have no subject, although Node's types deny that.
      const name = subject ? subject.replaceAll('\n', ', ') : subjectAltName;
      return `${name ?? 'No name'}, valid until ${new Date(validTo).toISOString()}`;
    })
    .join('; ');
}

/** `secrets` are those that an answer has beside the endpoint. */
export function webhookLines(webhook: Webhook, secrets: object = {}): string[] {
  const { auth, tls, batch, destination, transform, ...plain } = webhook;
  const certificates = tls && {
    ...tls,
    clientCertificate: describeCertificates(tls.clientCertificate ?? ''),
    ca: describeCertificates(tls.ca ?? ''),
  };
  return [
    ...fields({
      ...plain,
      ...destinationFields(destination),
      ...membersOf('batch', batch),
      ...membersOf('auth.basic', auth?.basic),
      ...membersOf('auth.oauth2', auth?.oauth2),
      ...membersOf('tls', certificates),
      ...secrets,
    }),
    ...(transform ? ['transform', ...textLines(transform).map((line) => `  ${line}`)] : []),
  ];
}
