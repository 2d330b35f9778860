import type { Context } from '../context.js';
import { checkCustomHeaders } from '../rules/custom-headers.js';
import { invalid, type Violation } from '../rules/errors.js';
import { parseFilter } from '../rules/filter.js';
import { newSigningKeyPair } from '../rules/secrets.js';
import { judgeUrl } from '../rules/url-policy.js';
import type { Credentials, Endpoint } from '../store/endpoints.js';

/** What a customer chooses about an endpoint. */
export type EndpointSettings = Pick<Credentials, 'headers'> &
  Pick<
    Endpoint,
    | 'url'
    | 'eventTypes'
    | 'description'
    | 'filter'
    | 'thin'
    | 'signatures'
    | 'contactEmail'
    | 'maxConcurrency'
    | 'rateLimit'
    | 'ordered'
  >;

export interface SettingsUpdate {
  settings: Partial<EndpointSettings>;
  /** It comes from a portal link. */
  byLink: boolean;
}

/** What a custom header's value reads as. Sent back, it keeps the stored value. */
export const REDACTED = '[redacted]';

function refuse(field: string, { path, message }: Violation): never {
  throw invalid(path ? `${field}.${path}` : field, message);
}

/** Checks what the contract's annotations cannot, except the headers, which `sealSettings` checks. */
export function checkSettings({ policy }: Context, { url, filter }: Partial<EndpointSettings>): void {
  const verdict = url === undefined ? undefined : judgeUrl(url, policy.allowedOrigins);
  if (verdict && 'refusal' in verdict) throw invalid('url', verdict.refusal);
  const parsed = filter === undefined ? undefined : parseFilter(filter);
  if (parsed && 'violation' in parsed) refuse('filter_json', parsed.violation);
}

/**
 * Nobody can read a stored header, so nobody may have it sent to a place of their choosing either. A portal link may
 * not even change the path, since a shared host tells its customers apart by that.
 */
export function refuseCarryingCredentials(endpoint: Endpoint, { settings, byLink }: SettingsUpdate): void {
  const { url = endpoint.url, headers } = settings;
  const moves = byLink ? url !== endpoint.url : new URL(url).origin !== new URL(endpoint.url).origin;
  const keepsAny = headers ? Object.values(headers).includes(REDACTED) : endpoint.headerNames.length > 0;
  if (!moves || !keepsAny) return;
  const when = byLink ? 'when the URL changes' : 'when the URL moves to another origin';
  throw invalid('headers', `must be given again with their values, or cleared, ${when}`);
}

function withKeptValues(
  headers: Record<string, string>,
  stored: Record<string, string>,
): Record<string, string> {
  const storedValues = new Map(Object.entries(stored));
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => {
      const kept = value === REDACTED ? storedValues.get(name) : value;
      if (kept === undefined) throw invalid(`headers.${name}`, 'has no stored value to keep');
      return [name, kept];
    }),
  );
}

/** The fields that follow from an endpoint's secrets, custom headers and signature schemes. */
export function sealSettings(
  { store, policy }: Context,
  endpoint: Pick<Endpoint, '_id' | 'publicKey' | 'signatures'>,
  stored: Credentials,
  newHeaders?: Record<string, string>,
): Pick<Endpoint, 'credentials' | 'headerNames' | 'publicKey'> {
  const headers = newHeaders ? withKeptValues(newHeaders, stored.headers) : stored.headers;
  const violation = newHeaders && checkCustomHeaders(headers, policy.signatureHeader);
  if (violation) refuse('headers', violation);
  // A key pair outlives its scheme being switched off, so that switching it on again breaks no receiver.
  const pair =
    endpoint.signatures.includes('ed25519') && !endpoint.publicKey ? newSigningKeyPair() : undefined;
  const ed25519PrivateKey = pair?.privateKey ?? stored.ed25519PrivateKey;
  return {
    credentials: store.endpoints.seal(endpoint._id, { ...stored, headers, ed25519PrivateKey }),
    headerNames: Object.keys(headers),
    publicKey: pair?.publicKey ?? endpoint.publicKey,
  };
}
