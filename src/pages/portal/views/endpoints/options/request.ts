// From what the form holds to what the API takes. What cannot be saved is thrown as a refusal of its field.
import { checkJson } from '../../../../../rules/json/json-text.js';
import { REDACTED } from '../../../../shared/rest/client.js';
import { refusal } from '../../../../shared/rest/request.js';
import type { WebhookChanges } from '../../../../shared/rest/types.js';
import { checkedEventTypes } from '../event-type-picker.js';
import { type Header, headerField, isFilledIn, type Values } from './values.js';

const deepestFilter = 16;

/** The stored secrets that this edit would carry to a new URL or token URL, which the server refuses. */
export function secretsToRetype({ url, headers, auth, tls }: Values, stored: Values): string[] {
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

function checkedLimit(field: string, text: string): number | null {
  const digits = text.trim().replace(/[,\s](?=\d{3}$)/, '');
  if (!digits) return null;
  if (!/^0*[1-9]\d{0,8}$/.test(digits))
    throw refusal([field], 'Enter a whole number from 1, or leave it empty.');
  return Number(digits);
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
  };
  if (values.pull) return { ...common, pull: changes.pull };

  return {
    ...common,
    url: changes.url?.trim(),
    headers: edited('headers', checkedHeaders),
    auth: edited('auth', authFrom),
    tls: edited('tls', tlsFrom),
    maxConcurrency: edited('maxConcurrency', (text) => checkedLimit('maxConcurrency', text)),
    rateLimit: edited('rateLimit', (text) => checkedLimit('rateLimit', text)),
    successCodes: edited('successCodes', checkedCodes),
    keepResponses: changes.keepResponses,
  };
}
