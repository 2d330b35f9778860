import type { Uses } from '../../context.js';
import type { StreamEventsRequest, StreamEventsResponse } from '../../contract/gen/hookline/v1/event.js';
import type {
  StreamAttemptsRequest,
  StreamAttemptsResponse,
} from '../../contract/gen/hookline/v1/webhook.js';
import { findEndpoint } from '../../manage/endpoints.js';
import { notFound } from '../../rules/errors.js';
import { matchesEventType } from '../../rules/filter/event-types.js';
import type { StoredEvent } from '../../store/events/events.js';
import type { ReportedAttempt } from '../../store/feeds/feed.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { given, orgOf, resolveUid, type Call } from '../call.js';
import { attemptMessage, deliveryMessage } from '../messages/messages.js';
import { createEventMessages } from '../messages/streamed-events.js';
import { readWaits } from '../messages/waits.js';
import { ownerOf } from '../pipeline/pipeline.js';
import type { Batch } from '../streams.js';

/** Each yields its messages in batches, so that one check of the caller's key serves a whole batch. */
export interface StreamHandlers {
  streamEvents(request: StreamEventsRequest, call: Call): AsyncIterable<Batch<StreamEventsResponse>>;
  streamAttempts(request: StreamAttemptsRequest, call: Call): AsyncIterable<Batch<StreamAttemptsResponse>>;
}

// A thousand streams that reconnect together must leave the database pool to other calls.
const MAX_OPENING_AT_ONCE = 8;

interface StreamTarget {
  orgId: string;
  /** An endpoint's id or uid. */
  webhook?: string;
  call: Call;
}

export function streamHandlers(context: Uses<'store' | 'clock'>): StreamHandlers {
  const { feeds, orgs } = context.store;
  const toEventMessages = createEventMessages(context);

  /** Checks that what the request names exists, and says which of the org's rows are its own. */
  async function lookUp({ call, webhook, ...request }: StreamTarget) {
    const orgId = await orgOf(context, call, request);
    const org = await orgs.get(orgId);
    if (!org) throw notFound('org');
    const endpointId = webhook && (await resolveUid(context, orgId, webhook));
    if (endpointId) await findEndpoint(context, { orgId, endpointId });
    const { historyFrom } = org;
    return {
      orgId,
      endpointId,
      isOwn: ({ createdAt }: { createdAt: Date }) => !historyFrom || createdAt >= historyFrom,
    };
  }

  const lookUps = new Batcher((targets: StreamTarget[]) => Promise.allSettled(targets.map(lookUp)), {
    maxWeight: MAX_OPENING_AT_ONCE,
    ownerOf: ({ call }) => ownerOf(call.caller),
  });

  async function open(target: StreamTarget) {
    const outcome = await lookUps.add(target);
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  async function requireOrg({ caller }: Call, orgId: string): Promise<void> {
    // An org's own keys and links end with it, which ends their streams.
    if (caller.orgId === undefined && !(await orgs.get(orgId))) throw notFound('org');
  }

  return {
    async *streamEvents(request, call) {
      const { orgId, isOwn } = await open({ orgId: request.orgId, call });
      const wants = (event: StoredEvent) => isOwn(event) && matchesEventType(request.eventTypes, event.type);
      for await (const batch of feeds.events({
        orgId,
        cursor: given(request.cursor),
        wants,
        signal: call.signal,
      })) {
        await requireOrg(call, orgId);
        yield toEventMessages(batch);
      }
    },

    async *streamAttempts(request, call) {
      const { orgId, endpointId, isOwn } = await open({
        orgId: request.orgId,
        webhook: given(request.webhookId),
        call,
      });
      const wants = ({ delivery }: ReportedAttempt) =>
        isOwn(delivery) && (!endpointId || delivery.endpointId === endpointId);
      for await (const batch of feeds.attempts({
        orgId,
        cursor: given(request.cursor),
        wants,
        signal: call.signal,
      })) {
        await requireOrg(call, orgId);
        const waitOf = await readWaits(
          context,
          batch.flatMap(({ item }) => item?.delivery ?? []),
        );
        yield batch.map(({ cursor, item }) => ({
          cursor,
          delivery: item && deliveryMessage(item.delivery, waitOf(item.delivery)),
          attempt: item && attemptMessage(item.attempt),
        }));
      }
    },
  };
}
