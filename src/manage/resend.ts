import { retentionCutoff, type Uses } from '../context.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { ANSWER_KEPT_MS } from '../rules/idempotency.js';
import { timeOf } from '../rules/ids.js';
import { after } from '../rules/time.js';
import type { Lane } from '../store/delivery-row.js';
import type { Transaction } from '../store/queries.js';
import type { Recovery } from '../store/recoveries.js';
import type { Change } from './change.js';
import { findActiveEndpoint } from './endpoints.js';
import { lockOrg } from './orgs.js';

const REPLAY_LIMIT = 100;
const MAX_RUNNING_RECOVERIES = 20;

async function restartFailed(context: Uses<'store' | 'clock' | 'policy'>, lane: Lane, session: Transaction) {
  const { store, clock } = context;
  const failed = await store.deliveries.failed(
    lane,
    { since: retentionCutoff(context) },
    undefined,
    REPLAY_LIMIT + 1,
  );
  const replayed = await store.deliveries.restart(
    failed.slice(0, REPLAY_LIMIT),
    ['failed'],
    clock.now(),
    session,
  );
  return { replayed, hasMore: failed.length > REPLAY_LIMIT };
}

async function restartOne(
  context: Uses<'store' | 'clock' | 'policy'>,
  lane: Lane,
  eventId: string,
  session: Transaction,
) {
  const { store, clock } = context;
  const [delivery] = await store.deliveries.list(lane, { eventId, limit: 1 });
  if (!delivery) throw notFound('delivery of this event to this endpoint');
  if (timeOf(eventId) < retentionCutoff(context))
    throw new Refusal('not_found', 'The event is past retention');
  return {
    replayed: await store.deliveries.restart([delivery], ['failed', 'delivered'], clock.now(), session),
    hasMore: false,
  };
}

export async function replay(
  context: Uses<'store' | 'clock' | 'policy' | 'waker'>,
  lane: Lane,
  eventId: string | undefined,
  { session, afterCommit }: Change,
) {
  await findActiveEndpoint(context, lane, session);
  const result = await (eventId === undefined
    ? restartFailed(context, lane, session)
    : restartOne(context, lane, eventId, session));
  if (result.replayed > 0) afterCommit(() => context.waker.wakeLane(lane));
  return result;
}

export async function startRecovery(
  context: Uses<'store' | 'clock' | 'newId' | 'waker'>,
  lane: Lane,
  { since, until, includeMissed }: { since: Date; until?: Date; includeMissed: boolean },
  { session, afterCommit }: Change,
): Promise<Recovery> {
  const { store, clock, newId, waker } = context;
  const createdAt = clock.now();
  if (until && until <= since) throw invalid('until', 'must be after since');
  if (since > createdAt) throw invalid('since', 'must be in the past');
  await lockOrg(context, lane.orgId, session);
  await findActiveEndpoint(context, lane, session);
  if ((await store.recoveries.running(lane.orgId, session)).length >= MAX_RUNNING_RECOVERIES) {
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
  await store.recoveries.insert(recovery, session);
  afterCommit(() => waker.wake('recover', { orgId: lane.orgId, id: recovery._id }));
  return recovery;
}

/** Stores a test for a worker to send, since only workers are meant to reach the outside. Returns its id. */
export async function orderTestSend(
  context: Uses<'store' | 'clock' | 'newId'>,
  lane: Lane,
  eventType: string,
  session: Transaction,
) {
  const { store, clock, newId } = context;
  await findActiveEndpoint(context, lane, session);
  const createdAt = clock.now();
  const _id = newId('evt_test', createdAt);
  const expiresAt = after(createdAt, ANSWER_KEPT_MS);
  await store.testSends.insert({ _id, ...lane, eventType, createdAt, expiresAt }, session);
  return _id;
}
