import type { AnyBulkWriteOperation, Collection, Db, Filter } from 'mongodb';
import { DELIVERY_SKIPPED, EVENT_CANCELLED, isNewsworthy } from '../../rules/delivery/delivery-state.js';
import { deliveryIdFloor } from '../../rules/ids.js';
import { groupBy } from '../../support/group-by.js';
import { OPERATOR_ORG } from '../access/orgs.js';
import type { Stretch } from '../coordination/retention.js';
import type { OrgKeys } from '../encryption/org-keys.js';
import { sealTransformError } from '../encryption/transform-errors.js';
import { unblocking } from '../mongo/abandoned-transactions.js';
import { transact } from '../mongo/connection.js';
import { byIds, PRIMARY_KEY, setOrUnset, type Transaction } from '../mongo/queries.js';
import {
  endedByCancel,
  PENDING_STATUSES,
  WITHOUT_KEY,
  type Delivery,
  type DeliverySummary,
  type OpenAttempt,
} from './delivery-row.js';
import { awaitsResult, resultUpdate, withResult, type AttemptResult } from './result-writes.js';

export interface Rewritten {
  row: Delivery;
  changed: Delivery | undefined;
}

export interface Unclaimed {
  delivery: DeliverySummary;
  dueAt: Date;
}

const isWaiting = { nextAttemptAt: { $exists: true } };

// A transaction costs more round trips, but less for each row, since they share one oplog entry.
const MIN_ROWS_FOR_TRANSACTION = 8;

/** Filters that match the deliveries only while they still wait for the same attempt as when they were read. */
function stillAsRead(deliveries: DeliverySummary[]) {
  const alike = groupBy(deliveries, ({ series, attemptCount }) => `${series} ${attemptCount}`);
  return [...alike.values()].map((group) => {
    const [{ series, attemptCount }] = group;
    return { ...byIds(group), series, attemptCount, ...isWaiting };
  });
}

/** Moves pending deliveries from waiting to open and on. Every write is conditional on the state that it leaves. */
export class DeliveryQueue {
  private readonly rows: Collection<Delivery>;

  constructor(
    private readonly db: Db,
    private readonly orgKeys: OrgKeys,
  ) {
    this.rows = db.collection('deliveries');
  }

  /**
   * Claims the next attempt of each delivery that is still as it was read, and returns those as they were read.
   * A repeat returns the same.
   */
  async claim(deliveries: DeliverySummary[], open: OpenAttempt): Promise<DeliverySummary[]> {
    if (deliveries.length === 0) return [];
    const writes = stillAsRead(deliveries).map((filter): AnyBulkWriteOperation<Delivery> => ({
      updateMany: {
        filter,
        update: {
          $set: { status: 'pending', open, attemptCount: filter.attemptCount + 1 },
          $unset: { nextAttemptAt: true },
        },
        hint: PRIMARY_KEY,
      },
    }));
    const { modifiedCount } = await (deliveries.length < MIN_ROWS_FOR_TRANSACTION
      ? unblocking(this.db.client, this.rows.bulkWrite(writes))
      : transact(this.db.client, (session) => this.rows.bulkWrite(writes, { session })));
    if (modifiedCount === deliveries.length) return deliveries;
    const ofThisWrite = { ...byIds(deliveries), 'open.workerId': open.workerId, 'open.claim': open.claim };
    const rows = await this.rows
      .find(ofThisWrite, { hint: PRIMARY_KEY, projection: { _id: 1 }, batchSize: deliveries.length + 1 })
      .toArray();
    const claimed = new Set(rows.map(({ _id }) => _id));
    return deliveries.filter(({ _id }) => claimed.has(_id));
  }

  /** Each result lands only on its own open attempt, so writing a result twice is harmless. */
  async record(reported: AttemptResult[], now: Date): Promise<void> {
    if (reported.length === 0) return;
    const results = await Promise.all(
      reported.map(async (result) => ({
        ...result,
        attempt: await sealTransformError(this.orgKeys, result.delivery, result.attempt),
      })),
    );
    if (results.length < MIN_ROWS_FOR_TRANSACTION) {
      const writes = results.map((result) => resultUpdate(result, now));
      const { matchedCount } = await unblocking(this.db.client, this.rows.bulkWrite(writes));
      if (matchedCount === results.length) return;
    }
    const byId = groupBy(results, ({ delivery }) => delivery._id);
    await this.rewrite(
      results.map(({ delivery }) => delivery),
      (row) => {
        const result = byId.get(row._id)?.find((each) => awaitsResult(row, each));
        return result && withResult(row, result, now);
      },
    );
  }

