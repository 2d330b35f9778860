import type { Envelope } from './envelope.js';
import { isTestId, parseBody, readHeader, type RequestHeaders, type SignedRequest } from './request.js';

/** An event from an endpoint whose `format` is `raw`. No signature covers its `type`, which comes from a header. */
export type RawEvent = Omit<Envelope, 'timestamp'>;

/** Empty unless the body is raw. */
export const rawEventType = (headers: RequestHeaders) => readHeader(headers, 'webhook-event-type');

/** Parses a request that has been verified. Throws if its body is not raw. */
export function parseRawEvent({ headers, body }: Omit<SignedRequest, 'secret'>): RawEvent {
  const type = rawEventType(headers);
  if (!type)
    throw new TypeError("The webhook-event-type header is missing: the endpoint's format is not raw");
  const id = readHeader(headers, 'webhook-id');
  return { id, type, ...(isTestId(id) && { test: true }), data: parseBody(body) };
}
