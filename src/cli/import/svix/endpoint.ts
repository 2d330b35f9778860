// What a Svix endpoint becomes. No member that is missing, empty or unknown may widen what its receiver gets.
import type { Values } from '../../../contract/option-values.js';
import { isEncodedSecret } from '../../../rules/signing/secrets.js';
import type { Field } from '../file/line-fields.js';
import type { Reading } from '../items.js';
import { withUrlCredentials } from '../url-credentials.js';
import { thoseThatHold } from '../values.js';
import { chosenIdOf, type Identified } from './convert.js';
import { readKnown, REWRITE_IT, unknownMembers, type Transformation } from './members.js';

/** As long as Svix waits for an answer, at most. */
const TIMEOUT_SECONDS = 30;

interface Endpoint extends Identified {
  url: string;
  description?: string;
  disabled?: boolean;
  /** Svix 2.0's name for `filterTypes`. */
  eventTypes?: string[];
  filterTypes?: string[];
  channels?: string[];
  throttleRate?: number;
  rateLimit?: number;
  metadata?: Record<string, string>;
}

const endpointFields: Field[] = [
  ...['id', 'uid', 'description'].map((name): Field => ({ name, type: 'string' })),
  ...['eventTypes', 'filterTypes', 'channels'].map((name): Field => ({
    name,
    type: 'string',
    container: 'list',
  })),
  ...['throttleRate', 'rateLimit'].map((name): Field => ({ name, type: 'number' })),
  { name: 'url', type: 'string', required: true },
  { name: 'disabled', type: 'boolean' },
  { name: 'metadata', type: 'string', container: 'map' },
];

/** These have no bearing on what is sent. */
const IGNORED_MEMBERS = ['createdAt', 'updatedAt', 'version'];

const headerFields: Field[] = [
  { name: 'headers', type: 'string', container: 'map', required: true },
  { name: 'sensitive', type: 'string', container: 'list', required: true },
];

/** What Svix answers at the endpoint's own routes. */
export interface EndpointDetails {
  secret: { key?: string };
  headers: Values;
  transformation: Transformation;
  usesOAuth: boolean;
  usesMutualTls: boolean;
}

/** What all the given lists allow. To Svix an empty list allows nothing, and to Hookline everything. */
function allowedBy(lists: (string[] | undefined)[], what: string): string[] | null {
  const [first, ...others] = lists.filter((list) => list !== undefined);
  const allowed = first?.filter((name) => others.every((list) => list.includes(name)));
  if (allowed?.length === 0)
    throw new Error(`Its list of ${what} is empty, which to Hookline would mean all`);
  return allowed ?? null;
}

/** Throws if the endpoint cannot be made. */
export function fromEndpoint(orgId: string, answer: Values, details: EndpointDetails): Reading {
  const endpoint = readKnown(answer, endpointFields) as Endpoint;
  const { headers, sensitive } = readKnown(details.headers, headerFields) as {
    headers: Record<string, string>;
    sensitive: string[];
  };
  const unknown = unknownMembers(answer, endpointFields, IGNORED_MEMBERS);
  const { code, enabled = true } = details.transformation ?? {};
  // To Svix a secret is base64 with or without the prefix. To Hookline one without is plain text.
  const key = (details.secret.key ?? '').replace(/^(whsec_)?/, 'whsec_');
  const secret = isEncodedSecret(key) ? key : undefined;
  return {
    item: {
      kind: 'endpoint',
      orgId,
      uid: chosenIdOf(endpoint),
      secret,
      disabled: endpoint.disabled ?? false,
      options: withUrlCredentials({
        url: endpoint.url,
        description: endpoint.description,
        eventTypes: allowedBy([endpoint.eventTypes, endpoint.filterTypes], 'event types'),
        channels: allowedBy([endpoint.channels], 'channels'),
        rateLimit: endpoint.throttleRate ?? endpoint.rateLimit ?? null,
        metadata: endpoint.metadata,
        headers: Object.fromEntries(Object.entries(headers).filter(([name]) => !sensitive.includes(name))),
        format: 'raw',
        signatures: ['svix'],
        timeoutSeconds: TIMEOUT_SECONDS,
        // The installation's defaults must not change what the receiver gets.
        thin: false,
        filter: null,
        transform: null,
      }),
      obstacles: [
        ...sensitive.map((name) => `Svix withholds the value of the header ${name}`),
        ...thoseThatHold({
          [`it has a transformation, ${REWRITE_IT}`]: enabled && code,
          'it uses OAuth, whose client secret Svix withholds': details.usesOAuth,
          'it uses mutual TLS, whose key Svix withholds': details.usesMutualTls,
          [`it has settings that the importer does not know: ${unknown.join(', ')}`]: unknown.length,
        }),
      ],
    },
    remarks: thoseThatHold({
      [`Left out its switched-off transformation, ${REWRITE_IT}`]: !enabled && code,
      'Left out its signing key, which is asymmetric or of an unknown form': !secret,
    }),
  };
}
