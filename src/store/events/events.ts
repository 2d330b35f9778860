import { LRUCache } from 'lru-cache';
import type { Collection, Db } from 'mongodb';
import { SECOND } from '../../rules/time.js';
import { groupBy } from '../../support/group-by.js';
import type { SizedEvent } from '../deliveries/delivery-row.js';
import type { Parcel } from '../deliveries/parcels.js';
import type { Opener, OrgKeys } from '../encryption/org-keys.js';
import { insertUnlessDuplicate } from '../mongo/insert-unless-duplicate.js';
import { byIds, existingIds, PRIMARY_KEY, type Transaction } from '../mongo/queries.js';
import { SIZE, type EventRef, type EventRow, type EventSummary, type StoredEvent } from './event-row.js';
import { digestOf, openEvent, requireReadable, sealedFieldsOf } from './sealed-events.js';

export { headOf, type EventRef, type EventSummary, type StoredEvent } from './event-row.js';

const MOST_PER_READ = 10_000;
const WITHOUT_BODY = [{ $set: SIZE }, { $unset: ['body', 'sealed'] }];

export class Events {
  private readonly rows: Collection<EventRow>;
  /** An event's endpoints may take their turns one after another. They share one decryption. */
  private readonly shared = new LRUCache<string, Buffer>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: ({ length }) => length + 256,
    ttl: 10 * SECOND,
  });

  constructor(
    db: Db,
    private readonly orgKeys: OrgKeys,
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
    return row && requireReadable(openEvent(row, await this.orgKeys.openerFor([row])));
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
    const open = await this.orgKeys.openerFor(rows);
    return rows.map((row) => this.openShared(row, open));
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
    const open = await this.orgKeys.openerFor(rows);
    return rows.map((row) => this.openShared(row, open));
  }

  /** Keeps only one of the server's batches in memory, however large the events are. Some may be unreadable. */
  async *each(refs: EventRef[]): AsyncIterable<StoredEvent> {
    const open = await this.orgKeys.openerFor(refs);
    for await (const row of this.rows.find(byIds(refs), { hint: PRIMARY_KEY })) yield openEvent(row, open);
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

  /** Whether the event was stored with this fingerprint. */
  async hasFingerprint(event: EventSummary, fingerprint: string): Promise<boolean> {
    if (!event.digest) return event.fingerprint === fingerprint;
    const keyOf = await this.orgKeys.sealersFor([event]);
    return digestOf(keyOf(event.orgId), event, fingerprint).equals(event.digest);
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
    const keyOf = await this.orgKeys.sealersFor(events);
    return events.map((event) => ({ ...event, ...sealedFieldsOf(event, keyOf(event.orgId)) }));
  }

  private openShared(row: EventRow, open: Opener): StoredEvent {
    if (row.deliveryCount < 2) return openEvent(row, open);
    return openEvent(row, (orgId, box, place) => {
      const data = this.shared.get(row._id) ?? open(orgId, box, place);
      this.shared.set(row._id, data, { noUpdateTTL: true });
      return data;
    });
  }
}
