import { hash } from 'node:crypto';
import type { Collection, Db, Document } from 'mongodb';
import { idFloor, timeOf } from '../../rules/ids.js';
import { after, DAY } from '../../rules/time.js';
import type { Orgs } from '../access/orgs.js';
import { DATA_BYTES, type EventRow } from '../events/event-row.js';
import { INSTALLATION } from '../meta.js';
import { transact } from '../mongo/connection.js';
import { PRIMARY_KEY, type PageQuery, type TimeRange, type Transaction } from '../mongo/queries.js';

export interface UsageDay {
  /** Sorts by day. */
  _id: string;
  orgId: string;
  day: string;
  events: number;
  deliveries: number;
  bytes: number;
}

/** The usage of some events, with the id of the last. */
type Sum = UsageDay & { lastId: string };

interface EventRange {
  orgId?: string;
  _id: { $gt: string; $gte?: string; $lte?: string };
}

export interface UsageQuery extends PageQuery, TimeRange {
  /** Absent: every org. */
  orgId?: string;
}

const KEPT_MS = 400 * DAY;

const EVENT_ID_LENGTH = 30;
const EVENTS_PER_STEP = 20_000;
/** Bounds a transaction, since each row is a write of its own. */
const ROWS_PER_STEP = 1000;

const dayOf = (time: Date) => time.toISOString().slice(0, 10);
const idFloorOf = (day: string) => day.replaceAll('-', '');

/** Short and plain whatever the org's id, since it serves as a page's position. */
const idOf = (day: string, orgId: string) => `${idFloorOf(day)}_${hash('sha256', orgId).slice(0, 32)}`;

/**
 * Usage is counted from the stored events, so no crash or repeated emit can skew it. The rows hold the events up to a
 * position, and move together with it. A read adds the events beyond.
 */
export class Usage {
  private readonly rows: Collection<UsageDay & { expiresAt: Date }>;
  private readonly events: Collection<EventRow>;
  private readonly positions: Collection<{ _id: 'usage'; countedUpTo: string; revision?: number }>;

  constructor(
    private readonly db: Db,
    private readonly orgs: Orgs,
  ) {
    this.rows = db.collection('usage');
    this.events = db.collection('events');
    this.positions = db.collection(INSTALLATION);
  }

  /** Counts the next events that were stored before a time. True if there may be more. */
  countSome(until: Date): Promise<boolean> {
    return transact(this.db.client, async (session) => {
      const end = idFloor('evt', until).padEnd(EVENT_ID_LENGTH, '0');
      const range = { _id: { $gt: await this.position(session), $lte: end } };
      let limit = EVENTS_PER_STEP;
      let sums = await this.sum(range, session, limit);
      if (sums.length > ROWS_PER_STEP) sums = await this.sum(range, session, (limit = ROWS_PER_STEP));
      if (sums.length === 0) return false;
      const hasMore = sums.reduce((count, { events }) => count + events, 0) === limit;
      // At rest the position names no event, since a deleted org must leave no trace.
      const countedUpTo = hasMore
        ? sums
            .map(({ lastId }) => lastId)
            .sort()
            .at(-1)
        : end;
      await this.positions.updateOne({ _id: 'usage' }, { $set: { countedUpTo } }, { session });
      await this.addSums(sums, session);
      return hasMore;
    });
  }

  /** Runs `remove`, which deletes the events with ids from `first` to `last`, and counts any that have not been. */
  async keepThrough(
    { orgId, first, last }: { orgId?: string; first: string; last: string },
    remove: (session?: Transaction) => Promise<unknown>,
  ): Promise<void> {
    if (last <= (await this.position())) {
      await remove();
      return;
    }
    await transact(this.db.client, async (session) => {
      await this.positions.updateOne({ _id: 'usage' }, { $inc: { revision: 1 } }, { session });
      const range = { orgId, _id: { $gt: await this.position(session), $gte: first, $lte: last } };
      await this.addSums(await this.sum(range, session), session);
      await remove(session);
    });
  }

