import { retentionCutoff, type Context } from '../delivery/context.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { timeOf } from '../rules/ids.js';
import { after } from '../rules/time.js';
import type { Lane } from '../store/delivery-row.js';
import type { Recovery } from '../store/recoveries.js';
import { findActiveEndpoint } from './endpoints.js';

const REPLAY_LIMIT = 100;
const MAX_RUNNING_RECOVERIES = 20;

async function restartFailed(context: Context, lane: Lane) {
  const { store, clock } = context;
  const failed = await store.deliveries.failed(
    lane,
    { since: retentionCutoff(context) },
    undefined,
    REPLAY_LIMIT + 1,
  );
  const replayed = await store.deliveries.restart(failed.slice(0, REPLAY_LIMIT), ['failed'], clock.now());
  return { replayed, hasMore: failed.length > REPLAY_LIMIT };
}

async function restartOne(context: Context, lane: Lane, eventId: string) {
  const { store, clock } = context;
  const [delivery] = await store.deliveries.list(lane, { eventId, limit: 1 });
  if (!delivery) throw notFound('delivery of this event to this endpoint');
  if (timeOf(eventId) < retentionCutoff(context))
    throw new Refusal('not_found', 'The event is past retention');
  return {
    replayed: await store.deliveries.restart([delivery], ['failed', 'delivered'], clock.now()),
    hasMore: false,
  };
}

export async function replay(context: Context, lane: Lane, eventId: string | undefined) {
  await findActiveEndpoint(context, lane);
  const result = await (eventId === undefined
    ? restartFailed(context, lane)
    : restartOne(context, lane, eventId));
  if (result.replayed > 0) await context.waker.wakeLane(lane);
  return result;
}

export async function startRecovery(
  context: Context,
  lane: Lane,
  { since, until, includeMissed }: { since: Date; until?: Date; includeMissed: boolean },
): Promise<Recovery> {
  const { store, clock, newId, waker } = context;
  const createdAt = clock.now();
  if (until && until <= since) throw invalid('until', 'must be after since');
  if (since > createdAt) throw invalid('since', 'must be in the past');
  await findActiveEndpoint(context, lane);
  if ((await store.recoveries.running(lane.orgId)).length >= MAX_RUNNING_RECOVERIES) {
    throw new Refusal('limit_reached', `An org runs at most ${MAX_RUNNING_RECOVERIES} recoveries at once`);
  }

  const recovery: Recovery = {
    _id: newId('rcv', createdAt),
    ...lane,
    status: 'running',
    since,
    until: until && until <= createdAt ? until : after(createdAt, 1),
    includeMissed,
    scanned: 0,
    replayed: 0,
    created: 0,
    createdAt,
  };
  await store.recoveries.insert(recovery);
  await waker.wake('recover', { orgId: lane.orgId, id: recovery._id });
  return recovery;
}
