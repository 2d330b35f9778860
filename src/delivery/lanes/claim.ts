import type { Uses } from '../../context.js';
import { EVENT_CANCELLED, EVENT_EXPIRED } from '../../rules/delivery-state.js';
import { groupBy } from '../../rules/group-by.js';
import type { OpenAttempt } from '../../store/delivery-row.js';
import { pauseOf } from '../../store/endpoint-row.js';
import type { StoredEvent } from '../../store/events.js';
import type { Attempts, Candidate } from '../attempts.js';
import { readEndpoints, type Reading } from '../readings.js';
import type { ThroughOutages } from '../through-outages.js';
import { readFronts } from './fronts.js';
import type { HeldLanes } from './held-lanes.js';
import type { LaneState } from './lane-state.js';
import type { LeaseKeeper } from './leases.js';
import {
  candidatesOf,
  concludeTurn,
  judgeFront,
  planTurn,
  staysUrgent,
  type JudgedTurn,
  type Need,
  type Turn,
} from './turn.js';

/** Gives a group of lanes one turn each. All its reads and writes are shared across the group. */
export class Claimer {
  constructor(
    private readonly context: Uses<'store' | 'clock' | 'policy'>,
    private readonly attempts: Attempts,
    private readonly leases: LeaseKeeper,
    private readonly held: HeldLanes,
    private readonly throughOutages: ThroughOutages,
  ) {}

  async claim(lanes: LaneState[]): Promise<Map<LaneState, Need>> {
    const { context, attempts } = this;
    const { clock, policy } = context;
    const readings = await readEndpoints(
      context,
      lanes.map(({ endpointId }) => endpointId),
    );
    const needs = new Map<LaneState, Need>();
    const conclude = (turn: Turn, need: Need, begunCount = 0) => {
      needs.set(turn.lane, need);
      this.held.note(turn, need, begunCount);
    };
    const planned: Turn[] = [];
    for (const [index, lane] of lanes.entries()) {
      const turn = planTurn(lane, readings[index] as Reading, attempts.slots, clock.now());
      const obstacle = this.obstacleTo(turn);
      if (obstacle) conclude(turn, obstacle);
      else planned.push(turn);
    }

    const fronts = await readFronts(context, planned, clock.now());
    const turns = fronts.map((turn) => judgeFront(turn, clock.now(), policy.retentionMs));
    await this.end(turns.flatMap(({ ended }) => ended));
    await this.leases.secure(turns.filter(({ due }) => due.length > 0));
    const begun = await attempts.begin(turns.flatMap(candidatesOf), (granted, open) =>
      this.count(granted, open),
    );

    const begunAt = groupBy(begun, ({ delivery }) => delivery.endpointId);
    for (const turn of turns) {
      const begunCount = begunAt.get(turn.lane.endpointId)?.length ?? 0;
      conclude(turn, concludeTurn(turn, begunCount), begunCount);
    }
    return needs;
  }

  /** What makes it pointless to read the lane's deliveries. */
  private obstacleTo(turn: Turn): Need | undefined {
    const { lane, endpoint, limit, wanted } = turn;
    const pause = endpoint && pauseOf(endpoint, this.context.clock.now());
    if (pause) return { next: 'rest', until: pause.until };
    if (!endpoint || limit === 0) return undefined;
    if (this.attempts.isAtFault(endpoint)) return { next: 'otherWorker' };
    const isUrgent = staysUrgent(turn);
    if (wanted <= 0) return { next: 'room', limit, isUrgent };
    return this.attempts.slots.hasSpare(lane.isUrgent) ? undefined : { next: 'poll', isUrgent };
  }

  private async end(ended: JudgedTurn['ended']): Promise<void> {
    const { store, clock } = this.context;
    for (const [because, alike] of groupBy(ended, (each) => each.because)) {
      const deliveries = alike.map(({ delivery }) => delivery);
      await store.queue.end(deliveries, because, clock.now());
    }
  }

  /** Counts each attempt in its delivery's row. */
  private async count(candidates: Candidate[], open: OpenAttempt): Promise<Map<string, StoredEvent>> {
    const { store } = this.context;
    const deliveries = candidates.map(({ delivery }) => delivery);
    const refs = deliveries.map(({ eventId, orgId }) => ({ _id: eventId, orgId }));
    const events = new Map((await store.events.withIds(refs)).map((event) => [event._id, event]));
    // A cancellation ends its deliveries itself. These are the few that a replay or a recovery made as it did.
    const ended = deliveries.flatMap((delivery) => {
      const event = events.get(delivery.eventId);
      return event && !event.cancelledAt
        ? []
        : { delivery, because: event ? EVENT_CANCELLED : EVENT_EXPIRED };
    });
    await this.end(ended);

    const sendable = deliveries.filter((delivery) => !ended.some((each) => each.delivery === delivery));
    // A write that failed may have landed. Repeating it finds out, so no attempt is left open with nobody to send it.
    const counted = await this.throughOutages('begin attempts', () => store.queue.begin(sendable, open));
    return new Map(counted.map(({ _id, eventId }) => [_id, events.get(eventId) as StoredEvent]));
  }
}
