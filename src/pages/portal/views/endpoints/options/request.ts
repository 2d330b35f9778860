// From what the form holds to what the API takes. What cannot be saved is thrown as a refusal of its field.
import { checkJson } from '../../../../../rules/json/json-text.js';
import { REDACTED } from '../../../../shared/rest/client.js';
import { refusal } from '../../../../shared/rest/request.js';
import type { WebhookChanges } from '../../../../shared/rest/types.js';
import { checkedEventTypes } from '../event-type-picker.js';
import { destinationFrom, isDestination, keptSecretsOf, placeOf } from './destination-values.js';
import { type Header, headerField, isFilledIn, takes, type Values } from './values.js';

const deepestFilter = 16;

/** The stored secrets that this edit would carry to a new URL, token URL or destination, which the server refuses. */
export function secretsToRetype(
  { kind, destination, url, headers, auth, tls }: Values,
  stored: Values,
): string[] {
  if (isDestination(kind)) {
    if (placeOf(kind, destination) === placeOf(kind, stored.destination)) return [];
    const keepsKey = tls.clientCertificate.trim() && tls.clientKey === REDACTED;
    return [...keptSecretsOf(kind, destination), ...(keepsKey ? ['tls.clientKey'] : [])];
  }
  const usesOAuth = auth.method === 'OAuth 2';
  const urlMoves = url.trim() !== stored.url;
  const eitherMoves =
    urlMoves || (usesOAuth && auth.oauth2.tokenUrl.trim() !== (stored.auth.oauth2.tokenUrl || stored.url));
  const secrets = {
    ...(urlMoves && Object.fromEntries(headers.map((header) => [headerField(header), header.value]))),
    ...(eitherMoves && auth.method === 'Basic' && { 'auth.basic.password': auth.basic.password }),
    ...(eitherMoves && usesOAuth && { 'auth.oauth2.clientSecret': auth.oauth2.clientSecret }),
    ...(eitherMoves && tls.clientCertificate.trim() && { 'tls.clientKey': tls.clientKey }),
  };
  return Object.entries(secrets).flatMap(([field, value]) => (value === REDACTED ? field : []));
}

function checkedFilter(text: string): string | null {
  if (!text.trim()) return null;
  const problem = checkJson(text, deepestFilter);
  if (problem) throw refusal(['filter'], problem);
  return text.trim();
}

/** Commas separate channels too, except in one that the endpoint has already. */
function channelsIn(text: string, stored: string): string[] {
  return text
    .split('\n')
    .flatMap((line) => (stored.split('\n').includes(line.trim()) ? line : line.split(',')))
    .map((channel) => channel.trim())
    .filter(Boolean);
}

function checkedHeaders(rows: Header[]): Record<string, string> {
  const headers = rows.filter(isFilledIn);
  function refuse(hasLocalFault: (header: Header, index: number) => boolean, message: string) {
    const fields = headers.filter(hasLocalFault).map(headerField);
    if (fields.length > 0) throw refusal(fields, message);
  }
  const names = headers.map((header) => headerField(header).toLowerCase());
  refuse(({ name }) => !name.trim(), 'Enter its name, or remove the header.');
  refuse(({ value }) => !value.trim(), 'Enter its value, or remove the header.');
  refuse((_, index) => names.indexOf(names[index] ?? '') < index, 'This header is given twice.');
  return Object.fromEntries(headers.map(({ name, value }) => [name.trim(), value.trim()]));
}

function authFrom({ method, basic, oauth2 }: Values['auth']): WebhookChanges['auth'] {
  if (method === 'None') return null;
  if (method === 'Basic') return { basic: { ...basic, username: basic.username.trim() } };
  return {
    oauth2: { ...oauth2, tokenUrl: oauth2.tokenUrl.trim(), scopes: oauth2.scopes.match(/\S+/g) ?? [] },
  };
}

function tlsFrom(tls: Values['tls']): WebhookChanges['tls'] {
  const [clientCertificate, ca] = [tls.clientCertificate.trim(), tls.ca.trim()];
  // A stored key goes with its certificate.
  const clientKey = !clientCertificate && tls.clientKey === REDACTED ? '' : tls.clientKey.trim();
  return clientCertificate || clientKey || ca ? { clientCertificate, clientKey, ca } : null;
}

function checkedNumber(field: string, text: string, least = 1): number | null {
  const digits = text.trim().replace(/[,\s](?=\d{3}$)/, '');
  if (!digits) return null;
  if (!/^\d{1,9}$/.test(digits) || Number(digits) < least)
    throw refusal([field], `Enter a whole number from ${least}, or leave it empty.`);
  return Number(digits);
}

function checkedBatch(batch: Values['batch']): WebhookChanges['batch'] {
  const maxEvents = checkedNumber('batch.maxEvents', batch.maxEvents, 2);
  if (maxEvents === null) return null;
  return { maxEvents, maxWaitMs: checkedNumber('batch.maxWaitMs', batch.maxWaitMs, 0) ?? undefined };
}

function checkedCodes(text: string): number[] {
  const codes = text.match(/[^\s,;]+/g) ?? [];
  const wrong = codes.find((code) => !/^(3\d\d|40\d)$/.test(code));
  if (wrong) throw refusal(['successCodes'], `“${wrong}” is not a status code from 300 to 409.`);
  return codes.map(Number);
}

/** The request that makes `changes`. What the user has left alone is not in it. */
export function requestFor(changes: Partial<Values>, values: Values, stored: Values): WebhookChanges {
  const edited = <Name extends keyof Values, Sent>(name: Name, convert: (value: Values[Name]) => Sent) =>
    name in changes ? convert(values[name]) : undefined;

  const common = {
    description: changes.description?.trim(),
    eventTypes: edited('eventTypes', checkedEventTypes),
    contactEmail: changes.contactEmail?.trim(),
    channels: edited('channels', (text) => channelsIn(text, stored.channels)),
    filter: edited('filter', checkedFilter),
    ordered: changes.ordered,
    orderedByKey: changes.orderedByKey,
    format: changes.format,
  };
  // What was typed for another kind is hidden now, and left out.
  const { kind } = values;
  if (kind === 'pull') return { ...common, pull: 'kind' in changes || undefined };

  const limit = (name: 'maxConcurrency' | 'rateLimit' | 'timeoutSeconds') =>
    edited(name, (text) => checkedNumber(name, text));
  const isPlaced = 'kind' in changes || 'destination' in changes;
  return {
    ...common,
    ...(isDestination(kind) && isPlaced && { destination: destinationFrom(kind, values.destination) }),
    ...(takes(kind, 'request') && {
      url: changes.url?.trim(),
      headers: edited('headers', checkedHeaders),
      auth: edited('auth', authFrom),
      successCodes: edited('successCodes', checkedCodes),
      keepResponses: changes.keepResponses,
    }),
    ...(takes(kind, 'tls') && { tls: edited('tls', tlsFrom) }),
    ...(takes(kind, 'batch') && { batch: edited('batch', checkedBatch) }),
    maxConcurrency: limit('maxConcurrency'),
    rateLimit: limit('rateLimit'),
    timeoutSeconds: limit('timeoutSeconds'),
  };
}
