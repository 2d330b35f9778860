import type { Collection, Db } from 'mongodb';
import { PARKED_FROM } from '../../rules/delivery/parking.js';
import { byIds, PRIMARY_KEY, type Transaction } from '../mongo/queries.js';
import { takenBy } from '../reporting/operation-counts.js';
import type { Delivery, StoredStatus } from './delivery-row.js';

type Ref = Pick<Delivery, '_id' | 'orgId' | 'status' | 'place'>;

/** Makes deliveries due again at a caller's request: for a replay, a retry or a resend. */
export class Resends {
  private readonly rows: Collection<Delivery>;

  constructor(db: Db) {
    this.rows = db.collection('deliveries');
  }

  /** Starts a new series of attempts, due now, for each delivery that still has one of the statuses. Returns how many. */
  async restart(
    refs: Ref[],
    statuses: StoredStatus[],
    now: Date,
    session?: Transaction,
    resendId?: string,
  ): Promise<number> {
    if (refs.length === 0) return 0;
    if (statuses.includes('delivered'))
      await this.rows.updateMany(
        { ...byIds(refs), status: 'delivered' },
        [{ $set: { previouslyDeliveredAt: '$endedAt' } }],
        { hint: PRIMARY_KEY, session },
      );
    const result = await this.rows.updateMany(
      { ...byIds(refs), status: { $in: statuses } },
      {
        $set: { status: 'pending', attemptCount: 0, nextAttemptAt: now },
        $inc: { series: 1 },
        $unset: {
          endedAt: true,
          lastStatusCode: true,
          lastError: true,
          unannounced: true,
          batchLimit: true,
          behindCount: true,
        },
        ...takenBy(resendId),
      },
      { hint: PRIMARY_KEY, session },
    );
    // A delivery that was skipped ahead of its event's `deliverAt` waits for that again.
    const early = refs.filter(({ status, place }) => status === 'skipped' && place && place > now);
    if (early.length > 0)
      await this.rows.updateMany(
        { ...byIds(early), status: 'pending', attemptCount: 0, nextAttemptAt: now },
        [{ $set: { status: 'scheduled', deliverAt: '$place' } }, { $unset: 'nextAttemptAt' }],
        { hint: PRIMARY_KEY, session },
      );
    return result.modifiedCount;
  }

  /** Makes the deliveries due now whose next attempt is still to come. Returns how many. */
  async hurry(refs: Ref[], now: Date, session: Transaction, resendId?: string): Promise<number> {
    if (refs.length === 0) return 0;
    const notDue = { ...byIds(refs), nextAttemptAt: { $gt: now, $lt: PARKED_FROM } };
    const update = { $set: { nextAttemptAt: now }, ...takenBy(resendId) };
    return (await this.rows.updateMany(notDue, update, { hint: PRIMARY_KEY, session })).modifiedCount;
  }
}
