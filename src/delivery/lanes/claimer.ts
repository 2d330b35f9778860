import { Batcher } from '../../concurrency/batcher.js';
import { EVENT_EXPIRED } from '../../rules/delivery-state.js';
import type { DeliverySummary, Lane } from '../../store/delivery-row.js';
import type { Endpoint } from '../../store/endpoints.js';
import { retentionCutoff, type Context } from '../../context.js';
import type { BegunAttempt, Dispatcher } from '../dispatcher.js';
import type { Slot } from '../slots.js';
import { planClaim, type NextStep } from './plan-claim.js';

export interface Claim {
  attempts: BegunAttempt[];
  next: NextStep;
}

interface Candidate {
  claim: Claim;
  delivery: DeliverySummary;
  endpoint: Endpoint;
  slot: Slot;
}

// Small, since the sends of one group leave together and everybody else's wait behind them.
const DELIVERIES_PER_GROUP = 128;
const LANES_PER_GROUP = 8;

/** Begins due attempts for the endpoints' jobs. Orgs take turns, and the jobs of a group share round trips. */
export class Claimer {
  private readonly batcher = new Batcher<Lane, Claim>((lanes) => this.claimGroup(lanes), {
    maxWeight: LANES_PER_GROUP,
    ownerOf: (lane) => lane.orgId,
  });
  /** The rate-limited endpoints that this worker is pacing. */
  private readonly paced = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly dispatcher: Dispatcher,
  ) {}

  claim(lane: Lane): Promise<Claim> {
    return this.batcher.add(lane);
  }

  /** Call at the end of a turn, once the endpoint's next send is allowed. */
  async leave({ endpointId }: Lane): Promise<void> {
    if (this.paced.delete(endpointId))
      await this.context.store.paces.release(this.dispatcher.openings.workerId, endpointId);
  }

  private async maySend({ _id, rateLimit }: Endpoint): Promise<boolean> {
    if (rateLimit === undefined || this.paced.has(_id)) return true;
    const { store, tuning } = this.context;
    if (await store.paces.take(_id, this.dispatcher.openings.workerId, tuning.lockMs)) this.paced.add(_id);
    return this.paced.has(_id);
  }

  private async claimGroup(lanes: Lane[]): Promise<Claim[]> {
    const { store, clock } = this.context;
    const { slots } = this.dispatcher;
    // Running ahead of the results would only pile them up in memory.
    await this.dispatcher.recorder.caughtUp();
    const share = Math.floor(DELIVERIES_PER_GROUP / lanes.length);
    const found = await store.endpoints.withIds(lanes.map((lane) => lane.endpointId));
    const now = clock.now();
    const plans = await Promise.all(
      lanes.map(async (lane) => {
        const endpoint = found.find(({ _id }) => _id === lane.endpointId);
        const plan = await planClaim(this.context, slots, lane, endpoint, { now, share });
        const mustWait = endpoint && plan.due.length > 0 && !(await this.maySend(endpoint));
        return mustWait ? { endpoint, due: [], next: 'poll' as const } : { endpoint, ...plan };
      }),
    );

    const candidates: Candidate[] = [];
    const claims = plans.map(({ endpoint, due, next }) => {
      const claim: Claim = { attempts: [], next };
      for (const delivery of due) {
        const slot = endpoint && slots.take(delivery, delivery.bytes);
        if (!slot) {
          claim.next = 'poll';
          break;
        }
        candidates.push({ claim, delivery, endpoint, slot });
      }
      return claim;
    });

    const unused = new Set(candidates);
    try {
      await this.begin(candidates, unused, now);
    } finally {
      for (const { slot } of unused) slot.release();
    }
    return claims;
  }

  private async begin(candidates: Candidate[], unused: Set<Candidate>, now: Date): Promise<void> {
    const { store } = this.context;
    const { openings } = this.dispatcher;
    const cutoff = retentionCutoff(this.context);
    const stored = await store.events.withIds(
      candidates.map(({ delivery }) => ({ ...delivery, _id: delivery.eventId })),
    );
    const events = new Map(
      stored.filter((event) => event.createdAt >= cutoff).map((event) => [event._id, event]),
    );
    const deliveries = candidates.map(({ delivery }) => delivery);
    await store.queue.failDue(
      deliveries.filter(({ eventId }) => !events.has(eventId)),
      EVENT_EXPIRED,
      now,
    );

    const open = openings.next(now);
    const begun = await store.queue
      .begin(
        deliveries.filter(({ eventId }) => events.has(eventId)),
        open,
      )
      .catch((error: unknown) => {
        openings.abandon(open);
        throw error;
      });

    for (const candidate of candidates) {
      const { claim, delivery, endpoint, slot } = candidate;
      const event = events.get(delivery.eventId);
      if (!event || !begun.has(delivery._id)) continue;
      unused.delete(candidate);
      claim.attempts.push({
        delivery: { ...delivery, attemptCount: delivery.attemptCount + 1 },
        endpoint,
        event,
        slot,
      });
    }
  }
}
