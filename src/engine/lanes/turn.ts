// The decisions of one lane's turn. `TurnRunner` does the reading and writing for them.
import type { Policy } from '../../context.js';
import { retryScheduleOf } from '../../rules/access/org-settings.js';
import { pack, type Packed } from '../../rules/delivery/batch.js';
import { sourceOf } from '../../rules/delivery/cloud-event.js';
import { spentAttempts } from '../../rules/delivery/delivery-state.js';
import { concurrencyLimit, hasLimit, isFailing, needsLease } from '../../rules/delivery/endpoint-health.js';
import { shareCalls } from '../../rules/delivery/shared-calls.js';
import { SECOND } from '../../rules/time.js';
import type { DeliverySummary } from '../../store/deliveries/delivery-row.js';
import { disabledReasonOf, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import { admitFront, type Admitted } from '../attempts/admit.js';
import type { Requests, Candidate } from '../requests/requests.js';
import type { Slots } from '../requests/slots.js';
import type { Snapshot } from '../attempts/snapshots.js';
import type { Front, FrontQuery } from './fronts.js';
import type { LaneState } from './lane-state.js';
import { Run, RUN_MS } from './run.js';

/** What a lane needs after its turn. */
export type Need =
  | { next: 'turn'; isUrgent: boolean }
  /** Another turn once this worker has fewer attempts open at the endpoint than the limit. */
  | { next: 'room'; limit: number; isUrgent: boolean }
  /** Another worker is in the way, or this one has no slot to spare. */
  | { next: 'poll'; isUrgent: boolean }
  /** This worker has a fault of its own. */
  | { next: 'otherWorker' }
  | { next: 'rest'; until: Date | undefined };

export interface Turn extends FrontQuery, Snapshot {
  /** The most requests that may be open at the endpoint: none if it is disabled or deleted. */
  limit: number;
  /** How many requests the endpoint's limits or its window let the turn begin. */
  allowance: number;
  /** How many more it may claim, to leave as others are answered. */
  ahead: number;
  /** The most requests that it begins in all. */
  mostRequests: number;
  /** The most deliveries in one of them. */
  perRequest: number;
}

/** The due deliveries as requests. A batch that is still filling is not among them. */
export type JudgedTurn = Turn & Front & Admitted & Packed<DeliverySummary> & { retries: number };

/** The requests that a turn has begun, each with its deliveries. */
export type Begun = DeliverySummary[][];

/** No batch takes more. */
const MAX_BATCHED_PER_TURN = 1000;

const MAX_ENDED_PER_TURN = 500;

// Reading this many rows in vain costs about as much as giving the lane a query of its own.
const MAX_UNUSED_ROWS = 16;

// Each emit wakes a batch that is filling, and each turn reads it whole. So the larger it is, the longer its lane waits.
const QUIET_MS_PER_FILLING_ROW = 0.5;

/**
 * How many attempts a turn may claim beyond those that fit under the limit. The number doubles with each run that
 * succeeds, so a receiver that fails now and then has little to give back.
 */
function mostAhead({ gate }: LaneState, endpoint: Endpoint, limit: number, answerMs: number): number {
  if (!hasLimit(endpoint) || endpoint.health) return 0;
  return Math.min(gate.successesInARow, limit * Math.floor(RUN_MS / answerMs));
}

export function planTurn(
  lane: LaneState,
  snapshot: Snapshot,
  requests: Pick<Requests, 'slots' | 'answerTimes' | 'messagesPerCall'>,
  now: Date,
): Turn {
  const { slots, answerTimes } = requests;
  const { endpoint } = snapshot;
  if (!endpoint || disabledReasonOf(endpoint, now))
    return {
      lane,
      ...snapshot,
      limit: 0,
      allowance: 0,
      ahead: 0,
      mostRequests: 0,
      perRequest: 1,
      wanted: MAX_ENDED_PER_TURN,
    };
  const limit = concurrencyLimit(endpoint, lane.overdueMs(now)) ?? slots.windowAt(endpoint._id);
  const room = limit - slots.openAt(endpoint._id);
  const ahead = room > 0 ? mostAhead(lane, endpoint, limit, answerTimes.msAt(endpoint._id)) : 0;
  const paced = Math.ceil(((endpoint.rateLimit ?? Infinity) * RUN_MS) / SECOND);
  const mostRequests = Math.min(room + ahead, paced, lane.share);
  const perRequest = endpoint.batch?.maxEvents ?? requests.messagesPerCall(endpoint);
  const wanted = Math.min(mostRequests * perRequest, MAX_BATCHED_PER_TURN);
  return {
    lane,
    ...snapshot,
    limit,
    allowance: Math.min(room, paced),
    ahead,
    mostRequests,
    perRequest,
    wanted,
  };
}

/** Says which of a front's deliveries end, which wait, and in what requests the others go. */
export function judgeTurn(turn: Turn & Front, policy: Policy, now: Date): JudgedTurn {
  const { endpoint, hasMore } = turn;
  const admitted = admitFront(turn.deliveries, turn, now, policy.retentionMs);
  const judged = { ...turn, ...admitted, retries: retryScheduleOf(endpoint?.orgSettings, policy).length };
  if (!endpoint?.batch) return { ...judged, ready: shareCalls(admitted.due, turn.perRequest) };
  const source = sourceOf(policy.eventSource, endpoint.orgId);
  const terms = { ...endpoint, batch: endpoint.batch, source, retries: judged.retries };
  return { ...judged, ...pack(admitted.due, terms, { now, hasMore: hasMore && !admitted.restUntil }) };
}

/**
 * A crash spends a claimed attempt whether or not its request has left, which must not end a series. And a claim
 * makes a scheduled delivery sort by its id, which would move it ahead in an ordered lane.
 */
function mayBeClaimedAhead(delivery: DeliverySummary, retries: number): boolean {
  return spentAttempts(delivery) < retries && delivery.status !== 'released';
}

/** Call once the lane has asked for its lease, if it needs one. */
export function candidatesOf(turn: JudgedTurn, slots: Slots): Candidate[] {
  const { lane, endpoint, readAt, ready, mostRequests, limit, ahead, retries } = turn;
  const { gate, isUrgent } = lane;
  if (!endpoint) return [];
  const common = { endpoint, readAt, isUrgent };
  if (!needsLease(endpoint))
    return ready.slice(0, mostRequests).map((deliveries) => ({ deliveries, ...common, limit }));
  if (!gate.lease) return [];

  const room = limit - (gate.lease.openElsewhere ?? 0) - slots.openAt(endpoint._id);
  if (room <= 0) return [];
  const run = new Run(gate, room);
  const end = ready.findIndex(
    (deliveries, place) =>
      place >= Math.min(mostRequests, room + ahead) ||
      (place >= room && !deliveries.every((delivery) => mayBeClaimedAhead(delivery, retries))),
  );
  return ready
    .slice(0, end < 0 ? undefined : end)
    .map((deliveries, place) => ({ deliveries, ...common, limit: Infinity, ticket: run.ticket(place) }));
}

/** Lanes with a large unlimited backlog or a failing endpoint can be very many, so they leave the urgent queue. */
export function staysUrgent({ lane, endpoint }: Turn): boolean {
  if (!lane.isUrgent || !endpoint || isFailing(endpoint)) return false;
  return hasLimit(endpoint) || !lane.isDeep;
}

/** Notes in the lane's state what the turn found, and says what the lane needs next. */
export function concludeTurn(turn: JudgedTurn, begun: Begun): Need {
  const { lane, deliveries, due, ended, filling, hasMore, restUntil, isBlocked, limit } = turn;
  const begunCount = begun.flat().length;
  const leftToFill = filling?.members.length ?? 0;
  const isCaughtUp =
    due.length === begunCount + leftToFill && (restUntil !== undefined || !hasMore) && !isBlocked;
  const dueTimes = isCaughtUp ? [] : due.map(({ nextAttemptAt }) => Number(nextAttemptAt));
  lane.dueSince = dueTimes.length > 0 ? new Date(Math.min(...dueTimes)) : undefined;
  lane.isDeep = hasMore || deliveries.length - ended.length - begunCount > MAX_UNUSED_ROWS;
  lane.lastBegun = begunCount;
  lane.quietUntil = isCaughtUp && filling ? performance.now() + QUIET_MS_PER_FILLING_ROW * leftToFill : 0;

  if (isCaughtUp)
    return {
      next: 'rest',
      until: filling && !(restUntil && restUntil < filling.until) ? filling.until : restUntil,
    };
  const isUrgent = staysUrgent(turn);
  if (isBlocked ?? (due.length > 0 && begunCount === 0)) return { next: 'poll', isUrgent };
  return begunCount > 0 ? { next: 'room', limit, isUrgent } : { next: 'turn', isUrgent };
}