  /** For deliveries that are made after their events were stored. They count for the day of their making. */
  addDeliveries(orgIds: string[], now: Date, session: Transaction): Promise<void> {
    const day = dayOf(now);
    const counts = new Map<string, number>();
    for (const orgId of orgIds) counts.set(orgId, (counts.get(orgId) ?? 0) + 1);
    return this.add(
      [...counts].map(([orgId, deliveries]) => ({
        _id: idOf(day, orgId),
        orgId,
        day,
        events: 0,
        deliveries,
        bytes: 0,
      })),
      session,
    );
  }

  /** Newest day first. */
  list({ orgId, since = new Date(0), until, before, limit }: UsageQuery): Promise<UsageDay[]> {
    const ends = [before, until && `${idFloorOf(dayOf(after(until, -1)))}~`].filter(
      (end) => end !== undefined,
    );
    const [$gte, $lt = '~'] = [idFloorOf(dayOf(since)), ends.sort()[0]];
    return transact(this.db.client, async (session) => {
      const position = await this.position(session);
      const stored = await this.rows
        .find({ orgId, _id: { $gte, $lt } }, { sort: { _id: -1 }, limit, session })
        .hint(orgId === undefined ? PRIMARY_KEY : 'byOrg')
        .toArray();
      const reachesUncounted = position === '' || idFloorOf(dayOf(timeOf(position))) < $lt;
      const uncounted = reachesUncounted
        ? await this.ofKeptOrgs(await this.sum({ orgId, _id: { $gt: position } }, session))
        : [];
      const days = new Map<string, UsageDay>(stored.map((row) => [row._id, row]));
      for (const sum of uncounted.filter(({ _id }) => _id >= $gte && _id < $lt)) {
        const { events = 0, deliveries = 0, bytes = 0 } = days.get(sum._id) ?? {};
        const totals = {
          events: events + sum.events,
          deliveries: deliveries + sum.deliveries,
          bytes: bytes + sum.bytes,
        };
        days.set(sum._id, { ...sum, ...totals });
      }
      return [...days.values()].sort((a, b) => (a._id < b._id ? 1 : -1)).slice(0, limit);
    });
  }

  private async position(session?: Transaction): Promise<string> {
    return (await this.positions.findOne({ _id: 'usage' }, { session }))?.countedUpTo ?? '';
  }

  private sum(range: EventRange, session: Transaction, limit?: number): Promise<Sum[]> {
    const day = { $dateToString: { date: '$createdAt', format: '%Y-%m-%d' } };
    const pipeline: Document[] = [
      { $match: range },
      ...(limit ? [{ $sort: { _id: 1 } }, { $limit: limit }] : []),
      {
        $group: {
          _id: { day, orgId: '$orgId' },
          events: { $sum: 1 },
          deliveries: { $sum: '$deliveryCount' },
          bytes: { $sum: DATA_BYTES },
          lastId: { $max: '$_id' },
        },
      },
      { $set: { day: '$_id.day', orgId: '$_id.orgId' } },
    ];
    const hint = range.orgId === undefined ? PRIMARY_KEY : 'byOrg';
    return this.events
      .aggregate<Sum>(pipeline, { hint, session, batchSize: EVENTS_PER_STEP })
      .map((sum) => ({ ...sum, _id: idOf(sum.day, sum.orgId) }))
      .toArray();
  }

  /** A purged org's events stay for a while, and must leave no usage behind. */
  private async ofKeptOrgs(sums: Sum[]): Promise<Sum[]> {
    const kept = new Set(await this.orgs.withRecords(sums.map(({ orgId }) => orgId)));
    return sums.filter(({ orgId }) => kept.has(orgId));
  }

  private async addSums(sums: Sum[], session: Transaction): Promise<void> {
    await this.add(await this.ofKeptOrgs(sums), session);
  }

  private async add(days: UsageDay[], session: Transaction): Promise<void> {
    if (days.length === 0) return;
    const writes = days.map(({ _id, orgId, day, events, deliveries, bytes }) => ({
      updateOne: {
        filter: { _id },
        update: {
          $setOnInsert: { orgId, day, expiresAt: after(new Date(day), DAY + KEPT_MS) },
          $inc: { events, deliveries, bytes },
        },
        upsert: true,
      },
    }));
    await this.rows.bulkWrite(writes, { session });
  }
}
