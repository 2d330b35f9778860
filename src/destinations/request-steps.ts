import type { Policy } from '../context.js';
import { sequenceLengths } from '../rules/delivery/batch.js';
import {
  buildCloudEvent,
  CLOUD_EVENT_BATCH_TYPE,
  CLOUD_EVENT_TYPE,
  sourceOf,
} from '../rules/delivery/cloud-event.js';
import { dataBytesOf, thinEnvelope } from '../rules/delivery/envelope.js';
import { stillSigning } from '../rules/signing/rotation.js';
import { signatureHeaders } from '../rules/signing/signing.js';
import type { Credentials } from '../store/endpoints/endpoint-row.js';
import type { Message } from './destination.js';

export interface Request {
  body: Buffer;
  headers: Record<string, string>;
}

export interface Ingredients extends Message {
  credentials: Credentials;
  /** What the endpoint's transform has made of the message. */
  transformed?: Request;
  /** The value of the header `Authorization`, for an endpoint with `auth`. */
  authorization?: string;
  now: Date;
  policy: Pick<Policy, 'signatureHeader' | 'eventSource'>;
  /** All that the request holds, if it is a batch. The other ingredients are then those of its oldest message. */
  batch?: { id: string; messages: Message[] };
}

type Step = (request: Request, ingredients: Ingredients) => Request;

function withHeaders(request: Request, headers: Request['headers']): Request {
  return { ...request, headers: { ...request.headers, ...headers } };
}

export function bodyOf({ endpoint, head, envelope, orderingKey }: Message, eventSource: string): Buffer {
  const { format, thin, orgId } = endpoint;
  if (format === 'cloudevents') {
    const source = sourceOf(eventSource, orgId);
    return buildCloudEvent({ ...head, source, orderingKey }, thin ? undefined : dataBytesOf(head, envelope));
  }
  if (thin) return thinEnvelope(head);
  return format === 'raw' ? dataBytesOf(head, envelope) : envelope;
}

const [OPEN, COMMA, CLOSE] = [Buffer.from('['), Buffer.from(','), Buffer.from(']')];

const arrayOf = (bodies: Buffer[]) =>
  Buffer.concat([...bodies.flatMap((body, index) => [index === 0 ? OPEN : COMMA, body]), CLOSE]);

function unsigned(ingredients: Ingredients): Request {
  const { endpoint, head, transformed, batch, policy } = ingredients;
  if (transformed) return transformed;
  const body = batch
    ? arrayOf(batch.messages.map((message) => bodyOf(message, policy.eventSource)))
    : bodyOf(ingredients, policy.eventSource);
  if (endpoint.format === 'cloudevents')
    return { body, headers: { 'content-type': batch ? CLOUD_EVENT_BATCH_TYPE : CLOUD_EVENT_TYPE } };
  return { body, headers: endpoint.format === 'raw' ? { 'webhook-event-type': head.type } : {} };
}

const authenticate: Step = (request, { credentials: { headers }, authorization }) =>
  withHeaders(request, authorization === undefined ? headers : { ...headers, authorization });

const markTest: Step = (request, { head }) =>
  head.test ? withHeaders(request, { 'webhook-test': 'true' }) : request;

const tellSequences: Step = (request, { endpoint, batch }) => {
  const keys = batch?.messages.map(({ orderingKey }) => orderingKey);
  return keys
    ? withHeaders(request, { 'webhook-sequences': sequenceLengths(keys, endpoint).join() })
    : request;
};

const sign: Step = (request, { endpoint, head, credentials, now, policy, batch }) =>
  withHeaders(
    request,
    signatureHeaders({
      eventId: batch?.id ?? head.id,
      body: request.body,
      now,
      headerName: policy.signatureHeader,
      secret: credentials.secret,
      previousSecrets: stillSigning(credentials.retiring, now).map(({ secret }) => secret),
      ed25519PrivateKey: endpoint.signatures.includes('ed25519') ? credentials.ed25519PrivateKey : undefined,
      github: endpoint.signatures.includes('github'),
      svix: endpoint.signatures.includes('svix'),
      custom: endpoint.customSignature && {
        ...endpoint.customSignature,
        eventType: batch ? undefined : head.type,
      },
    }),
  );

// Signing is last, so that it covers the final body and no other step can replace its headers.
const STEPS = [authenticate, markTest, tellSequences, sign];

/** The headers for a reader who looks them up in a plain map, where case matters. */
export function lowerCaseHeaders({ headers }: Request): Request['headers'] {
  const named = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  return { 'content-type': 'application/json', ...Object.fromEntries(named) };
}

export function buildRequest(ingredients: Ingredients): Request {
  return STEPS.reduce((request, step) => step(request, ingredients), unsigned(ingredients));
}
