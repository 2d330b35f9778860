// What Svix's objects become. Whatever has no counterpart is named in a remark or an obstacle.
import type {
  ApplicationOut,
  EndpointHeadersOut,
  EndpointOut,
  EndpointTransformationOut,
  EventTypeOut,
} from 'svix';
import { arrayItems, objectMembers } from '../../../rules/json-text.js';
import type { Reading } from '../items.js';
import { memberOf } from './api.js';

/** Svix calls `handler(webhook)` and Hookline `transform(event)`, with other arguments and results. */
const REWRITE_IT = 'which must be rewritten as a transform (docs/transforms.md)';

/** The keys whose values are set. */
const thoseThatHold = (conditions: Record<string, unknown>) =>
  Object.keys(conditions).filter((text) => conditions[text]);

function notCarriedOver(features: Record<string, unknown>): string[] {
  const lost = thoseThatHold(features);
  return lost.length > 0 ? [`Hookline has no counterpart of ${lost.join(', ')}`] : [];
}

export const orgIdOf = ({ uid, id }: ApplicationOut) => uid ?? id;

export function fromApplication(application: ApplicationOut): Reading {
  return {
    item: { kind: 'org', id: orgIdOf(application), name: application.name },
    remarks: notCarriedOver({
      'its rate limit': application.throttleRate ?? application.rateLimit,
      'its metadata': Object.keys(application.metadata).length,
    }),
  };
}

export function fromEventType(type: EventTypeOut & { schemasJson?: string }): Reading {
  const versions = objectMembers(type.schemasJson ?? '{}') ?? [];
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
  };
}

export interface EndpointDetails {
  key: string;
  headers: EndpointHeadersOut;
  transformation: EndpointTransformationOut | undefined;
}

export function fromEndpoint(orgId: string, endpoint: EndpointOut, details: EndpointDetails): Reading {
  const { key, headers, transformation } = details;
  const isAsymmetric = /^wh[sp]k_/.test(key);
  const withheld = (name: string) => headers.sensitive.includes(name);
  return {
    item: {
      kind: 'endpoint',
      orgId,
      uid: endpoint.uid ?? endpoint.id,
      // To Svix a secret is base64 with or without the prefix. To Hookline one without is plain text.
      secret: isAsymmetric ? undefined : key.replace(/^(whsec_)?/, 'whsec_'),
      disabled: endpoint.disabled ?? false,
      options: {
        url: endpoint.url,
        description: endpoint.description,
        eventTypes: endpoint.filterTypes ?? null,
        channels: endpoint.channels ?? null,
        rateLimit: endpoint.throttleRate ?? endpoint.rateLimit ?? null,
        metadata: endpoint.metadata,
        headers: Object.fromEntries(Object.entries(headers.headers).filter(([name]) => !withheld(name))),
        format: 'raw',
        signatures: ['svix'],
        // The installation's defaults must not change what the receiver gets.
        thin: false,
        filter: null,
      },
      obstacles: [
        ...headers.sensitive.map((name) => `Svix withholds the value of the header ${name}`),
        ...thoseThatHold({
          [`it has a transformation, ${REWRITE_IT}`]: transformation?.enabled && transformation.code,
          'its signing key is asymmetric, and cannot be imported': isAsymmetric,
        }),
      ],
    },
    remarks: thoseThatHold({
      [`Left out its switched-off transformation, ${REWRITE_IT}`]:
        !transformation?.enabled && transformation?.code,
    }),
  };
}
