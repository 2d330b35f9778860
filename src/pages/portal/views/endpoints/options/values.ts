// An endpoint's options as the form's controls hold them, under the names that the API gives them.
import { REDACTED } from '../../../../shared/rest/client.js';
import type { EndpointKind, EventType, Webhook } from '../../../../shared/rest/types.js';
import type { Readings } from '../../../../shared/state/draft.js';
import type { Editor } from '../../../../shared/state/use-editor.js';
import { readSubscription, subscriptionFrom } from '../event-type-picker.js';
import { destinationFieldsOf, destinationValuesOf, isDestination } from './destination-values.js';

export interface Header {
  name: string;
  value: string;
  /** Its name is fixed, since its stored value could not follow to another. */
  isStored: boolean;
}

export const authMethods = ['None', 'Basic', 'OAuth 2'] as const;

function methodOf({ basic, oauth2 }: NonNullable<Webhook['auth']>): (typeof authMethods)[number] {
  if (basic) return 'Basic';
  return oauth2 ? 'OAuth 2' : 'None';
}

function authOf({ basic, oauth2 }: Webhook['auth'] = {}) {
  return {
    method: methodOf({ basic, oauth2 }),
    basic: { username: '', password: '', ...basic },
    oauth2: {
      tokenUrl: '',
      clientId: '',
      clientSecret: '',
      audience: '',
      resource: '',
      ...oauth2,
      scopes: oauth2?.scopes.join(' ') ?? '',
    },
  };
}

/** A stored secret is `REDACTED` until the user types over it. */
export function valuesOf(webhook: Partial<Webhook> = {}, catalog: EventType[]) {
  return {
    url: webhook.url ?? '',
    kind: webhook.kind ?? 'http',
    destination: destinationValuesOf(webhook.destination),
    description: webhook.description ?? '',
    eventTypes: subscriptionFrom(webhook.eventTypes ?? [], catalog),
    contactEmail: webhook.contactEmail ?? '',
    channels: webhook.channels?.join('\n') ?? '',
    filter: webhook.filter ?? '',
    headers: Object.keys(webhook.headers ?? {}).map((name): Header => ({
      name,
      value: REDACTED,
      isStored: true,
    })),
    auth: authOf(webhook.auth),
    tls: { clientCertificate: '', clientKey: '', ca: '', ...webhook.tls },
    ordered: webhook.ordered ?? false,
    orderedByKey: webhook.orderedByKey ?? false,
    format: webhook.format ?? 'envelope',
    batch: {
      maxEvents: String(webhook.batch?.maxEvents ?? ''),
      maxWaitMs: String(webhook.batch?.maxWaitMs ?? ''),
    },
    timeoutSeconds: String(webhook.timeoutSeconds ?? ''),
    maxConcurrency: String(webhook.maxConcurrency ?? ''),
    rateLimit: String(webhook.rateLimit ?? ''),
    successCodes: webhook.successCodes?.join(', ') ?? '',
    keepResponses: webhook.keepResponses ?? false,
  };
}

export type Values = ReturnType<typeof valuesOf>;

export interface OptionsProps {
  editor: Editor<Values>;
  /** Absent for a new endpoint. */
  webhook?: Webhook;
  /** The fields whose stored secrets must be entered again. */
  retype: string[];
}

/** The groups of options that not every kind of endpoint takes. `request` is what concerns only HTTP. */
const kindsTaking: Record<'request' | 'tls' | 'batch', EndpointKind[]> = {
  request: ['http'],
  tls: ['http', 's3', 'rabbitmq'],
  batch: ['http', 's3'],
};

export const takes = (kind: EndpointKind, group: keyof typeof kindsTaking) =>
  kindsTaking[group].includes(kind);

export const isFilledIn = ({ name, value }: Header) => Boolean(name.trim() || value.trim());

export const headerField = ({ name }: Header) => `headers.${name.trim()}`;

export const readings: Readings<Values> = {
  eventTypes: readSubscription,
  headers: (headers) =>
    headers
      .filter(isFilledIn)
      .map(({ name, value }) => (value === REDACTED ? name : `${name}: ${value}`))
      .sort()
      .join(', '),
};

/** The fields that show their own refusals. */
export function fieldsOf(values: Values): string[] {
  const {
    kind,
    destination,
    headers,
    auth,
    tls,
    batch,
    format,
    ordered,
    orderedByKey,
    keepResponses,
    ...texts
  } = values;
  const within = (path: string, option: object) => Object.keys(option).map((name) => `${path}.${name}`);
  return [
    ...Object.keys(texts),
    ...headers.map(headerField),
    ...within('auth.basic', auth.basic),
    ...within('auth.oauth2', auth.oauth2),
    ...within('tls', tls),
    ...within('batch', batch),
    ...(isDestination(kind) ? destinationFieldsOf(kind, destination) : []),
  ];
}
