import { isDeepStrictEqual } from 'node:util';
import type { EventType, Org, OrgSettings, Webhook } from '../../../clients/typescript/src/index.js';
import type { WebhookOptions } from '../../contract/gen/webhook-options.js';
import type { Values } from '../../contract/option-values.js';
import { DEFAULT_MAX_WAIT_MS } from '../../rules/delivery/batch.js';
import { parseRetrySchedule } from '../../rules/delivery/retry.js';
import { readPemBlocks } from '../../rules/network/pem.js';
import { CUSTOM_SIGNATURE_DEFAULTS } from '../../rules/signing/signing.js';
import { parseDuration } from '../../rules/time.js';
import { asStored, keepingLogin, membersOf } from './destination.js';
import type { EndpointItem, EventTypeItem, OrgItem } from './items.js';
import { compact, withoutNulls } from './values.js';

export const JSON_SETTINGS = ['filter', 'schema', 'example'];

/** A setting in a form in which all that mean the same are equal. */
export function comparable(name: string, value: unknown): unknown {
  if (!value) return undefined;
  if (typeof value === 'string') return JSON_SETTINGS.includes(name) ? compact(value) : value;
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.length > 0 ? new Set(value) : undefined;
  // Its wait of 0 differs from none.
  if (name === 'batch') return { maxWaitMs: DEFAULT_MAX_WAIT_MS, ...withoutNulls(value) };
  const members = Object.entries(value).filter(([, member]) => member);
  if (members.length === 0) return undefined;
  return { ...(name === 'customSignature' && CUSTOM_SIGNATURE_DEFAULTS), ...Object.fromEntries(members) };
}

const differing = (wanted: Values, stored: Values) =>
  Object.keys(wanted).filter(
    (name) =>
      wanted[name] !== undefined &&
      !isDeepStrictEqual(comparable(name, wanted[name]), comparable(name, stored[name])),
  );

export const settingsOfType = (stored: EventType): Values => ({
  ...stored,
  schema: stored.schemaJson,
  example: stored.exampleJson,
});

/** The names of the settings that are given and that the stored type does not have. */
export function eventTypeDifferences({ settings }: EventTypeItem, stored: EventType): string[] {
  return differing(settings, settingsOfType(stored));
}

/** So that `24h` equals `1d`. Text that cannot be read stays, and so differs. */
function comparableSettings(settings: OrgSettings = {}) {
  const { maxEndpoints, emitsPerSecond, retention, retrySchedule } = settings;
  return {
    maxEndpoints,
    retrySchedule: retrySchedule && (parseRetrySchedule(retrySchedule) ?? retrySchedule),
    retention: retention && (parseDuration(retention) ?? retention),
    emitsPerSecond,
  };
}

/** The settings that one of the two has, and the other has otherwise or not at all. */
export function orgDifferences({ settings }: OrgItem, stored: Org): (keyof OrgSettings)[] {
  const [wanted, found] = [comparableSettings(settings ?? {}), comparableSettings(stored.settings)];
  const names = Object.keys(wanted) as (keyof OrgSettings)[];
  return names.filter((name) => !isDeepStrictEqual(wanted[name], found[name]));
}

/** The server tidies PEM: it joins and breaks lines anew, puts the leaf first, and drops a key from the same file. */
function certificatesIn(pem = ''): Set<string> {
  const certificates = readPemBlocks(pem).filter(({ label }) => label.endsWith('CERTIFICATE'));
  return new Set(certificates.map(({ label, text }) => text.replaceAll(label, '')));
}

/** What can be read back of `auth` and `tls`, in a form in which all that mean the same are equal. */
function readableCredentials({ auth, tls }: Pick<EndpointItem['options'], 'auth' | 'tls'>): Values {
  const { basic, oauth2 }: WebhookOptions['auth'] = auth ?? {};
  const scopes = new Set(oauth2?.scopes?.join(' ').match(/\S+/g));
  return {
    auth: {
      basic: basic?.username,
      oauth2: oauth2 && [
        oauth2.tokenUrl,
        oauth2.clientId.trim(),
        oauth2.audience?.trim() ?? '',
        oauth2.resource?.trim() ?? '',
        scopes,
      ],
    },
    tls: { chain: certificatesIn(tls?.clientCertificate), ca: certificatesIn(tls?.ca) },
  };
}

const SECRET_MEMBER = /\.(secretAccessKey|password)$/;

function isSameDestination(
  { destination }: EndpointItem['options'],
  { destination: stored }: Webhook,
): boolean {
  const wanted = destination && asStored(keepingLogin(destination, stored), stored);
  return isDeepStrictEqual(membersOf(wanted, SECRET_MEMBER), membersOf(stored, SECRET_MEMBER));
}

/** Likewise. Nobody can read a secret or a header's value, so those are not compared. */
export function endpointDifferences(
  { options: { headers, destination, ...options }, withheld = [] }: EndpointItem,
  stored: Webhook,
): string[] {
  const storedHeaders = Object.keys(stored.headers).map((name) => name.toLowerCase());
  const lacksHeader = Object.keys(headers ?? {}).some((name) => !storedHeaders.includes(name.toLowerCase()));
  const different = differing(
    { ...options, ...readableCredentials(options) },
    { ...stored, ...readableCredentials(stored), filter: stored.filterJson },
  );
  return [
    ...different.filter((name) => name in options && !withheld.includes(name)),
    ...(destination === undefined || isSameDestination({ destination }, stored) ? [] : ['destination']),
    ...(lacksHeader ? ['headers'] : []),
  ];
}
