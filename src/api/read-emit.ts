import type { EmitEventRequest } from '../contract/gen/hookline/v1/event.js';
import type { Emit } from '../intake/emit.js';
import { MAX_DATA_BYTES, MAX_DATA_DEPTH } from '../rules/envelope.js';
import { invalid, Refusal, tooLarge } from '../rules/errors.js';
import { checkIdempotencyKey, IDEMPOTENCY_HEADER } from '../rules/idempotency.js';
import { checkJson } from '../rules/json-text.js';
import { structToJson } from '../rules/struct-json.js';
import { OPERATOR_ORG } from '../store/orgs.js';
import { given, type Call } from './call.js';

// The wire form of a map key that decoding into a plain object would silently drop.
const PROTO_KEY = Buffer.from('\x0a\x09__proto__');

function dataOf({ payload }: EmitEventRequest, bytes: Uint8Array): string {
  if (!payload) throw invalid('data_json', 'is required');
  const path = payload.$case === 'data' ? 'data' : 'data_json';
  if (payload.$case === 'data' && Buffer.from(bytes).includes(PROTO_KEY)) {
    throw invalid(path, 'cannot have the key __proto__ as a Struct; send data_json instead');
  }
  const text = payload.$case === 'data' ? structToJson(payload.value, path) : payload.value;
  if (Buffer.byteLength(text) > MAX_DATA_BYTES) throw tooLarge(path, 'must be at most 1 MiB');
  const problem = checkJson(text, MAX_DATA_DEPTH);
  if (problem) throw invalid(path, problem);
  return text;
}

/** The metadata stands for the field, as the header does over REST. */
export function withHeaderKey(request: EmitEventRequest, call: Call): EmitEventRequest {
  const idempotencyKey = call.header(IDEMPOTENCY_HEADER);
  if (!idempotencyKey) return request;
  checkIdempotencyKey(idempotencyKey, IDEMPOTENCY_HEADER);
  if (request.idempotencyKey && request.idempotencyKey !== idempotencyKey)
    throw invalid(IDEMPOTENCY_HEADER, 'differs from idempotency_key');
  return { ...request, idempotencyKey };
}

/** `bytes` are those of this event's own request. */
export function toEmit(request: EmitEventRequest, orgId: string, call: Call, bytes: Uint8Array): Emit {
  if (orgId === OPERATOR_ORG)
    throw new Refusal('forbidden', `Only Hookline itself emits to the org "${OPERATOR_ORG}"`);
  const { type, timestamp, idempotencyKey } = request;
  const dataJson = dataOf(request, bytes);
  return {
    orgId,
    type,
    dataJson,
    timestamp,
    idempotencyKey: given(idempotencyKey),
    traceparent: call.traceparent,
  };
}
