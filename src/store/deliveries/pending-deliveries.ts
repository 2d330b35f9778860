import { LRUCache } from 'lru-cache';
import type { Collection, Db, Filter, Sort } from 'mongodb';
import { SECOND } from '../../rules/time.js';
import { byLanes } from '../mongo/queries.js';
import { SUMMARY, type Delivery, type DeliverySummary, type Lane, type OpenAttempt } from './delivery-row.js';
import { firstOfEach, oldestOfLanes } from './first-of-each.js';

export type OpenDelivery = DeliverySummary & { open: OpenAttempt };

export interface WaitingLane extends Lane {
  dueAt: Date;
}

const LANES_PER_PAGE = 2000;
const ALL_PAGES_LIMIT_MS = 60_000;

/** Reads what waits in the lanes and what is open. `DeliveryQueue` has the writes. */
export class PendingDeliveries {
  private readonly rows: Collection<Delivery>;
  private readonly starts = new LRUCache<string, Date>({ max: 10_000, ttl: SECOND });

  constructor(db: Db) {
    this.rows = db.collection('deliveries');
  }

  /** The waiting deliveries, lane by lane, soonest first. Without `dueBy`, however far off they are. */
  waiting(lanes: Lane[], dueBy: Date | undefined, limit: number): Promise<DeliverySummary[]> {
    const filter = { ...byLanes(lanes), nextAttemptAt: { $exists: true, $lte: dueBy } };
    return this.read(filter, 'waiting', { endpointId: 1, nextAttemptAt: 1 }, limit);
  }

  /**
   * Like `waiting`, for one lane that may be deep. An index keeps its removed entries for minutes, and a scan from the
   * lane's start steps over all of them. So for a second it starts where the last full read did, and may pass over a
   * delivery that has been put ahead since.
   */
  async front(lane: Lane, dueBy: Date | undefined, limit: number): Promise<DeliverySummary[]> {
    const $gte = this.starts.get(lane.endpointId);
    const filter = { ...byLanes([lane]), nextAttemptAt: { $exists: true, $gte, $lte: dueBy } };
    const rows = await this.read(filter, 'waiting', { nextAttemptAt: 1 }, limit);
    const isFull = rows.length === limit;
    this.starts.set(lane.endpointId, isFull ? rows[0]?.nextAttemptAt : undefined, {
      noUpdateTTL: $gte !== undefined,
    });
    return isFull || !$gte ? rows : this.front(lane, dueBy, limit);
  }

  /** The deliveries that came due after `since`, latest first. */
  latelyDue(lane: Lane, since: Date, now: Date, limit: number): Promise<DeliverySummary[]> {
    const filter = { ...byLanes([lane]), nextAttemptAt: { $gt: since, $lte: now } };
    return this.read(filter, 'waiting', { nextAttemptAt: -1 }, limit);
  }

  /** The pending deliveries, open ones included, in the order in which their emits were acknowledged. */
  inOrder(lane: Lane, limit: number): Promise<DeliverySummary[]> {
    return this.read({ ...byLanes([lane]), status: 'pending' }, 'byEndpoint', { _id: 1 }, limit);
  }

  /** Of each ordered lane: any open delivery, the oldest, and the one due soonest, which may have been scheduled. */
  async frontsOf(lanes: Lane[]): Promise<DeliverySummary[]> {
    if (lanes.length === 0) return [];
    const found = await Promise.all([
      this.rows
        .find({ ...byLanes(lanes), open: { $exists: true } }, { hint: 'open' })
        .project<DeliverySummary>(SUMMARY)
        .toArray(),
      oldestOfLanes(this.rows, lanes, 'pending'),
      firstOfEach(
        this.rows,
        { endpointId: byLanes(lanes).endpointId, nextAttemptAt: { $gte: new Date(0) } },
        { index: 'waiting', order: ['endpointId', 'nextAttemptAt'] },
      ),
    ]);
    return found.flat();
  }

  /** All attempts that workers have open. The workers' slots bound their number. */
  allOpen(): Promise<OpenDelivery[]> {
    return this.rows
      .find({ open: { $exists: true }, 'open.deadline': { $exists: false } }, { hint: 'open' })
      .project<OpenDelivery>(SUMMARY)
      .toArray();
  }

  /** Every lane that has a delivery waiting, with its soonest time, in pages. Reads one row for each lane. */
  async *lanesWaiting(): AsyncGenerator<WaitingLane[]> {
    const lanes = this.rows.aggregate<WaitingLane>(
      [
        // Only with a range on both fields does MongoDB skip from lane to lane.
        { $match: { endpointId: { $gte: '' }, nextAttemptAt: { $gte: new Date(0) } } },
        { $sort: { endpointId: 1, nextAttemptAt: 1 } },
        { $group: { _id: '$endpointId', orgId: { $first: '$orgId' }, dueAt: { $first: '$nextAttemptAt' } } },
        { $project: { _id: 0, endpointId: '$_id', orgId: 1, dueAt: 1 } },
      ],
      { batchSize: LANES_PER_PAGE, maxTimeMS: ALL_PAGES_LIMIT_MS },
    );
    try {
      while (await lanes.hasNext()) yield lanes.readBufferedDocuments();
    } finally {
      await lanes.close();
    }
  }

  countWaiting(limit: number): Promise<number> {
    return this.rows.countDocuments({ nextAttemptAt: { $gte: new Date(0) } }, { hint: 'waiting', limit });
  }

  private read(
    filter: Filter<Delivery>,
    hint: string,
    sort: Sort,
    limit: number,
  ): Promise<DeliverySummary[]> {
    return this.rows
      .find(filter, { hint, sort, limit, batchSize: limit })
      .project<DeliverySummary>(SUMMARY)
      .toArray();
  }
}
