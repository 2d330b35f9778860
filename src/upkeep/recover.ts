import { notBefore } from '../rules/time.js';
import { newDelivery } from '../store/delivery-row.js';
import { disabledReasonOf, type Endpoint } from '../store/endpoint-row.js';
import type { Transaction } from '../store/queries.js';
import type { Recovery } from '../store/recoveries.js';
import { retentionCutoff, type Uses } from '../context.js';
import { sized } from '../intake/emit.js';
import { isMissedUnlessStored } from './missed.js';
import { advance, type Batch as ScanBatch } from './scan.js';

type Context = Uses<'store' | 'waker' | 'clock' | 'policy'>;

const BATCH = 500;
const COUNT_LIMIT = 1_000_000;

interface Scanned {
  eventId: string;
  /** Present if the endpoint wants the event, so that a missing delivery is to be created. */
  wanted?: Parameters<typeof newDelivery>[0];
}

type Batch = ScanBatch<Scanned>;

const laneOf = ({ orgId, endpointId }: Recovery) => ({ orgId, endpointId });

function keptRange(context: Context, { since, until }: Recovery) {
  return { since: notBefore(retentionCutoff(context), since), until };
}

/** The next deliveries that failed within the range although their events were stored before it. */
async function scanEarlierFailures(context: Context, recovery: Recovery): Promise<Batch> {
  const { since, until, position } = recovery;
  const earlier = { since: retentionCutoff(context), until: since };
  const failed = await context.store.deliveries.failed(laneOf(recovery), earlier, position, BATCH);
  return {
    rows: failed.filter(({ endedAt }) => endedAt && endedAt >= since && endedAt < until),
    next: failed.at(-1)?._id,
  };
}

/** The next rows of the range itself: the org's events if missed ones count, and otherwise only the failed deliveries. */
async function scanRange(context: Context, recovery: Recovery, endpoint: Endpoint): Promise<Batch> {
  const { store } = context;
  const range = keptRange(context, recovery);
  if (!recovery.includeMissed) {
    const failed = await store.deliveries.failed(laneOf(recovery), range, recovery.position, BATCH);
    return { rows: failed, next: failed[BATCH - 1]?._id };
  }
  const rows: Scanned[] = [];
  const ids: string[] = [];
  for await (const event of store.events.scan(recovery.orgId, range, recovery.position, BATCH)) {
    ids.push(event._id);
    if (event.cancelledAt) continue;
    rows.push({
      eventId: event._id,
      wanted: isMissedUnlessStored(event, endpoint) ? sized(event) : undefined,
    });
  }
  return { rows, next: ids[BATCH - 1] };
}

/** One position serves both scans, since the ids that the second reads all sort after those of the first. */
async function readBatch(context: Context, recovery: Recovery, endpoint: Endpoint): Promise<Batch> {
  const earlier = await scanEarlierFailures(context, recovery);
  return earlier.next === undefined ? scanRange(context, recovery, endpoint) : earlier;
}

async function queueBatch(
  { store, clock }: Context,
  recovery: Recovery,
  { rows, next }: Batch,
  session: Transaction,
) {
  const now = clock.now();
  const existing = await store.deliveries.ofEvents(
    laneOf(recovery),
    rows.map(({ eventId }) => eventId),
    session,
  );
  const failed = existing.filter(({ status }) => status === 'failed');
  const replayed = await store.deliveries.restart(failed, ['failed'], now, session);
  const covered = new Set(existing.map(({ eventId }) => eventId));
  const missed = rows.flatMap(({ eventId, wanted }) =>
    wanted && !covered.has(eventId) ? [newDelivery(wanted, recovery.endpointId, now)] : [],
  );
  await store.deliveries.insert(missed, session);

  const scanned = recovery.scanned + rows.length;
  const progress = {
    scanned,
    total: Math.max(recovery.total ?? 0, scanned),
    replayed: recovery.replayed + replayed,
    created: recovery.created + missed.length,
    // Rows come and go after the count, so the end corrects it.
    ...(next === undefined && ({ status: 'completed', endedAt: now, total: scanned } as const)),
  };
  await store.recoveries.update(recovery._id, progress, session);
}

/** Does one batch of a recovery. True if there is more. */
export async function recoverSome(context: Context, orgId: string, id: string): Promise<boolean> {
  const { store, clock, waker } = context;
  const recovery = await store.recoveries.get(orgId, id);
  if (recovery?.status !== 'running') return false;

  const endpoint = await store.endpoints.get(orgId, recovery.endpointId);
  if (!endpoint || disabledReasonOf(endpoint, clock.now())) {
    await store.recoveries.update(id, { status: 'cancelled', endedAt: clock.now() });
    return false;
  }
  if (recovery.total === undefined) {
    const range = keptRange(context, recovery);
    const counting = recovery.includeMissed
      ? store.events.count(orgId, range, COUNT_LIMIT)
      : store.deliveries.countFailed(laneOf(recovery), range, COUNT_LIMIT);
    recovery.total = await counting;
    await store.recoveries.update(id, { total: recovery.total });
  }
  const hasMore = await advance(context, {
    read: () => readBatch(context, recovery, endpoint),
    moveTo: (next, session) => store.recoveries.move(recovery, next, session),
    apply: (batch, session) => queueBatch(context, recovery, batch, session),
  });
  await waker.wakeLane(recovery, { dueAt: clock.now() });
  return hasMore;
}
