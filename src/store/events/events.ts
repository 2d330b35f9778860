import type { Collection, Db } from 'mongodb';
import { groupBy } from '../../support/group-by.js';
import type { SizedEvent } from '../deliveries/delivery-row.js';
import type { Parcel } from '../deliveries/parcels.js';
import { insertUnlessDuplicate } from '../mongo/insert-unless-duplicate.js';
import { byIds, existingIds, PRIMARY_KEY, type Transaction } from '../mongo/queries.js';
import type { EventCipher } from './event-cipher.js';
import {
  requireReadable,
  SIZE,
  type EventRef,
  type EventRow,
  type EventSummary,
  type StoredEvent,
} from './event-row.js';

export { headOf, type EventRef, type EventSummary, type StoredEvent } from './event-row.js';

const MOST_PER_READ = 10_000;
const WITHOUT_BODY = [{ $set: SIZE }, { $unset: ['body', 'sealed'] }];

export class Events {
  private readonly rows: Collection<EventRow>;

  constructor(
    db: Db,
    private readonly cipher: EventCipher,
  ) {
    this.rows = db.collection('events');
  }

  async insert(events: StoredEvent[], session: Transaction): Promise<void> {
    await this.rows.insertMany(await this.asRows(events), { session });
  }

  /** Stores each event whose idempotency key is free. Returns the others. */
  async insertUnlessKeyTaken(events: StoredEvent[]): Promise<StoredEvent[]> {
    const refused = await insertUnlessDuplicate(this.rows, await this.asRows(events));
    const ids = new Set(refused.map(({ _id }) => _id));
    return events.filter(({ _id }) => ids.has(_id));
  }

  /** Throws if the event is unreadable. */
  async get(orgId: string, id: string): Promise<StoredEvent | null> {
    const row = await this.rows.findOne({ _id: id, orgId });
    return row && requireReadable((await this.cipher.openerFor([row]))(row));
  }

  /** With the size of its body in place of the body. */
  async summary(
    orgId: string,
    id: string,
    session?: Transaction,
  ): Promise<(EventSummary & SizedEvent) | undefined> {
    const pipeline = [{ $match: { _id: id, orgId } }, ...WITHOUT_BODY];
    return (await this.rows.aggregate<EventSummary & SizedEvent>(pipeline, { session }).toArray())[0];
  }

  /** Some may be unreadable. */
  async withIds(refs: EventRef[]): Promise<StoredEvent[]> {
    if (refs.length === 0) return [];
    const rows = await this.rows
      .find(byIds(refs), { batchSize: refs.length + 1, hint: PRIMARY_KEY })
      .toArray();
    return this.cipher.open(rows);
  }

  /** Some may be unreadable. */
  async inParcels(parcels: Parcel[]): Promise<StoredEvent[]> {
    if (parcels.length === 0) return [];
    const orgIds = parcels.every((parcel) => parcel.orgIds) && parcels.flatMap(({ orgIds = [] }) => orgIds);
    const filter = {
      $or: parcels.map(({ id, lastEventId }) => ({ _id: { $gte: id, $lte: lastEventId } })),
      'route.parcelId': { $in: parcels.map(({ id }) => id) },
      ...(orgIds && { orgId: { $in: orgIds } }),
    };
    const rows = await this.rows.find(filter, { batchSize: MOST_PER_READ, hint: PRIMARY_KEY }).toArray();
    return this.cipher.open(rows);
  }

  /** Keeps only one of the server's batches in memory, however large the events are. Some may be unreadable. */
  async *each(refs: EventRef[]): AsyncIterable<StoredEvent> {
    for await (const row of this.rows.find(byIds(refs), { hint: PRIMARY_KEY }))
      yield* await this.cipher.open([row]);
  }

  async withIdempotencyKeys(
    wanted: { orgId: string; idempotencyKey?: string }[],
    session?: Transaction,
  ): Promise<(EventSummary & SizedEvent)[]> {
    const keyed = wanted.filter(({ idempotencyKey }) => idempotencyKey !== undefined);
    if (keyed.length === 0) return [];
    const $or = [...groupBy(keyed, ({ orgId }) => orgId)].map(([orgId, ofOrg]) => ({
      orgId,
      idempotencyKey: { $in: ofOrg.map(({ idempotencyKey }) => idempotencyKey), $exists: true },
    }));
    const pipeline = [{ $match: { $or } }, ...WITHOUT_BODY];
    const options = { batchSize: keyed.length + 1, hint: 'idempotency', session };
    return this.rows.aggregate<EventSummary & SizedEvent>(pipeline, options).toArray();
  }

  /** The ids of those that are stored. */
  async existing(refs: EventRef[]): Promise<Set<string>> {
    return existingIds(this.rows, refs);
  }

  /** The ids of those that are stored and not cancelled. */
  sendable(refs: EventRef[]): Promise<Set<string>> {
    return existingIds(this.rows, refs, { cancelledAt: { $exists: false } });
  }

  /** The ids of those that have the tag. */
  tagged(refs: EventRef[], tag: string): Promise<Set<string>> {
    return existingIds(this.rows, refs, { tags: tag });
  }

  private async asRows(events: StoredEvent[]): Promise<EventRow[]> {
    const sealed = await this.cipher.sealedFields(events);
    return events.map((event, index) => ({ ...event, ...sealed[index] }));
  }
}
