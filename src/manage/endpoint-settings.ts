import type { Uses } from '../context.js';
import {
  optionKeepingCredential,
  withKeptCredentials,
  withoutSecretOptions,
} from '../contract/credentials.js';
import { webhookOptions, type SecretOptions, type WebhookOptions } from '../contract/gen/webhook-options.js';
import { checkCustomHeaders } from '../rules/custom-headers.js';
import { invalid } from '../rules/errors.js';
import { newSigningKeyPair } from '../rules/secrets.js';
import { judgeUrl } from '../rules/url-policy.js';
import { redactedFieldsOf, type Credentials, type Endpoint, type Stored } from '../store/endpoint-row.js';
import { newResponseKey } from '../store/response-key.js';
import { refuse, tidySettings } from './endpoint-checks.js';

/** What a customer chooses about an endpoint. */
export type EndpointSettings = Stored<WebhookOptions>;

export interface SettingsUpdate {
  settings: Partial<EndpointSettings>;
  /** It comes from a portal link. */
  byLink: boolean;
}

/** Checks what the contract's annotations cannot, except credentials, which `sealSettings` checks. */
export function checkedSettings<Settings extends Partial<EndpointSettings>>(
  { policy }: Uses<'policy'>,
  settings: Settings,
): Settings {
  const verdict = settings.url === undefined ? undefined : judgeUrl(settings.url, policy);
  if (verdict && 'refusal' in verdict) throw invalid('url', verdict.refusal);
  return tidySettings(settings);
}

/**
 * Nobody can read a stored credential, so nobody may have it sent to a place of their choosing either. A portal link
 * may not even change the path, since a shared host tells its customers apart by that.
 */
export function refuseCarryingCredentials(
  endpoint: Endpoint,
  stored: Credentials,
  { settings, byLink }: SettingsUpdate,
): void {
  const { url = endpoint.url } = settings;
  const moves = byLink ? url !== endpoint.url : new URL(url).origin !== new URL(endpoint.url).origin;
  const kept = moves && optionKeepingCredential(webhookOptions, settings, stored);
  if (!kept) return;
  const values = kept.container ? 'their values' : 'its value';
  const when = byLink ? 'when the URL changes' : 'when the URL moves to another origin';
  throw invalid(kept.path, `must be given again with ${values}, or cleared, ${when}`);
}

/** The settings that are stored as they are. `sealSettings` takes the others. */
export function plainSettings<Settings extends Partial<EndpointSettings>>(settings: Settings) {
  return withoutSecretOptions(webhookOptions, settings) as Omit<Settings, keyof SecretOptions>;
}

/** The fields that follow from an endpoint's secrets and signature schemes, and from the credentials in `settings`. */
export function sealSettings(
  { store, policy }: Uses<'store' | 'policy'>,
  endpoint: Pick<Endpoint, '_id' | 'publicKey' | 'signatures' | 'keepResponses'>,
  stored: Credentials,
  settings: Partial<EndpointSettings> = {},
): Pick<Endpoint, 'credentials' | 'headerNames' | 'redacted' | 'publicKey'> {
  const given: SecretOptions = withKeptCredentials(webhookOptions, settings, stored);
  const violation = given.headers && checkCustomHeaders(given.headers, policy.signatureHeader);
  if (violation) refuse('headers', violation);
  // A key pair outlives its scheme being switched off, so that switching it on again breaks no receiver.
  const pair =
    endpoint.signatures.includes('ed25519') && !endpoint.publicKey ? newSigningKeyPair() : undefined;
  const ed25519PrivateKey = pair?.privateKey ?? stored.ed25519PrivateKey;
  const responseKey = endpoint.keepResponses ? (stored.responseKey ?? newResponseKey()) : undefined;
  const credentials = { ...stored, ...given, ed25519PrivateKey, responseKey };
  return {
    credentials: store.endpoints.seal(endpoint._id, credentials),
    ...redactedFieldsOf(credentials),
    publicKey: pair?.publicKey ?? endpoint.publicKey,
  };
}
