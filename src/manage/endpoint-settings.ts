import type { Uses } from '../context.js';
import {
  optionKeepingCredential,
  withKeptCredentials,
  withoutSecretOptions,
} from '../contract/credentials.js';
import {
  webhookOptions,
  type OptionField,
  type SecretOptions,
  type WebhookOptions,
} from '../contract/gen/webhook-options.js';
import { invalid } from '../rules/errors.js';
import { checkCustomHeaders } from '../rules/network/custom-headers.js';
import { readOwnCertificates } from '../rules/network/own-certificates.js';
import { judgeUrl } from '../rules/network/url-policy.js';
import { readReceiverAuth } from '../rules/signing/receiver-auth.js';
import { newSigningKeyPair } from '../rules/signing/secrets.js';
import { newResponseKey } from '../store/deliveries/response-key.js';
import {
  kindOf,
  redactedFieldsOf,
  type Credentials,
  type Endpoint,
  type Stored,
} from '../store/endpoints/endpoint-row.js';
import { refuse, tidySettings } from './endpoint-checks.js';
import { readDestination, urlOfDestination } from './endpoint-destination.js';

/** What a customer chooses about an endpoint. */
export type EndpointSettings = Stored<WebhookOptions>;

export interface SettingsUpdate {
  settings: Partial<EndpointSettings>;
  /** The endpoint's etag as the caller last read it. */
  etag?: string;
  /** It comes from a portal link. */
  byLink: boolean;
}

/** Checks what the contract's annotations cannot, except credentials (`sealSettings`) and the script (`checkTransform`). */
export function checkedSettings<Settings extends Partial<EndpointSettings>>(
  context: Uses<'policy'>,
  endpoint: Pick<Endpoint, 'pull' | 'redacted'>,
  settings: Settings,
): Settings {
  const kind = kindOf(endpoint);
  if (settings.url === '' && kind === 'http') throw invalid('url', 'is required');
  const verdict = settings.url && kind === 'http' ? judgeUrl(settings.url, context.policy) : undefined;
  if (verdict && 'refusal' in verdict) throw invalid('url', verdict.refusal);
  const destination = settings.destination && readDestination(settings.destination, context.policy);
  return tidySettings(destination ? { ...settings, destination } : settings);
}

/**
 * Nobody can read a stored credential, so nobody may have it sent to a place of their choosing either. A portal link
 * may not even change the path, since a shared host tells its customers apart by that. Nor may anybody for a destination.
 */
export function refuseCarryingCredentials(
  endpoint: Pick<Endpoint, 'url' | 'destinationUrl'>,
  stored: SecretOptions,
  { settings, byLink }: SettingsUpdate,
): void {
  function check(what: string, from: string, to: string | undefined, travelling: OptionField[]): void {
    const isExact = byLink || what === 'destination';
    const stays =
      to === undefined || (isExact ? to === from : URL.parse(to)?.origin === URL.parse(from)?.origin);
    const kept = stays ? undefined : optionKeepingCredential(travelling, settings, stored);
    if (!kept) return;
    const values = kept.container ? 'their values' : 'its secret';
    const when = isExact ? 'changes' : 'moves to another origin';
    throw invalid(kept.path, `must be given again with ${values}, or cleared, when the ${what} ${when}`);
  }
  if (endpoint.destinationUrl === undefined) check('URL', endpoint.url, settings.url, webhookOptions);
  else
    check(
      'destination',
      endpoint.destinationUrl,
      settings.destination && urlOfDestination(settings.destination),
      webhookOptions,
    );
  const forTokens = webhookOptions.filter(({ name }) => name === 'auth' || name === 'tls');
  check(
    'token URL',
    stored.auth?.oauth2?.tokenUrl ?? endpoint.url,
    settings.auth?.oauth2?.tokenUrl,
    forTokens,
  );
}

/** The settings that are stored as they are. `sealSettings` takes the others. */
export function plainSettings<Settings extends Partial<EndpointSettings>>(settings: Settings) {
  return withoutSecretOptions(webhookOptions, settings) as Omit<Settings, keyof SecretOptions>;
}

/** The fields that follow from an endpoint's secrets and signature schemes, and from the credentials in `settings`. */
export function sealSettings(
  { store, policy, clock }: Uses<'store' | 'policy' | 'clock'>,
  endpoint: Pick<Endpoint, '_id' | 'publicKey' | 'signatures' | 'keepResponses'>,
  stored: Credentials,
  settings: Partial<EndpointSettings> = {},
): Pick<Endpoint, 'credentials' | 'headerNames' | 'redacted' | 'publicKey' | 'destinationUrl'> {
  const given: SecretOptions = withKeptCredentials(webhookOptions, settings, stored);
  const violation = given.headers && checkCustomHeaders(given.headers, policy.signatureHeader);
  if (violation) refuse('headers', violation);
  if (given.auth) given.auth = readReceiverAuth(given.auth, policy);
  if (given.tls) given.tls = readOwnCertificates(given.tls, clock.now());
  // A key pair outlives its scheme being switched off, so that switching it on again breaks no receiver.
  const pair =
    endpoint.signatures.includes('ed25519') && !endpoint.publicKey ? newSigningKeyPair() : undefined;
  const ed25519PrivateKey = pair?.privateKey ?? stored.ed25519PrivateKey;
  const responseKey = endpoint.keepResponses ? (stored.responseKey ?? newResponseKey()) : undefined;
  const credentials = { ...stored, ...given, ed25519PrivateKey, responseKey };
  return {
    credentials: store.endpoints.seal(endpoint._id, credentials),
    ...redactedFieldsOf(credentials),
    destinationUrl: credentials.destination && urlOfDestination(credentials.destination),
    publicKey: pair?.publicKey ?? endpoint.publicKey,
  };
}
