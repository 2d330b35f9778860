import { retentionCutoff, type Uses } from '../context.js';
import { isTestable } from '../destinations/test-send.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { timeOf } from '../rules/ids.js';
import { ANSWER_KEPT_MS } from '../rules/input/idempotency.js';
import { after } from '../rules/time.js';
import { newDelivery, type Lane } from '../store/deliveries/delivery-row.js';
import { laneAt, requireActive, type Endpoint } from '../store/endpoints/endpoint-row.js';
import type { Transaction } from '../store/mongo/queries.js';
import { record } from './audit.js';
import type { Change } from './change.js';
import { eventCancelled } from './deliveries.js';
import { findActiveEndpoint, findEndpoint } from './endpoints.js';

const REPLAY_LIMIT = 100;

async function restartFailed(
  context: Uses<'store' | 'clock' | 'policy'>,
  endpoint: Endpoint,
  session: Transaction,
) {
  const { store, clock } = context;
  const failed = await store.deliveries.failed(
    laneAt(endpoint),
    { since: retentionCutoff(context, endpoint.orgSettings) },
    REPLAY_LIMIT + 1,
  );
  const replayed = await store.resends.restart(
    failed.slice(0, REPLAY_LIMIT),
    ['failed', 'skipped'],
    clock.now(),
    session,
  );
  return { replayed, hasMore: failed.length > REPLAY_LIMIT };
}

interface Replay {
  eventId?: string;
  /** The event is sent even if the endpoint has no delivery of it. */
  includeMissed?: boolean;
}

async function restartOne(
  context: Uses<'store' | 'clock' | 'policy'>,
  endpoint: Endpoint,
  { eventId, includeMissed }: Replay & { eventId: string },
  session: Transaction,
): Promise<number> {
  const { store, clock } = context;
  const lane = laneAt(endpoint);
  const [delivery] = await store.deliveries.list(lane, { eventId, limit: 1 });
  if (!delivery && !includeMissed) throw notFound('delivery of this event to this endpoint');
  const event = await store.events.summary(lane.orgId, eventId, session);
  if (!delivery && !event) throw notFound('event');
  if (!event || timeOf(eventId) < retentionCutoff(context, endpoint.orgSettings))
    throw new Refusal('not_found', 'The event is past retention');
  if (event.cancelledAt) throw eventCancelled();
  if (delivery)
    return store.resends.restart([delivery], ['failed', 'skipped', 'delivered'], clock.now(), session);
  const created = newDelivery(event, lane.endpointId, clock.now());
  // A racing call conflicts with this one, and then finds the row.
  if ((await store.deliveries.existing([created], session)).size > 0) return 0;
  await store.deliveries.insert([created], session);
  await store.usage.addDeliveries([lane.orgId], clock.now(), session);
  return 1;
}

export async function replay(
  context: Uses<'store' | 'clock' | 'policy' | 'waker' | 'newId'>,
  lane: Lane,
  { eventId, includeMissed }: Replay,
  change: Change,
) {
  const { session, afterCommit } = change;
  if (includeMissed && eventId === undefined)
    throw invalid('include_missed', 'needs an event; recover a time range instead');
  const endpoint = await findActiveEndpoint(context, lane, session);
  const result =
    eventId === undefined
      ? await restartFailed(context, endpoint, session)
      : {
          replayed: await restartOne(context, endpoint, { eventId, includeMissed }, session),
          hasMore: false,
        };
  if (result.replayed > 0) afterCommit(() => context.waker.wakeLane(lane));
  const after = { eventId, replayed: result.replayed };
  await record(context, change, {
    action: 'webhook.replay',
    orgId: lane.orgId,
    resourceId: lane.endpointId,
    after,
  });
  return result;
}

/** Stores a test for a worker to send, since only workers are meant to reach the outside. Returns its id. */
export async function orderTestSend(
  context: Uses<'store' | 'clock' | 'newId'>,
  lane: Lane,
  eventType: string,
  session: Transaction,
) {
  const { store, clock, newId } = context;
  const endpoint = await findEndpoint(context, lane, session);
  const createdAt = clock.now();
  if (!(await isTestable(context, endpoint))) requireActive(endpoint, createdAt);
  const _id = newId('evt_test', createdAt);
  const expiresAt = after(createdAt, ANSWER_KEPT_MS);
  await store.testSends.insert(
    { _id, ...lane, eventType, pull: endpoint.pull || undefined, createdAt, expiresAt },
    session,
  );
  return _id;
}
