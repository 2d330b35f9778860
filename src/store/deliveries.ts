import type { Collection, Db, Filter } from 'mongodb';
import type { DeliveryStatus } from '../rules/delivery-state.js';
import { deliveryId } from '../rules/ids.js';
import { SUMMARY, type Delivery, type DeliverySummary, type Lane } from './delivery-row.js';
import {
  byIds,
  idBounds,
  PRIMARY_KEY,
  typeMatching,
  type PageQuery,
  type TimeRange,
  type Transaction,
} from './queries.js';
import { refuseSlowSearch, SEARCH_LIMIT_MS } from './searches.js';

export interface DeliveryQuery extends PageQuery, TimeRange {
  status?: DeliveryStatus;
  eventId?: string;
  /** A type, or a pattern such as `invoice.*`. */
  eventType?: string;
  statusCode?: number;
}

type Ref = Pick<Delivery, '_id' | 'orgId'>;

// Naming every status lets the index merge three sorted runs instead of sorting.
const anyStatus = { $in: ['pending', 'delivered', 'failed'] } as const;

/** The record of deliveries. Their progress from attempt to attempt is in `DeliveryQueue`. */
export class Deliveries {
  private readonly rows: Collection<Delivery>;

  constructor(db: Db) {
    this.rows = db.collection('deliveries');
  }

  async insert(deliveries: Delivery[], session: Transaction): Promise<void> {
    if (deliveries.length > 0) await this.rows.insertMany(deliveries, { session });
  }

  get(orgId: string, id: string): Promise<Delivery | null> {
    return this.rows.findOne({ _id: id, orgId });
  }

  ofEvents(lane: Lane, eventIds: string[], session?: Transaction): Promise<DeliverySummary[]> {
    const ids = eventIds.map((eventId) => deliveryId(eventId, lane.endpointId));
    return this.summaries({ ...lane, _id: { $in: ids } }, session)
      .hint(PRIMARY_KEY)
      .batchSize(ids.length + 1)
      .toArray();
  }

  list(lane: Lane, query: DeliveryQuery): Promise<DeliverySummary[]> {
    const { status, eventId, eventType, statusCode, limit } = query;
    const _id = { ...idBounds('dlv', query), $eq: eventId && deliveryId(eventId, lane.endpointId) };
    return this.summaries({
      ...lane,
      status: status ?? anyStatus,
      _id,
      eventId,
      eventType: typeMatching(eventType),
      lastStatusCode: statusCode,
    })
      .hint('byEndpoint')
      .sort({ _id: -1 })
      .maxTimeMS(SEARCH_LIMIT_MS)
      .limit(limit)
      .toArray()
      .catch(refuseSlowSearch);
  }

  /** Oldest first. */
  failed(
    lane: Lane,
    range: TimeRange,
    afterId: string | undefined,
    limit: number,
  ): Promise<DeliverySummary[]> {
    return this.summaries({ ...lane, status: 'failed', _id: { ...idBounds('dlv', range), $gt: afterId } })
      .hint('byEndpoint')
      .sort({ _id: 1 })
      .limit(limit)
      .batchSize(limit)
      .toArray();
  }

  countFailed(lane: Lane, range: TimeRange, limit: number): Promise<number> {
    const filter = { ...lane, status: 'failed', _id: idBounds('dlv', range) } as const;
    return this.rows.countDocuments(filter, { hint: 'byEndpoint', limit });
  }

  countPending(lane: Lane, limit: number): Promise<number> {
    return this.rows.countDocuments({ ...lane, status: 'pending' }, { hint: 'byEndpoint', limit });
  }

  /** Gives those that still have one of the statuses a fresh series, due now. Returns how many. */
  async restart(refs: Ref[], statuses: DeliveryStatus[], now: Date, session?: Transaction): Promise<number> {
    if (refs.length === 0) return 0;
    const result = await this.rows.updateMany(
      { ...byIds(refs), status: { $in: statuses } },
      {
        $set: { status: 'pending', attemptCount: 0, nextAttemptAt: now },
        $inc: { series: 1 },
        $unset: { endedAt: true, lastStatusCode: true, lastError: true, unannounced: true },
      },
      { hint: PRIMARY_KEY, session },
    );
    return result.modifiedCount;
  }

  unannounced(limit: number): Promise<DeliverySummary[]> {
    return this.summaries({ unannounced: true }).hint('unannounced').limit(limit).batchSize(limit).toArray();
  }

  async markAnnounced(deliveries: DeliverySummary[]): Promise<void> {
    if (deliveries.length === 0) return;
    const writes = deliveries.map(({ _id, orgId, series }) => ({
      updateOne: { filter: { _id, orgId, series }, update: { $unset: { unannounced: true } } as const },
    }));
    await this.rows.bulkWrite(writes, { ordered: false });
  }

  /** Removes some deliveries whose events were stored, and which themselves ended, before the given times. */
  async removeEnded(storedBefore: Date, endedBy: Date, limit: number): Promise<number> {
    const filter = { _id: idBounds('dlv', { until: storedBefore }), endedAt: { $lte: endedBy } };
    const refs = await this.rows
      .find(filter, { hint: PRIMARY_KEY, limit, batchSize: limit })
      .project<Ref>({ orgId: 1 })
      .toArray();
    if (refs.length > 0) await this.rows.deleteMany({ $and: [byIds(refs), filter] }, { hint: PRIMARY_KEY });
    return refs.length;
  }

  private summaries(filter: Filter<Delivery>, session?: Transaction) {
    return this.rows.find(filter, { session }).project<DeliverySummary>(SUMMARY);
  }
}
