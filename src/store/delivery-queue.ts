import type { AnyBulkWriteOperation, Collection, Db, Filter } from 'mongodb';
import { isNewsworthy } from '../rules/delivery-state.js';
import { deliveryIdFloor } from '../rules/ids.js';
import { groupBy } from '../rules/group-by.js';
import { transact } from './connection.js';
import { SUMMARY, type Delivery, type DeliverySummary, type Lane, type Opening } from './delivery-row.js';
import { OPERATOR_ORG } from './orgs.js';
import { byIds, PRIMARY_KEY } from './queries.js';
import { resultWrites, type AttemptResult } from './result-writes.js';

export type OpenDelivery = DeliverySummary & { open: Opening };

const isWaiting = { nextAttemptAt: { $exists: true } };
const isOpen = { open: { $exists: true } };

/** Moves pending deliveries from waiting to open and on. Every write is conditional on the state that it leaves. */
export class DeliveryQueue {
  private readonly rows: Collection<Delivery>;

  constructor(private readonly db: Db) {
    this.rows = db.collection('deliveries');
  }

  /** Soonest first, whether or not they are due yet. */
  waiting(lane: Lane, limit: number): Promise<DeliverySummary[]> {
    return this.rows
      .find(
        { ...lane, ...isWaiting },
        { sort: { nextAttemptAt: 1 }, limit, batchSize: limit, hint: 'waiting' },
      )
      .project<DeliverySummary>(SUMMARY)
      .toArray();
  }

  /** In acknowledged order, open ones included. */
  pendingInOrder(lane: Lane, limit: number): Promise<DeliverySummary[]> {
    return this.rows
      .find({ ...lane, status: 'pending' }, { sort: { _id: 1 }, limit, batchSize: limit, hint: 'byEndpoint' })
      .project<DeliverySummary>(SUMMARY)
      .toArray();
  }

  countOpen(lane: Lane): Promise<number> {
    return this.rows.countDocuments({ ...lane, ...isOpen }, { hint: 'open' });
  }

  /** Begins the next attempt of each delivery that is still as it was read. Returns the ids of those. */
  async begin(deliveries: DeliverySummary[], open: Opening): Promise<Set<string>> {
    if (deliveries.length === 0) return new Set();
    const alike = groupBy(deliveries, ({ series, attemptCount }) => `${series} ${attemptCount}`);
    const writes = [...alike.values()].map((group): AnyBulkWriteOperation<Delivery> => {
      const [{ series, attemptCount }] = group;
      return {
        updateMany: {
          filter: { ...byIds(group), series, attemptCount, ...isWaiting },
          update: { $set: { open, attemptCount: attemptCount + 1 }, $unset: { nextAttemptAt: true } },
          hint: PRIMARY_KEY,
        },
      };
    });
    const { modifiedCount } = await this.rows.bulkWrite(writes, { ordered: false });
    const begun =
      modifiedCount === deliveries.length ? deliveries : await this.openedBy(open.workerId, [open.claim]);
    return new Set(begun.map((delivery) => delivery._id));
  }

  /** Each result lands only on the attempt that it belongs to, so writing one twice is harmless. */
  async record(results: AttemptResult[], now: Date): Promise<void> {
    if (results.length === 0) return;
    // Not for atomicity: a transaction's rows share one commit and one oplog entry.
    await transact(this.db.client, (session) => this.rows.bulkWrite(resultWrites(results, now), { session }));
  }

  /** Ends deliveries that are due by a time, with no further attempt. */
  async failDue(deliveries: DeliverySummary[], lastError: string, now: Date, dueBy = now): Promise<void> {
    if (deliveries.length > 0)
      await this.fail({ ...byIds(deliveries), nextAttemptAt: { $lte: dueBy } }, lastError, now);
  }

  /** Ends the waiting deliveries of the events from the first id to the last. */
  failOfEvents(firstId: string, lastId: string, lastError: string, now: Date): Promise<void> {
    const _id = { $gt: deliveryIdFloor(firstId), $lt: `${deliveryIdFloor(lastId)}~` };
    return this.fail({ _id, ...isWaiting }, lastError, now);
  }

  openedBy(workerId: string, claims?: number[]): Promise<OpenDelivery[]> {
    return this.open({ 'open.workerId': workerId, 'open.claim': claims && { $in: claims } }).toArray();
  }

  openedBefore(time: Date, limit: number): Promise<OpenDelivery[]> {
    return this.open({ 'open.startedAt': { $lte: time } })
      .limit(limit)
      .toArray();
  }

  /** Every lane that has a delivery waiting, with its soonest time. Reads one index entry for each lane. */
  async *lanesWaiting(): AsyncGenerator<Lane & { dueAt: Date }> {
    const lanes = this.rows.aggregate<{ _id: string; orgId: string; dueAt: Date }>(
      [
        // Only with a range on both fields does MongoDB skip from lane to lane.
        { $match: { endpointId: { $gte: '' }, nextAttemptAt: { $gte: new Date(0) } } },
        { $sort: { endpointId: 1, nextAttemptAt: 1 } },
        { $group: { _id: '$endpointId', orgId: { $first: '$orgId' }, dueAt: { $first: '$nextAttemptAt' } } },
      ],
      { batchSize: 10_000 },
    );
    for await (const { _id, orgId, dueAt } of lanes) yield { orgId, endpointId: _id, dueAt };
  }

  countWaiting(limit: number): Promise<number> {
    return this.rows.countDocuments({ nextAttemptAt: { $gte: new Date(0) } }, { hint: 'waiting', limit });
  }

  private open(filter: Filter<Delivery>) {
    return this.rows.find({ ...isOpen, ...filter }, { hint: 'open' }).project<OpenDelivery>(SUMMARY);
  }

  private async fail(filter: Filter<Delivery>, lastError: string, now: Date): Promise<void> {
    const unlessOperators = { $cond: [{ $eq: ['$orgId', OPERATOR_ORG] }, '$$REMOVE', true] };
    const unannounced = isNewsworthy(lastError) ? unlessOperators : undefined;
    const change = { status: 'failed', endedAt: now, lastError: { $literal: lastError }, unannounced };
    await this.rows.updateMany(filter, [{ $set: change }, { $unset: 'nextAttemptAt' }], {
      hint: PRIMARY_KEY,
    });
  }
}
