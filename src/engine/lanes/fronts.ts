import type { Uses } from '../../context.js';
import { inOrder } from '../../rules/delivery/waiting.js';
import { timeOf } from '../../rules/ids.js';
import { after, before, MINUTE, SECOND } from '../../rules/time.js';
import type { DeliverySummary, Lane } from '../../store/deliveries/delivery-row.js';
import { disabledReasonOf, keepsOrder, laneAt, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import { groupBy } from '../../support/group-by.js';
import { LOOK_AHEAD_MS } from '../jobs/waker.js';
import { readByKey } from './key-fronts.js';
import type { LaneState } from './lane-state.js';

export interface FrontQuery {
  lane: LaneState;
  endpoint: Endpoint | undefined;
  /** The most deliveries that the turn could begin or end. */
  wanted: number;
}

/** The deliveries that are next in a lane, in the order in which to take them. */
export interface Front {
  deliveries: DeliverySummary[];
  hasMore: boolean;
  /** With `orderedByKey`: some deliveries have been waiting for others of their keys. */
  waitsForOrder?: boolean;
  /** Nothing can be taken or moved aside until an attempt ends. */
  isBlocked?: true;
}

const SHARED_READ_LIMIT = 512;
const UNPARKED_PER_TURN = 500;

/** In a lane that is this far behind, every second turn starts with the deliveries that came due within `NEW_FOR_MS`. */
const BACKLOG_AFTER_MS = 2 * SECOND;
const NEW_FOR_MS = MINUTE;

/**
 * Releases the lane's scheduled deliveries that are due, and reads them. The release job may be late, and order cannot
 * wait for it.
 */
async function readReleased({ store }: Uses<'store'>, lane: Lane, dueBy: Date, limit: number) {
  await store.scheduled.release(await store.scheduled.dueAt(lane, dueBy, limit));
  return (await store.pending.waiting([lane], dueBy, limit)).filter(({ status }) => status === 'released');
}

/** The front of an ordered endpoint's lane, with any open attempt. */
async function readInOrder(
  context: Uses<'store' | 'clock'>,
  endpoint: Endpoint,
  limit: number,
  now: Date,
): Promise<Front> {
  const lane = laneAt(endpoint);
  const pending = await context.store.pending.inOrder(lane, limit);
  // A scheduled delivery that came due during that read must go ahead of an event that was emitted during it.
  const dueBy = pending.some(({ eventId }) => timeOf(eventId) > now) ? context.clock.now() : now;
  const released = endpoint.hasHadScheduled ? await readReleased(context, lane, dueBy, limit) : [];
  const all = inOrder([...pending, ...released]);
  return { deliveries: all.slice(0, limit), hasMore: all.length >= limit };
}

/**
 * The front of a lane that keeps order, or has parked deliveries though it no longer goes by keys. Nothing for any other.
 * At a disabled endpoint each delivery ends as it comes due, whatever its key.
 */
export async function readSequenced(
  context: Uses<'store' | 'clock'>,
  endpoint: Endpoint,
  terms: { wanted: number; lookAheadMs: number; now: Date },
): Promise<Front | undefined> {
  const { wanted, now } = terms;
  if (endpoint.orderedByKey && !disabledReasonOf(endpoint, now)) return readByKey(context, endpoint, terms);
  const mayHaveParked = endpoint.orderedByKey ?? endpoint.keyOrderSwitchedAt;
  const count =
    mayHaveParked && (await context.store.keyOrder.unparkSome(laneAt(endpoint), UNPARKED_PER_TURN));
  if (count === UNPARKED_PER_TURN) return { deliveries: [], hasMore: true };
  return endpoint.ordered ? readInOrder(context, endpoint, wanted + 1, now) : undefined;
}

async function readAlone(context: Uses<'store' | 'clock'>, query: FrontQuery, now: Date): Promise<Front> {
  const { lane, endpoint, wanted } = query;
  const limit = wanted + 1;
  const sequenced =
    endpoint && (await readSequenced(context, endpoint, { wanted, lookAheadMs: LOOK_AHEAD_MS, now }));
  if (sequenced) return sequenced;
  const { pending, scheduled } = context.store;
  // A deleted endpoint cannot come back, so its deliveries end without waiting to come due.
  if (!endpoint) await scheduled.release(await scheduled.at(lane, limit));
  // A batch waits by design, and is filled oldest first.
  lane.favoursNew = !endpoint?.batch && lane.overdueMs(now) > BACKLOG_AFTER_MS && !lane.favoursNew;
  const [newest, oldest] = await Promise.all([
    lane.favoursNew ? pending.latelyDue(lane, before(now, NEW_FOR_MS), now, wanted) : [],
    pending.front(lane, endpoint && after(now, LOOK_AHEAD_MS), limit),
  ]);
  const distinct = new Map([...newest, ...oldest].map((delivery) => [delivery._id, delivery]));
  return { deliveries: [...distinct.values()], hasMore: oldest.length === limit };
}

async function readTogether({ store }: Uses<'store'>, lanes: LaneState[], now: Date) {
  const rows =
    lanes.length === 0
      ? []
      : await store.pending.waiting(lanes, after(now, LOOK_AHEAD_MS), SHARED_READ_LIMIT);
  const byLane = groupBy(rows, ({ endpointId }) => endpointId);
  const cutOffAt = rows[SHARED_READ_LIMIT - 1]?.endpointId;
  return ({ endpointId }: LaneState): Front => ({
    deliveries: byLane.get(endpointId) ?? [],
    hasMore: cutOffAt !== undefined && endpointId >= cutOffAt,
  });
}

const sharesRead = ({ lane, endpoint }: FrontQuery) =>
  endpoint !== undefined && !keepsOrder(endpoint) && !endpoint.keyOrderSwitchedAt && !lane.isDeep;

/** Reads the front of each lane. Most lanes have only a few deliveries waiting, and all of those share one query. */
export function readFronts<Query extends FrontQuery>(
  context: Uses<'store' | 'clock'>,
  queries: Query[],
  now: Date,
): Promise<(Query & Front)[]> {
  const shared = readTogether(
    context,
    queries.filter(sharesRead).map(({ lane }) => lane),
    now,
  );
  return Promise.all(
    queries.map(async (query) => ({
      ...query,
      ...(sharesRead(query) ? (await shared)(query.lane) : await readAlone(context, query, now)),
    })),
  );
}
