// The server writes for programmers and operators. This puts its words into those of the page.
import type { ErrorBody } from '../rest/types.js';

/** The fields whose names, spelled out, would not do. */
const labels: Record<string, string> = {
  since: 'The start',
  until: 'The end',
  type: 'Event type',
  auth: 'Authentication',
  method: 'Authentication',
  tls: 'Certificates',
  ca: 'Certificate authority',
  clientKey: 'Private key',
  username: 'User name',
  successCodes: 'Status codes that count as delivered',
  maxConcurrency: 'Requests at once',
  rateLimit: 'Requests a second',
  ordered: 'In order',
  orderedByKey: 'In order for each key',
  timeoutSeconds: 'Timeout in seconds',
  maxEvents: 'Events in a batch',
  maxWaitMs: 'Longest wait in milliseconds',
  keepResponses: 'Keep answers',
  headers: 'Custom headers',
  header: 'The custom signature',
  pageToken: 'The link to this page of results',
};

/** What the page calls a field of the API, such as `auth.oauth2.tokenUrl` or `eventTypes[2]`. */
export function labelOf(field: string): string {
  const header = /^headers\.(.+)/.exec(field)?.[1];
  if (header) return `The header ${header}`;
  const name = field.replace(/^.*\.|\[\d+\]/g, '');
  if (Object.hasOwn(labels, name)) return labels[name] ?? name;
  return name
    .replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)
    .replace(/\b(url|id|arn)\b/g, (letters) => letters.toUpperCase())
    .replace(/^./, (first) => first.toUpperCase());
}

/** A detail's path without the `body.` or `query.` that says where in the request it was. */
export const fieldOf = (path: string) => path.slice(path.indexOf('.') + 1);

/** A sentence that names neither the sender's software nor its settings, since the page passes as the product's own. */
export function inPlainWords(message: string): string {
  return message
    .replace(/\. [^.]*HOOKLINE_[^.]*/g, '')
    .replace(/after since$/, 'after the start')
    .replace(/in auth\.basic$/, 'as basic authentication')
    .replace(/is set by auth$/, 'is set by the authentication that you chose')
    .replace(/^Hookline(?= )/, 'The service')
    .replace(/(?<= )Hookline(?= |$)/g, 'the service')
    .replace(/(?<![.*])$/, '.');
}

/** The server's details are predicates, such as "is required". One that is a whole sentence stays as it is. */
export function sentenceAbout({ path, message }: ErrorBody['details'][number]): string {
  const inFilter = /^body\.filter\.(.+)/s.exec(path)?.[1];
  if (inFilter && /^([A-Z]|\w+ takes )/.test(message)) return `At “${inFilter}”: ${inPlainWords(message)}`;
  if (!/^[a-z]/.test(message)) return inPlainWords(message);
  const predicate = message.replace(/^value /, '');
  return inPlainWords(`${labelOf(fieldOf(path))} ${predicate}`);
}