  /**
   * Changes each row in its own way, in one transaction, and returns the rows as they were with their changes. Deleting
   * and inserting them together costs MongoDB half as much as updating each.
   */
  rewrite(
    refs: Pick<Delivery, '_id' | 'orgId'>[],
    change: (row: Delivery) => Delivery | undefined,
  ): Promise<Rewritten[]> {
    return transact(this.db.client, async (session) => {
      const options = { session, hint: PRIMARY_KEY };
      const rows = await this.rows
        .find(byIds(refs), options)
        .batchSize(refs.length + 1)
        .toArray();
      const rewritten = rows.map((row) => ({ row, changed: change(row) }));
      const changes = rewritten.flatMap(({ changed }) => changed ?? []);
      if (changes.length > 0) {
        await this.rows.deleteMany(byIds(changes), options);
        await this.rows.insertMany(changes, { session });
      }
      return rewritten;
    });
  }

  /** Takes back the claims of attempts whose requests never left. Only the claim's owner can, and only once. */
  async unclaim(unclaimed: Unclaimed[], now: Date): Promise<void> {
    if (unclaimed.length === 0) return;
    const alike = groupBy(unclaimed, ({ delivery: { series, attemptCount, open } }) =>
      [series, attemptCount, open?.workerId, open?.claim].join(),
    );
    const writes = [...alike.values()].flatMap((group) => {
      const { series, attemptCount, open } = group[0].delivery;
      // A row that was written from its event has no claim number.
      const opening = { 'open.workerId': open?.workerId, 'open.claim': { $in: [open?.claim, null] } };
      const claimed = { ...byIds(group.map(({ delivery }) => delivery)), series, attemptCount, ...opening };
      const write = (condition: Filter<Delivery>, fields: Partial<Delivery>) => ({
        updateMany: {
          filter: { ...claimed, ...condition },
          update: setOrUnset({ ...fields, attemptCount: attemptCount - 1 }),
          hint: PRIMARY_KEY,
        },
      });
      const nextAttemptAt = new Date(Math.min(...group.map(({ dueAt }) => dueAt.getTime())));
      return [
        write({ 'open.cancelled': { $exists: false } }, { open: undefined, nextAttemptAt }),
        write({ 'open.cancelled': true }, endedByCancel(now)),
      ];
    });
    await unblocking(this.db.client, this.rows.bulkWrite(writes));
  }

  /** Makes deliveries wait with no attempt spent. Like a claim, it keeps a released delivery at the head of an ordered lane. */
  async putOff(deliveries: DeliverySummary[], nextAttemptAt: Date): Promise<void> {
    const $set = { status: 'pending', nextAttemptAt, wasPutOff: true } as const;
    for (const filter of stillAsRead(deliveries))
      await unblocking(this.db.client, this.rows.updateMany(filter, { $set }, { hint: PRIMARY_KEY }));
  }

  /** Ends deliveries with no further attempt. A delivery that has been claimed meanwhile is left alone. */
  async end(deliveries: DeliverySummary[], lastError: string, now: Date): Promise<void> {
    for (const filter of stillAsRead(deliveries)) await this.fail(filter, lastError, now);
  }

  /** Ends the waiting deliveries of the events in a stretch. */
  endOfEvents({ first, last, orgId }: Stretch, lastError: string, now: Date): Promise<void> {
    const filter = { _id: { $gt: deliveryIdFloor(first), $lt: `${deliveryIdFloor(last)}~` }, ...isWaiting };
    if (orgId === undefined) return this.fail(filter, lastError, now);
    const ofOrg = { orgId, endpointId: { $gte: '' }, status: { $in: PENDING_STATUSES } };
    return this.fail({ ...filter, ...ofOrg }, lastError, now, 'byEndpoint');
  }

  /** Returns the delivery as skipped, or nothing if it has no row that waits. */
  skip(
    { _id, orgId, place, deliverAt }: DeliverySummary,
    endedAt: Date,
    session: Transaction,
  ): Promise<Delivery | null> {
    const ended = {
      status: 'skipped',
      lastError: DELIVERY_SKIPPED,
      endedAt,
      place: place ?? deliverAt,
    } as const;
    return this.rows.findOneAndUpdate(
      { _id, orgId, status: { $in: PENDING_STATUSES }, open: { $exists: false } },
      setOrUnset({ ...ended, nextAttemptAt: undefined, deliverAt: undefined }),
      { session, returnDocument: 'after' },
    );
  }

  private async fail(
    filter: Filter<Delivery>,
    lastError: string,
    now: Date,
    hint = PRIMARY_KEY,
  ): Promise<void> {
    const unlessOperators = { $cond: [{ $eq: ['$orgId', OPERATOR_ORG] }, '$$REMOVE', true] };
    const unannounced = isNewsworthy(lastError) ? unlessOperators : undefined;
    const status = lastError === EVENT_CANCELLED ? 'cancelled' : 'failed';
    const change = { status, endedAt: now, lastError: { $literal: lastError }, unannounced };
    const cleared = ['nextAttemptAt', ...(status === 'cancelled' ? Object.keys(WITHOUT_KEY) : [])];
    await unblocking(
      this.db.client,
      this.rows.updateMany(filter, [{ $set: change }, { $unset: cleared }], { hint }),
    );
  }
}
