import { BSON, type Collection, type Db, type Filter } from 'mongodb';
import sift from 'sift';
import type { DeliveryStatus } from '../../rules/delivery/delivery-state.js';
import { deliveryId } from '../../rules/ids.js';
import { before, MINUTE } from '../../rules/time.js';
import { chunksOf } from '../../support/chunks.js';
import type { Orgs } from '../access/orgs.js';
import type { Process } from '../coordination/processes.js';
import type { OrgKeys } from '../encryption/org-keys.js';
import {
  openTransformError,
  sealTransformError,
  withTransformErrors,
} from '../encryption/transform-errors.js';
import { insertUnlessDuplicate } from '../mongo/insert-unless-duplicate.js';
import {
  byEvents,
  byLanes,
  existingIds,
  idBounds,
  PRIMARY_KEY,
  typeMatching,
  type PageQuery,
  type TimeRange,
  type Transaction,
} from '../mongo/queries.js';
import { lastSearched } from '../mongo/searches.js';
import {
  PUBLIC_STATUS,
  SUMMARY,
  type Delivery,
  type DeliverySummary,
  type Lane,
  type SizedEvent,
  type StoredStatus,
} from './delivery-row.js';
import { impliedBy, type Implied, type ImpliedDeliveries } from './implied-deliveries.js';

export interface DeliveryQuery extends PageQuery, TimeRange {
  status?: DeliveryStatus;
  eventId?: string;
  /** A type, or a pattern such as `invoice.*`. */
  eventType?: string;
  statusCode?: number;
}

type Ref = Pick<Delivery, '_id' | 'orgId'>;

/**
 * The stored statuses that read as this one, or all of them. Naming them all lets the index merge sorted runs instead
 * of sorting.
 */
function storedAs(status: DeliveryStatus | undefined) {
  const all = Object.keys(PUBLIC_STATUS) as StoredStatus[];
  return { $in: all.filter((stored) => PUBLIC_STATUS[stored] === (status ?? PUBLIC_STATUS[stored])) };
}

const ATTEMPTS_IN_LIST = 20;
const ATTEMPTS_IN_ALL = 2000;

// A row that is written later than this first checks that its org still exists. An org's purge, which lasts twice as
// long, removes earlier rows.
const LATE_ROW_MS = MINUTE;
const ROWS_PER_INSERT = 2000;

function filterFor(lane: Lane, query: DeliveryQuery): Filter<Delivery> {
  const { status, eventId, eventType, statusCode } = query;
  return {
    ...lane,
    status: storedAs(status),
    _id: { ...idBounds('dlv', query), $eq: eventId && deliveryId(eventId, lane.endpointId) },
    eventId,
    eventType: typeMatching(eventType),
    lastStatusCode: statusCode,
  };
}

/** Applies a filter in memory. The round trip through BSON drops undefined conditions, as the driver does. */
const matching = (filter: Filter<Delivery>) => sift.default(BSON.deserialize(BSON.serialize(filter)));

/**
 * The record of deliveries. Reads include the implied deliveries, which have no row yet. `DeliveryQueue` moves a
 * delivery from attempt to attempt.
 */
export class Deliveries {
  private readonly rows: Collection<Delivery>;

  constructor(
    db: Db,
    private readonly implied: ImpliedDeliveries,
    private readonly orgs: Orgs,
    private readonly orgKeys: OrgKeys,
  ) {
    this.rows = db.collection('deliveries');
  }

  async insert(deliveries: Delivery[], session: Transaction): Promise<void> {
    if (deliveries.length > 0) await this.rows.insertMany(deliveries, { session });
  }

  /** Gives implied deliveries their rows, unless their org is gone. Returns those that had a row already. */
  async insertImplied(deliveries: Delivery[], now: Date): Promise<Delivery[]> {
    const lateBefore = before(now, LATE_ROW_MS);
    const doubtful = new Set(
      deliveries.filter((each) => each.createdAt < lateBefore).map((each) => each.orgId),
    );
    for (const orgId of await this.orgs.withRecords([...doubtful])) doubtful.delete(orgId);
    const wanted = deliveries.filter(({ orgId }) => !doubtful.has(orgId));
    const found = [];
    for (const chunk of chunksOf(
      await withTransformErrors(sealTransformError, this.orgKeys, wanted),
      ROWS_PER_INSERT,
    ))
      found.push(...(await insertUnlessDuplicate(this.rows, chunk)));
    return found;
  }

  /** Writes whichever rows the deliveries still lack, and returns those. */
  async complete(deliveries: Implied[], now: Date): Promise<Delivery[]> {
    const rows = await this.implied.asRows(await this.implied.withoutRow(deliveries));
    await this.insertImplied(rows, now);
    return rows;
  }

