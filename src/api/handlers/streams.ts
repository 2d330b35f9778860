import type { EventServiceService } from '../../../clients/typescript/src/gen/hookline/v1/event.js';
import type { WebhookServiceService } from '../../../clients/typescript/src/gen/hookline/v1/webhook.js';
import { findEndpoint } from '../../manage/endpoints.js';
import { matchesEventType } from '../../rules/event-types.js';
import { given, orgOf, type ApiContext, type Handlers } from '../call.js';
import { deliveryMessage, eventMessage } from '../messages.js';

export function streamHandlers(
  context: ApiContext,
): Handlers<EventServiceService & WebhookServiceService, 'streamEvents' | 'streamAttempts'> {
  const { feeds } = context.store;
  return {
    async *streamEvents(request, call) {
      const orgId = await orgOf(context, call, request);
      for await (const { cursor, row } of feeds.events(orgId, given(request.cursor))) {
        yield row && matchesEventType(request.eventTypes, row.type)
          ? { cursor, event: eventMessage(row), envelope: row.body }
          : { cursor, event: undefined, envelope: Buffer.alloc(0) };
      }
    },

    async *streamAttempts(request, call) {
      const orgId = await orgOf(context, call, request);
      const endpointId = given(request.webhookId);
      if (endpointId) await findEndpoint(context, { orgId, endpointId });
      for await (const { cursor, row, attempt } of feeds.attempts(orgId, given(request.cursor))) {
        yield row && attempt && (!endpointId || row.endpointId === endpointId)
          ? { cursor, delivery: deliveryMessage(row), attempt }
          : { cursor, delivery: undefined, attempt: undefined };
      }
    },
  };
}
