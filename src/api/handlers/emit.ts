import type { DescMessage, Message } from '@bufbuild/protobuf';
import type {
  EmitEventRequest,
  EmitResult as ResultMessage,
  EventServiceService,
} from '../../../clients/typescript/src/gen/hookline/v1/event.js';
import { registry } from '../../contract/descriptors.js';
import type { Accepted, Emit } from '../../delivery/accept/emit.js';
import type { Context } from '../../delivery/context.js';
import { MAX_DATA_BYTES, MAX_DATA_DEPTH } from '../../rules/envelope.js';
import { invalid, Refusal, tooLarge } from '../../rules/errors.js';
import { checkIdempotencyKey, IDEMPOTENCY_HEADER } from '../../rules/idempotency.js';
import { checkJson } from '../../rules/json-text.js';
import { structToJson } from '../../rules/struct-json.js';
import { OPERATOR_ORG } from '../../store/orgs.js';
import { given, orgOf, type ApiContext, type Call, type Handlers } from '../call.js';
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

/** The events of a batch that name the same org share its look-up. */
function orgFinder(context: Context, call: Call): (named: string) => Promise<string> {
  const found = new Map<string, Promise<string>>();
  return (named) => {
    const orgId = found.get(named) ?? orgOf(context, call, { orgId: named });
    found.set(named, orgId);
    return orgId;
  };
}

/** The metadata stands for the field, as the header does over REST. */
function withHeaderKey(request: EmitEventRequest, call: Call): EmitEventRequest {
  const idempotencyKey = call.header(IDEMPOTENCY_HEADER);
  if (!idempotencyKey) return request;
  checkIdempotencyKey(idempotencyKey, IDEMPOTENCY_HEADER);
  if (request.idempotencyKey && request.idempotencyKey !== idempotencyKey)
    throw invalid(IDEMPOTENCY_HEADER, 'differs from idempotency_key');
  return { ...request, idempotencyKey };
}

function toEmit(request: EmitEventRequest, orgId: string, call: Call, bytes: Uint8Array): Emit {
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

export function emitHandlers(
  context: ApiContext,
): Handlers<EventServiceService, 'emitEvent' | 'batchEmitEvents'> {
  const { acceptor, metrics } = context;

  /** Prepares and stores each item. What goes wrong with one item becomes its result. */
  async function emitAll<Item>(
    items: Item[],
    call: Call,
    prepare: (item: Item, index: number) => Promise<Emit>,
  ) {
    // The events of a group that failed share one error, which is logged once.
    const refusals = new Map<unknown, Refusal>();
    function refusalFor(error: unknown): Refusal {
      const refusal = refusals.get(error) ?? toRefusal(error, call.log);
      refusals.set(error, refusal);
      return refusal;
    }

    const prepared = await Promise.all(items.map((item, index) => prepare(item, index).catch(refusalFor)));
    const emits = prepared.filter((item): item is Emit => !(item instanceof Refusal));
    const stored = await acceptor.accept(emits).catch((error: unknown) => {
      metrics.emits.inc({ result: 'overloaded' }, items.length);
      throw error;
    });

    let next = 0;
    return prepared.map((item) => {
      const outcome = item instanceof Refusal ? item : stored[next++];
      const result = (outcome instanceof Error ? refusalFor(outcome) : outcome) as Accepted | Refusal;
      metrics.emits.inc({
        result: result instanceof Refusal ? result.code : result.duplicate ? 'duplicate' : 'stored',
      });
      return result;
    });
  }

  return {
    async emitEvent(request, call) {
      let dataJson: string | undefined;
      const [result] = await emitAll([request], call, async () => {
        const orgId = await orgOf(context, call, request);
        const emit = toEmit(withHeaderKey(request, call), orgId, call, call.bytes);
        dataJson = emit.dataJson;
        return emit;
      });
      if (!result || result instanceof Refusal) throw result ?? new Error('An emit has no result');
      return acceptedMessage(result, dataJson);
    },

    async batchEmitEvents({ orgId, events }, call) {
      if (events.length > MAX_BATCH_EVENTS) throw tooLarge('events', 'must be at most 1,000 events');
      if (call.bytes.length > MAX_BATCH_BYTES) throw tooLarge('events', 'must be at most 8 MiB in all');
      if (call.header(IDEMPOTENCY_HEADER))
        throw invalid(
          IDEMPOTENCY_HEADER,
          'does not apply to a batch; give each event its own idempotency_key',
        );
      const findOrgId = orgFinder(context, call);
      const messages = (call.message as unknown as { events: Message[] }).events;
      const encoded = [...fieldsOf(call.bytes)].flatMap(([number, content]) =>
        number === EVENTS_FIELD && content ? [content] : [],
      );
      const results = await emitAll(events, call, async (event, index) => {
        const refusal = refusalOf(emitSchema, messages[index] as Message);
        if (refusal) throw refusal;
        return toEmit(event, await findOrgId(event.orgId || orgId), call, encoded[index] as Uint8Array);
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
