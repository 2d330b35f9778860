import type { EmitEventRequest } from '../../contract/gen/hookline/v1/event.js';
import type { Emit } from '../../engine/intake/emit.js';
import { invalid, Refusal } from '../../rules/errors.js';
import { checkIdempotencyKey, IDEMPOTENCY_HEADER } from '../../rules/input/idempotency.js';
import { readLabels } from '../../rules/input/labels.js';
import { structToJson } from '../../rules/json/struct-json.js';
import { OPERATOR_ORG } from '../../store/access/orgs.js';
import { given, type Call } from '../call.js';
import { fieldsOf } from '../pipeline/count-values.js';

// The numbers of the fields that lead from a request to the keys of its Struct.
const FIELD = { data: 4, entries: 1, key: 1, value: 2, struct: 5, list: 6, items: 1 };

const PROTO = Buffer.from('__proto__');

/** The contents of the messages' fields with this number. */
export const contentsOf = (messages: Uint8Array[], field: number) =>
  messages.flatMap((bytes) =>
    [...fieldsOf(bytes)].flatMap(([number, content]) => (number === field && content ? [content] : [])),
  );

/** Decoding into a plain object silently drops the key `__proto__`, so only the wire shows it. */
function hasProtoKey(request: Uint8Array): boolean {
  if (!Buffer.from(request).includes(PROTO)) return false;
  let structs = contentsOf([request], FIELD.data);
  let lists: Uint8Array[] = [];
  while (structs.length + lists.length > 0) {
    const entries = contentsOf(structs, FIELD.entries);
    if (contentsOf(entries, FIELD.key).some((key) => PROTO.equals(key))) return true;
    const values = [...contentsOf(entries, FIELD.value), ...contentsOf(lists, FIELD.items)];
    [structs, lists] = [contentsOf(values, FIELD.struct), contentsOf(values, FIELD.list)];
  }
  return false;
}

function dataOf({ payload }: EmitEventRequest, bytes: Uint8Array): Pick<Emit, 'dataJson' | 'dataField'> {
  if (!payload) throw invalid('data_json', 'is required');
  if (payload.$case !== 'data') return { dataJson: payload.value };
  if (hasProtoKey(bytes)) {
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
    orderingKey: given(request.orderingKey),
    idempotencyKey: given(idempotencyKey),
    anyContentRepeats: call.caller.hideData,
    traceparent: call.traceparent,
    signal: call.signal,
  };
}
