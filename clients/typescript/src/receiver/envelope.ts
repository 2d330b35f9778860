import type { Json } from '../json.js';
import { parseBody, type SignedRequest } from './request.js';

/** The body of a webhook. */
export interface Envelope {
  /** The same on every attempt. */
  id: string;
  type: string;
  /** When the event happened, in ISO 8601. */
  timestamp: string;
  /** Only on a test send, whose data is an example. */
  test?: true;
  /** Integers beyond 2^53 are `bigint`. */
  data: Json;
}

/** Parses a body that has been verified. Throws if it is no envelope. */
export function parseEnvelope(body: SignedRequest['body']): Envelope {
  const { id, type, timestamp, test, data } = (parseBody(body) ?? {}) as Partial<
    Record<keyof Envelope, Json>
  >;
  if (
    typeof id !== 'string' ||
    typeof type !== 'string' ||
    typeof timestamp !== 'string' ||
    data === undefined
  ) {
    throw new TypeError('The body is not an object with id, type, timestamp and data');
  }
  return { id, type, timestamp, ...(test === true && { test }), data };
}
