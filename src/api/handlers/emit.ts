import type { DescMessage, Message } from '@bufbuild/protobuf';
import type {
  EmitEventRequest,
  EmitResult as ResultMessage,
  EventServiceService,
} from '../../../clients/typescript/src/gen/hookline/v1/event.js';
import { registry } from '../../contract/descriptors.js';
import type { Accepted, Emit } from '../../delivery/accept/emit.js';
import { MAX_DATA_BYTES, MAX_DATA_DEPTH } from '../../rules/envelope.js';
import { invalid, Refusal, tooLarge } from '../../rules/errors.js';
import { checkJson } from '../../rules/json-text.js';
import { structToJson } from '../../rules/struct-json.js';
import { OPERATOR_ORG } from '../../store/orgs.js';
import { orgIdFor } from '../authorize.js';
import { given, type ApiContext, type Call, type Handlers } from '../call.js';
import { fieldsOf } from '../count-values.js';
import { eventMessage } from '../messages.js';
import { toErrorBody, toRefusal } from '../status.js';
import { refusalOf } from '../validate.js';

const MAX_BATCH_EVENTS = 1000;
export const MAX_BATCH_BYTES = 8 * 2 ** 20;

const emitSchema = registry.getMessage('hookline.v1.EmitEventRequest') as DescMessage;

const EVENTS_FIELD = 2;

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

function toEmit(request: EmitEventRequest, call: Call, bytes: Uint8Array, defaultOrgId = ''): Emit {
  const orgId = orgIdFor(call.caller, request.orgId || defaultOrgId);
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

function acceptedMessage({ event, duplicate }: Accepted, dataJson?: string) {
  return { event: eventMessage(event, dataJson), deliveryCount: event.deliveryCount, duplicate };
}

export function emitHandlers({
  acceptor,
  metrics,
}: ApiContext): Handlers<EventServiceService, 'emitEvent' | 'batchEmitEvents'> {
  /** Prepares and stores each item. What goes wrong with one item becomes its result. */
  async function emitAll<Item>(items: Item[], call: Call, prepare: (item: Item, index: number) => Emit) {
    const prepared = items.map((item, index) => {
      try {
        return prepare(item, index);
      } catch (error) {
        return toRefusal(error, call.log);
      }
    });
    const emits = prepared.filter((item): item is Emit => !(item instanceof Refusal));
    const stored = await acceptor.accept(emits).catch((error: unknown) => {
      metrics.emits.inc({ result: 'overloaded' }, items.length);
      throw error;
    });

    // The events of a group that failed share one error, which is logged once.
    const errors = new Set(stored.filter((result) => result instanceof Error));
    const refusals = new Map([...errors].map((error) => [error, toRefusal(error, call.log)]));
    let next = 0;
    return prepared.map((item) => {
      const outcome = item instanceof Refusal ? item : stored[next++];
      const result = (outcome instanceof Error ? (refusals.get(outcome) ?? outcome) : outcome) as
        Accepted | Refusal;
      metrics.emits.inc({
        result: result instanceof Refusal ? result.code : result.duplicate ? 'duplicate' : 'stored',
      });
      return result;
    });
  }

  return {
    async emitEvent(request, call) {
      let dataJson: string | undefined;
      const [result] = await emitAll([request], call, () => {
        const emit = toEmit(request, call, call.bytes);
        dataJson = emit.dataJson;
        return emit;
      });
      if (!result || result instanceof Refusal) throw result ?? new Error('An emit has no result');
      return acceptedMessage(result, dataJson);
    },

    async batchEmitEvents({ orgId, events }, call) {
      if (events.length > MAX_BATCH_EVENTS) throw tooLarge('events', 'must be at most 1,000 events');
      if (call.bytes.length > MAX_BATCH_BYTES) throw tooLarge('events', 'must be at most 8 MiB in all');
      const messages = (call.message as unknown as { events: Message[] }).events;
      const encoded = [...fieldsOf(call.bytes)].flatMap(([number, content]) =>
        number === EVENTS_FIELD && content ? [content] : [],
      );
      const results = await emitAll(events, call, (event, index) => {
        const refusal = refusalOf(emitSchema, messages[index] as Message);
        if (refusal) throw refusal;
        return toEmit(event, call, encoded[index] as Uint8Array, orgId);
      });
      return {
        results: results.map((result, index): ResultMessage =>
          result instanceof Refusal
            ? { event: undefined, error: toErrorBody(result, `events[${index}].`) }
            : { ...acceptedMessage(result), error: undefined },
        ),
      };
    },
  };
}
