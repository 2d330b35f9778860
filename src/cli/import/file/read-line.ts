import { createHash } from 'node:crypto';
import { REDACTED } from '../../../contract/credentials.js';
import { webhookOptions } from '../../../contract/gen/webhook-options.js';
import { membersOf } from '../destination.js';
import type { EndpointItem, EventTypeItem, Item, Kind, OrgItem, Reading } from '../items.js';
import { withUrlCredentials } from '../url-credentials.js';
import { isObject, withoutNulls } from '../values.js';
import { readFields, type Field } from './line-fields.js';

const text = (name: string): Field => ({ name, type: 'string' });
const required = (name: string): Field => ({ ...text(name), required: true });
const number = (name: string): Field => ({ name, type: 'number' });

const orgFields: Field[] = [
  ...[text('kind'), required('id'), text('name')],
  {
    name: 'settings',
    type: 'object',
    fields: [number('maxEndpoints'), text('retrySchedule'), text('retention'), number('emitsPerSecond')],
  },
];
const eventTypeFields: Field[] = [
  ...[text('kind'), required('name'), text('description')],
  { name: 'schema', type: 'json' },
  { name: 'example', type: 'json' },
  { name: 'validation', type: 'enum', enum: { prefix: 'VALIDATION_', words: ['enforce', 'warn'] } },
];
const endpointFields: Field[] = [
  ...['kind', 'orgId', 'id', 'secret'].map(text),
  { name: 'disabled', type: 'boolean' },
  ...webhookOptions,
];

const destinationMembers = webhookOptions
  .find(({ name }) => name === 'destination')
  ?.fields?.map(({ name }) => name)
  .join(', ');

export const fieldsOfKinds: Record<Kind, Field[]> = {
  org: orgFields,
  eventType: eventTypeFields,
  endpoint: endpointFields,
};

type EndpointLine = EndpointItem['options'] &
  Partial<Record<'kind' | 'orgId' | 'id' | 'uid' | 'secret', string | null>> & { disabled?: boolean | null };

function readOrg(line: string): OrgItem {
  const { settings, ...others } = readFields(line, orgFields);
  return { ...withoutNulls(others), settings } as OrgItem;
}

function readEventType(line: string): EventTypeItem {
  const { kind, name, ...settings } = readFields(line, eventTypeFields) as Omit<EventTypeItem, 'settings'>;
  return { kind, name, settings };
}

/** A tool that saves the file again may reorder members. */
const withSortedMembers = (_: string, value: unknown) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

const LOGIN_MEMBER = /\.(credentials\.\w+|username|password)$/;

/** Made of what is sent where, so that it outlasts a correction to the rest of the line, and betrays no secret. */
function fingerprint({ url, destination, eventTypes, channels, filter }: EndpointItem['options']): string {
  const conditions: unknown = JSON.parse(filter ?? '{}', withSortedMembers);
  const place = destination ? [...membersOf(destination, LOGIN_MEMBER)].sort() : url || null;
  const route = [place, eventTypes?.toSorted() ?? [], channels?.toSorted() ?? [], conditions];
  return createHash('sha256').update(JSON.stringify(route)).digest('hex').slice(0, 24);
}

function readEndpoint(line: string, defaultOrgId: string | undefined): EndpointItem {
  const { kind, orgId, id, uid, secret, disabled, ...given } = readFields(
    line,
    endpointFields,
  ) as EndpointLine;
  if (given.destination && Object.keys(given.destination).length !== 1)
    throw new Error(`"destination" must hold one of ${destinationMembers}`);
  const options = withUrlCredentials(given);
  const owner = orgId || defaultOrgId;
  if (!owner) throw new Error('"orgId" is missing');
  if (!options.url && !options.pull && !options.destination) throw new Error('"url" is missing');
  return {
    kind: 'endpoint',
    orgId: owner,
    uid: uid || `imported-${id || fingerprint(options)}`,
    exportedId: (!uid && id) || undefined,
    id: (uid && id) || undefined,
    secret: secret === REDACTED ? undefined : (secret ?? undefined),
    disabled: disabled ?? undefined,
    options,
    obstacles: [],
  };
}

function readItem(kind: Kind, line: string, defaultOrgId: string | undefined): Item {
  if (kind === 'org') return readOrg(line);
  return kind === 'eventType' ? readEventType(line) : readEndpoint(line, defaultOrgId);
}

/** Reads valid JSON text in the form that `hookline export` writes. */
export function readLine(line: string, defaultOrgId: string | undefined): Reading {
  const { kind } = (JSON.parse(line) ?? {}) as { kind?: unknown };
  if (kind !== 'org' && kind !== 'eventType' && kind !== 'endpoint')
    return { problem: 'A line is an object whose "kind" is "org", "eventType" or "endpoint"' };
  try {
    return { item: readItem(kind, line, defaultOrgId) };
  } catch (error) {
    return { kind, problem: (error as Error).message };
  }
}
