import type { Collection, Db } from 'mongodb';
import { groupBy } from '../../support/group-by.js';
import {
  endedByCancel,
  PUBLIC_STATUS,
  WITHOUT_KEY,
  type Attempt,
  type Delivery,
  type Lane,
  type SizedEvent,
} from '../deliveries/delivery-row.js';
import { impliedBy, type ImpliedDeliveries } from '../deliveries/implied-deliveries.js';
import { byEvents, byIds, PRIMARY_KEY, setOrUnset, type Transaction } from '../mongo/queries.js';
import { DATA_BYTES, type EventRow } from './event-row.js';

type Standing = Pick<Delivery, '_id' | 'orgId' | 'endpointId' | 'status' | 'open'>;

export interface Cancelled {
  /** How many events it changed. */
  count: number;
  /** The lanes in which waiting deliveries have ended. At an ordered endpoint the next delivery may now be due. */
  lanes: Lane[];
}

const absent = { $exists: false };
const TRANSFORM_ERRORS: (keyof Attempt)[] = ['transformError', 'sealedTransformError'];

/** Cancels and erases events together with their deliveries, whether or not those have rows yet. */
export class Cancellations {
  private readonly events: Collection<EventRow>;
  private readonly deliveries: Collection<Delivery>;

  constructor(
    db: Db,
    private readonly implied: ImpliedDeliveries,
  ) {
    this.events = db.collection('events');
    this.deliveries = db.collection('deliveries');
  }

  async cancel(events: SizedEvent[], now: Date, session: Transaction): Promise<Cancelled> {
    const { modifiedCount } = await this.events.updateMany(
      { ...byIds(events), cancelledAt: absent },
      { $set: { cancelledAt: now } },
      { hint: PRIMARY_KEY, session },
    );
    return { count: modifiedCount, lanes: await this.endDeliveries(events, now, session) };
  }

  /** The idempotency key stays, so that a repeated emit does not bring the data back. */
  async erase(events: SizedEvent[], now: Date, session: Transaction): Promise<Cancelled> {
    const { modifiedCount } = await this.events.updateMany(
      { ...byIds(events), erasedAt: absent },
      [
        { $set: { cancelledAt: { $min: ['$cancelledAt', now] }, erasedAt: now, erasedBytes: DATA_BYTES } },
        { $set: { body: Buffer.alloc(0) } },
        { $unset: ['tags', 'channels', 'orderingKey', 'fingerprint', 'digest', 'sealed', 'bytes'] },
      ],
      { hint: PRIMARY_KEY, session },
    );
    await this.deliveries.updateMany(
      {
        ...byEvents(events),
        $or: TRANSFORM_ERRORS.map((name) => ({ [`attempts.${name}`]: { $exists: true } })),
      },
      { $unset: Object.fromEntries(TRANSFORM_ERRORS.map((name) => [`attempts.$[].${name}`, true] as const)) },
      { hint: PRIMARY_KEY, session },
    );
    const lanes = await this.endDeliveries(events, now, session);
    // An open attempt keeps its key until its result, since the key's next delivery must wait for that.
    const keyed = events.filter(({ orderingKey }) => orderingKey !== undefined);
    if (keyed.length > 0)
      await this.deliveries.updateMany({ ...byEvents(keyed), open: absent }, setOrUnset(WITHOUT_KEY), {
        hint: PRIMARY_KEY,
        session,
      });
    return { count: modifiedCount, lanes };
  }

  private async endDeliveries(events: SizedEvent[], now: Date, session: Transaction): Promise<Lane[]> {
    const options = { hint: PRIMARY_KEY, session };
    const rows = await this.deliveries
      .find(byEvents(events), { ...options, batchSize: 10_000 })
      .project<Standing>({ orgId: 1, endpointId: 1, status: 1, open: 1 })
      .toArray();
    const stored = new Set(rows.map(({ _id }) => _id));
    const rowless = events.flatMap(impliedBy).filter(({ _id }) => !stored.has(_id));
    const implied = (await this.implied.asRows(rowless)).map((row): Delivery => ({
      ...row,
      ...(row.open ? { open: { ...row.open, cancelled: true } } : endedByCancel(now)),
    }));
    if (implied.length > 0) await this.deliveries.insertMany(implied, { session });

    const alike = groupBy(rows, ({ open, status }): string =>
      open ? 'open' : PUBLIC_STATUS[status] === 'pending' ? 'pending' : status,
    );
    const changes = {
      open: { 'open.cancelled': true },
      pending: endedByCancel(now),
      failed: { status: 'cancelled' },
      skipped: { status: 'cancelled' },
    } as const;
    for (const [standing, change] of Object.entries(changes)) {
      const chosen = alike.get(standing);
      if (chosen) await this.deliveries.updateMany(byIds(chosen), setOrUnset(change), options);
    }
    return alike.get('pending') ?? [];
  }
}
