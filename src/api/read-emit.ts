import type { EmitEventRequest } from '../contract/gen/hookline/v1/event.js';
import type { Emit } from '../intake/emit.js';
import { invalid, Refusal } from '../rules/errors.js';
import { checkIdempotencyKey, IDEMPOTENCY_HEADER } from '../rules/idempotency.js';
import { structToJson } from '../rules/struct-json.js';
import { readLabels } from '../rules/labels.js';
import { OPERATOR_ORG } from '../store/orgs.js';
import { given, type Call } from './call.js';

// The wire form of a map key that decoding into a plain object would silently drop.
const PROTO_KEY = Buffer.from('\x0a\x09__proto__');

function dataOf({ payload }: EmitEventRequest, bytes: Uint8Array): Pick<Emit, 'dataJson' | 'dataField'> {
  if (!payload) throw invalid('data_json', 'is required');
  if (payload.$case !== 'data') return { dataJson: payload.value };
  if (Buffer.from(bytes).includes(PROTO_KEY)) {
    throw invalid('data', 'cannot have the key __proto__ as a Struct; send data_json instead');
  }
  return { dataJson: structToJson(payload.value, 'data'), dataField: 'data' };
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
  return {
    orgId,
    type,
    ...dataOf(request, bytes),
    timestamp,
    tags: readLabels(request.tags, 'tags'),
    channels: readLabels(request.channels, 'channels'),
    deliverAt: request.deliverAt,
    idempotencyKey: given(idempotencyKey),
    traceparent: call.traceparent,
  };
}
