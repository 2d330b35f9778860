// What Svix's applications and event types become. Whatever has no counterpart is reported.
import { arrayItems, objectMembers } from '../../../rules/json/json-text.js';
import type { Reading } from '../items.js';
import { thoseThatHold } from '../values.js';
import { memberOf } from './api.js';

export interface Identified {
  id: string;
  uid?: string | null;
}

export interface Application extends Identified {
  name?: string;
  throttleRate?: number | null;
  rateLimit?: number | null;
  metadata?: object | null;
}

interface EventType {
  name: string;
  description?: string;
  archived?: boolean;
  deprecated?: boolean;
  featureFlag?: string | null;
  featureFlags?: string[] | null;
  groupName?: string | null;
}

function notCarriedOver(features: Record<string, unknown>): string[] {
  const lost = thoseThatHold(features);
  return lost.length > 0 ? [`Hookline has no counterpart of ${lost.join(', ')}`] : [];
}

export const chosenIdOf = ({ uid, id }: Identified) => uid ?? id;

export function fromApplication(application: Application): Reading {
  return {
    item: { kind: 'org', id: chosenIdOf(application), name: application.name },
    remarks: notCarriedOver({
      'its rate limit': application.throttleRate ?? application.rateLimit,
      'its metadata': Object.keys(application.metadata ?? {}).length,
    }),
  };
}

/** Takes JSON text, so that the schema keeps every digit. */
export function fromEventType(json: string) {
  const type = JSON.parse(json) as EventType;
  const versions = objectMembers(memberOf(json, 'schemas') ?? '{}') ?? [];
  const schema = versions.sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true })).at(-1)?.[1];
  const example = arrayItems(memberOf(schema ?? '{}', 'examples') ?? '[]')?.[0];
  return {
    item: {
      kind: 'eventType',
      name: type.name,
      settings: { description: type.description, schema, example },
    },
    remarks: notCarriedOver({
      'its being archived': type.archived,
      'its being deprecated': type.deprecated,
      'its feature flags': type.featureFlag ?? type.featureFlags?.length,
      'its group': type.groupName,
      'its older schemas': versions.length > 1,
    }),
  } satisfies Reading;
}
