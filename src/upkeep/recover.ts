import { dataOf } from '../rules/envelope.js';
import { readData } from '../rules/filter.js';
import { notBefore } from '../rules/time.js';
import { newDelivery } from '../store/delivery-row.js';
import { disabledReasonOf, type Endpoint } from '../store/endpoints.js';
import { headOf } from '../store/events.js';
import type { Recovery } from '../store/recoveries.js';
import { retentionCutoff, type Context } from '../context.js';
import { wantsEvent } from '../intake/subscriptions.js';

const BATCH = 500;
const COUNT_LIMIT = 1_000_000;

interface Scanned {
  eventId: string;
  /** Present if the endpoint wants the event, so that a missing delivery is to be created. */
  wanted?: Parameters<typeof newDelivery>[0];
}

interface Batch {
  rows: Scanned[];
  /** The id of the last row read, whether or not it is in the range. Absent at the end. */
  position?: string;
}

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
    position: failed.at(-1)?._id,
  };
}

/** The next rows of the range itself: the org's events if missed ones count, and otherwise only the failed deliveries. */
async function scanRange(context: Context, recovery: Recovery, endpoint: Endpoint): Promise<Batch> {
  const { store } = context;
  const range = keptRange(context, recovery);
  if (!recovery.includeMissed) {
    const failed = await store.deliveries.failed(laneOf(recovery), range, recovery.position, BATCH);
    return { rows: failed, position: failed[BATCH - 1]?._id };
  }
  const rows: Scanned[] = [];
  for await (const event of store.events.scan(recovery.orgId, range, recovery.position, BATCH)) {
    const { _id, orgId, type, body } = event;
    const isWanted = wantsEvent(endpoint, type, readData(dataOf(headOf(event), body)));
    rows.push({ eventId: _id, wanted: isWanted ? { _id, orgId, type, bytes: body.length } : undefined });
  }
  return { rows, position: rows[BATCH - 1]?.eventId };
}

/** One position serves both scans, since the ids that the second reads all sort after those of the first. */
async function scan(context: Context, recovery: Recovery, endpoint: Endpoint): Promise<Batch> {
  const earlier = await scanEarlierFailures(context, recovery);
  return earlier.position === undefined ? scanRange(context, recovery, endpoint) : earlier;
}

/** Queues a batch and moves the position in one transaction, so that a restart repeats and skips nothing. */
function queueBatch(
  { store, clock }: Context,
  recovery: Recovery,
  { rows: batch, position }: Batch,
): Promise<void> {
  return store.transaction(async (session) => {
    const current = await store.recoveries.get(recovery.orgId, recovery._id, session);
    if (current?.status !== 'running' || current.position !== recovery.position) return;

    const now = clock.now();
    const eventIds = batch.map(({ eventId }) => eventId);
    const existing = await store.deliveries.ofEvents(laneOf(recovery), eventIds, session);
    const failed = existing.filter(({ status }) => status === 'failed');
    const replayed = await store.deliveries.restart(failed, ['failed'], now, session);
    const covered = new Set(existing.map(({ eventId }) => eventId));
    const missed = batch.flatMap(({ eventId, wanted }) =>
      wanted && !covered.has(eventId) ? [newDelivery(wanted, recovery.endpointId, { now })] : [],
    );
    await store.deliveries.insert(missed, session);

    const scanned = current.scanned + batch.length;
    const progress = {
      position,
      scanned,
      total: Math.max(current.total ?? 0, scanned),
      replayed: current.replayed + replayed,
      created: current.created + missed.length,
      // Rows come and go after the count, so the end corrects it.
      ...(position === undefined && ({ status: 'completed', endedAt: now, total: scanned } as const)),
    };
    await store.recoveries.update(recovery._id, progress, session);
  });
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
    await store.recoveries.update(id, { total: await counting });
  }
  await queueBatch(context, recovery, await scan(context, recovery, endpoint));
  await waker.wakeLane(recovery);
  return true;
}