  /** Writes the rows that a dead process still owed. */
  async completeFor(process: Process, now: Date): Promise<void> {
    for await (const deliveries of this.implied.owedBy(process)) await this.complete(deliveries, now);
  }

  async get(orgId: string, id: string, session?: Transaction): Promise<Delivery | undefined> {
    const row = await this.rows.findOne({ _id: id, orgId }, { session });
    return row ? (await this.opened([row]))[0] : this.implied.withId(orgId, id);
  }

  /** The event's deliveries, each with only its latest attempts. */
  async ofEvent(event: SizedEvent & { deliveryCount: number }): Promise<Delivery[]> {
    const latest = Math.min(Math.ceil(ATTEMPTS_IN_ALL / event.deliveryCount), ATTEMPTS_IN_LIST);
    const options = { projection: { attempts: { $slice: -latest } }, hint: PRIMARY_KEY };
    const implied = await this.implied.current(impliedBy(event));
    const rows = await this.opened(await this.rows.find(byEvents([event]), options).toArray());
    return [...new Map([...implied, ...rows].map((delivery) => [delivery._id, delivery])).values()];
  }

  /** The ids of the deliveries that have rows. */
  existing(refs: Ref[], session?: Transaction): Promise<Set<string>> {
    return existingIds(this.rows, refs, {}, session);
  }

  /** The id at which a page stops looking, for a search by type or status code, which the index does not hold. */
  async lastSearched(lane: Lane, query: DeliveryQuery): Promise<string | undefined> {
    const { status, eventId, eventType, statusCode } = query;
    if (eventId !== undefined || (eventType ?? statusCode) === undefined) return undefined;
    return lastSearched(
      this.rows,
      { ...lane, status: storedAs(status), _id: idBounds('dlv', query) },
      'byEndpoint',
    );
  }

  /** Newest first. */
  async list(lane: Lane, query: DeliveryQuery): Promise<DeliverySummary[]> {
    const { status = 'pending', limit } = query;
    const implied = status === 'pending' ? await this.implied.at([lane]) : [];
    const filter = filterFor(lane, query);
    const rows = await this.summaries(filter).hint('byEndpoint').sort({ _id: -1 }).limit(limit).toArray();
    const all = [...implied.filter(matching(filter)), ...rows];
    const latestOfEach = new Map(all.map((delivery) => [delivery._id, delivery]));
    return [...latestOfEach.values()].sort((a, b) => (a._id < b._id ? 1 : -1)).slice(0, limit);
  }

  /** The failed deliveries, oldest first, without those of cancelled events. */
  failed(lane: Lane, range: TimeRange, limit: number): Promise<DeliverySummary[]> {
    return this.summaries({ ...lane, status: { $in: ['failed', 'skipped'] }, _id: idBounds('dlv', range) })
      .hint('byEndpoint')
      .sort({ _id: 1 })
      .limit(limit)
      .batchSize(limit)
      .toArray();
  }

  /** Deliveries that are scheduled for later do not count. */
  async countBacklog(lane: Lane, limit: number): Promise<number> {
    const due = (await this.implied.at([lane])).filter(({ deliverAt }) => !deliverAt);
    const implied = due.slice(0, limit).map(({ _id }) => _id);
    const others: Filter<Delivery> = {
      ...lane,
      status: { $in: ['pending', 'released'] },
      _id: { $nin: implied },
    };
    return Math.min(
      implied.length + (await this.rows.countDocuments(others, { hint: 'byEndpoint', limit })),
      limit,
    );
  }

  /**
   * The deliveries at which another worker has an attempt open. Implied deliveries can be among them only in
   * `newlyLimited` lanes.
   */
  async openByOthers(lanes: Lane[], newlyLimited: Lane[], workerId: string): Promise<DeliverySummary[]> {
    if (lanes.length === 0) return [];
    const all = [
      ...(await this.implied.at(newlyLimited)),
      ...(await this.summaries({ ...byLanes(lanes), open: { $exists: true } })
        .hint('open')
        .toArray()),
    ];
    const ofOthers = all.filter(({ open }) => open && open.workerId !== workerId);
    return [...new Map(ofOthers.map((delivery) => [delivery._id, delivery])).values()];
  }

  /** The deliveries that have no row yet. */
  impliedAt(lane: Lane): Promise<Delivery[]> {
    return this.implied.at([lane]);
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

  private opened(rows: Delivery[]): Promise<Delivery[]> {
    return withTransformErrors(openTransformError, this.orgKeys, rows);
  }

  private summaries(filter: Filter<Delivery>, session?: Transaction) {
    return this.rows.find(filter, { session }).project<DeliverySummary>(SUMMARY);
  }
}
