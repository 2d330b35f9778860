import type { Collection, Db, UpdateFilter } from 'mongodb';
import type { DeliveryStatus } from '../../rules/delivery/delivery-state.js';
import { chunksOf } from '../../support/chunks.js';
import type { Operation } from '../coordination/operations.js';
import { PUBLIC_STATUS, type Delivery, type StoredStatus } from '../deliveries/delivery-row.js';
import type { EventRef } from '../events/events.js';
import { noneUntilIndexed } from '../mongo/late-indexes.js';
import { byEvents, PRIMARY_KEY, type Transaction } from '../mongo/queries.js';

export interface OrgMatches {
  orgId: string;
  matched: number;
}

interface OrgMatchesRow extends OrgMatches {
  _id: string;
  operationId: string;
  createdAt: Date;
  /** The operation has acted in the org. */
  isReached?: true;
}

const rowIdOf = ({ _id }: Operation, orgId: string) => `${_id} ${orgId}`;

function upsertFor(operation: Operation, orgId: string, change: UpdateFilter<OrgMatchesRow>) {
  const $setOnInsert = { operationId: operation._id, orgId, createdAt: operation.createdAt };
  const filter = { _id: rowIdOf(operation, orgId) };
  return { updateOne: { filter, update: { $setOnInsert, ...change }, upsert: true } };
}

export type Outcome = Record<DeliveryStatus, number>;

// Each event is a range of its own in the query.
const EVENTS_PER_QUERY = 200;

// Bounds `resentBy`, since every change of a delivery's status rewrites an index entry for each resend in it.
const RESENDS_KEPT = 100;

/** The part of an update that notes on deliveries which resend has taken them. */
export function takenBy(operationId: string | undefined) {
  return operationId ? { $push: { resentBy: { $each: [operationId], $slice: -RESENDS_KEPT } } } : {};
}

/** What an operation reports beyond the figures in its own row. */
export class OperationCounts {
  /** A row for each org, since any number can match, and a deleted org must leave no trace in an operation. */
  private readonly orgMatches: Collection<OrgMatchesRow>;
  private readonly deliveries: Collection<Delivery>;

  constructor(db: Db) {
    this.orgMatches = db.collection('orgMatches');
    this.deliveries = db.collection('deliveries');
  }

  async addMatches(operation: Operation, matches: OrgMatches[], session: Transaction): Promise<void> {
    if (matches.length === 0) return;
    const writes = matches.map(({ orgId, matched }) => upsertFor(operation, orgId, { $inc: { matched } }));
    await this.orgMatches.bulkWrite(writes, { session });
  }

  /** Notes that the operation has acted in these orgs, and returns those in which it had not yet. */
  async noteReached(operation: Operation, orgIds: string[], session: Transaction): Promise<string[]> {
    const noted = {
      _id: { $in: orgIds.map((orgId) => rowIdOf(operation, orgId)) },
      isReached: true,
    } as const;
    const earlier = new Set(
      await this.orgMatches
        .find(noted, { session, batchSize: orgIds.length + 1 })
        .map(({ orgId }) => orgId)
        .toArray(),
    );
    const fresh = orgIds.filter((orgId) => !earlier.has(orgId));
    const writes = fresh.map((orgId) => upsertFor(operation, orgId, { $set: { isReached: true } }));
    if (writes.length > 0) await this.orgMatches.bulkWrite(writes, { session });
    return fresh;
  }

  topOrgs(operationId: string, limit: number, session?: Transaction): Promise<OrgMatches[]> {
    // An org can be reached without having been counted.
    const counted = { operationId, matched: { $gt: 0 } };
    return this.orgMatches.find(counted, { sort: { matched: -1 }, limit, session }).toArray();
  }

  /** How many of the events have reached an endpoint, even if the delivery has been replayed since. */
  async countDelivered(events: EventRef[]): Promise<number> {
    const success = { error: { $exists: false }, statusCode: { $not: { $gte: 300 } } };
    const hasArrived = { $or: [{ status: 'delivered' }, { attempts: { $elemMatch: success } }] };
    let count = 0;
    for (const chunk of chunksOf(events, EVENTS_PER_QUERY)) {
      const pipeline = [{ $match: byEvents(chunk) }, { $match: hasArrived }, { $group: { _id: '$eventId' } }];
      const options = { hint: PRIMARY_KEY, batchSize: chunk.length + 1 };
      count += (await this.deliveries.aggregate(pipeline, options).toArray()).length;
    }
    return count;
  }

  /** Reads only an index. Nothing until that has been built. */
  async outcomeOf({ _id, orgId }: Operation): Promise<Outcome | undefined> {
    const pipeline = [
      { $match: { resentBy: _id, orgId } },
      { $group: { _id: '$status', count: { $sum: 1 } } },
    ];
    // Without a snapshot, a delivery whose status changes during the count can be missed.
    const options = { hint: 'byResend', readConcern: { level: 'snapshot' } } as const;
    const counts = await this.deliveries
      .aggregate<{ _id: StoredStatus; count: number }>(pipeline, options)
      .toArray()
      .catch((error: unknown) => void noneUntilIndexed(error));
    if (!counts) return undefined;
    const outcome = { delivered: 0, pending: 0, failed: 0 };
    for (const { _id: status, count } of counts) outcome[PUBLIC_STATUS[status]] += count;
    return outcome;
  }
}
