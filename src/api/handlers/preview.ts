import type { Uses } from '../../context.js';
import type {
  PreviewTransformRequest,
  WebhookServiceService,
} from '../../contract/gen/hookline/v1/webhook.js';
import { testEventOf } from '../../destinations/test-send.js';
import { applyTransform } from '../../destinations/transform.js';
import { scriptNotRun } from '../../manage/endpoint-checks.js';
import { invalid, notFound, Refusal } from '../../rules/errors.js';
import { headOf } from '../../store/events/events.js';
import { FairBudget } from '../../support/concurrency/fair-budget.js';
import { orgOf, type Call, type Handlers } from '../call.js';
import { auditRead } from '../pipeline/event-data.js';

// Each holds an event, and may queue behind an endless script. An org gets half at most.
const MAX_OPEN_PREVIEWS = 32;

export function previewHandlers(
  context: Uses<'store' | 'pool' | 'clock' | 'policy' | 'newId'>,
): Handlers<WebhookServiceService, 'previewTransform'> {
  const { store, clock, newId } = context;
  const room = new FairBudget(MAX_OPEN_PREVIEWS);

  async function eventFor({ eventType, eventId }: PreviewTransformRequest, orgId: string, call: Call) {
    if (!eventType === !eventId) throw invalid('event_type', 'or an event id is required, but not both');
    const createdAt = clock.now();
    if (eventType) return testEventOf(context, { _id: newId('evt_test', createdAt), eventType, createdAt });
    const event = await store.events.get(orgId, eventId);
    if (!event) throw notFound('event');
    if (event.erasedAt) throw new Refusal('event_cancelled', "The event's data has been erased");
    await auditRead(context, call, [event]);
    return { head: headOf(event), envelope: event.body };
  }

  return {
    async previewTransform(request, call) {
      const orgId = await orgOf(context, call, request);
      const endpoint = {
        orgId,
        transform: request.transform,
        thin: request.thin,
        headerNames: [],
        signatures: [],
      };
      const terms = { isAwaited: true, isWanted: () => !call.signal.aborted };
      const free = room.take(orgId, 1);
      if (!free) throw new Refusal('overloaded', 'Too many previews are open');
      const result = await eventFor(request, orgId, call)
        .then((event) => applyTransform(context, { endpoint, ...event }, terms))
        .finally(free);
      if (!result) throw scriptNotRun();
      if ('outcome' in result) return { headers: {}, error: result.transformError };
      return { body: result.transformed?.body.toString(), headers: result.transformed?.headers ?? {} };
    },
  };
}
