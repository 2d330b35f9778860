// Hookline's own documents, written without its server.
import type { Db } from 'mongodb';
import { buildEnvelope } from '../../src/rules/delivery/envelope.js';
import { PARKING_MS } from '../../src/rules/delivery/parking.js';
import { createIdMaker } from '../../src/rules/ids.js';
import { after, before, DAY } from '../../src/rules/time.js';
import { newDelivery, type Delivery } from '../../src/store/deliveries/delivery-row.js';
import type { StoredEvent } from '../../src/store/events/events.js';
import type { Store } from '../../src/store/store.js';
import type { BenchEvent, Target } from '../load/events.js';
import { generate, newStream } from '../load/generate.js';

export const newId = createIdMaker();

interface Rows {
  event: StoredEvent;
  delivery: Delivery;
}

export function newEnvelope(type: string, dataJson: string, timestamp = new Date(), makeId = newId) {
  const id = makeId('evt', timestamp);
  return { id, body: buildEnvelope({ id, type, timestamp }, dataJson) };
}

function newRows({ target, dataJson, orderingKey }: BenchEvent, now: Date, makeId: typeof newId): Rows {
  const { orgId, endpointId, type } = target;
  const { id: _id, body } = newEnvelope(type, dataJson, now, makeId);
  return {
    event: { _id, orgId, type, timestamp: now, body, orderingKey, deliveryCount: 1, createdAt: now },
    delivery: newDelivery({ _id, orgId, type, orderingKey, bytes: body.length }, endpointId, now),
  };
}

function insertRows(store: Store, rows: Rows[]): Promise<void> {
  const events = rows.map(({ event }) => event);
  const deliveries = rows.map(({ delivery }) => delivery);
  return store.transaction(async (session) => {
    await store.events.insert(events, session);
    await store.deliveries.insert(deliveries, session);
  });
}

function asDelivered({ event, delivery }: Rows): Rows {
  const { orgId, createdAt } = delivery;
  const attempts = [{ series: 1, number: 1, startedAt: createdAt, durationMs: 5, statusCode: 204 }];
  const result = {
    attempts,
    attemptCount: 1,
    lastStatusCode: 204,
    lastReport: `${orgId} 1 1`,
    endedAt: createdAt,
  };
  return { event, delivery: { ...delivery, ...result, status: 'delivered', nextAttemptAt: undefined } };
}

function asRetrying({ event, delivery }: Rows): Rows {
  const { createdAt } = delivery;
  const attempts = [{ series: 1, number: 1, startedAt: createdAt, durationMs: 5, statusCode: 503 }];
  return {
    event,
    delivery: { ...delivery, attempts, attemptCount: 1, nextAttemptAt: after(createdAt, DAY) },
  };
}

function asFailed(rows: Rows): Rows {
  const { event, delivery } = asRetrying(rows);
  return {
    event,
    delivery: { ...delivery, status: 'failed', nextAttemptAt: undefined, endedAt: delivery.createdAt },
  };
}

function asScheduled({ event, delivery: { endpointId, bytes, createdAt } }: Rows): Rows {
  const later = { ...event, deliverAt: after(createdAt, DAY) };
  return { event: later, delivery: newDelivery({ ...later, bytes }, endpointId, createdAt) };
}

function asParked({ event, delivery }: Rows): Rows {
  return { event, delivery: { ...delivery, nextAttemptAt: after(delivery.createdAt, PARKING_MS) } };
}

const states = {
  waiting: (rows: Rows) => rows,
  retrying: asRetrying,
  parked: asParked,
  failed: asFailed,
  scheduled: asScheduled,
  delivered: asDelivered,
};

/** Stores events with one delivery each: due now, with a retry a day away, scheduled for then, parked, failed, or made. Returns their stream. */
export async function seed(
  store: Store,
  targets: Target[],
  count: number,
  state: keyof typeof states,
  ageMs = 0,
) {
  const stream = newStream();
  // The shared maker's ids never go back in time.
  const makeId = ageMs > 0 ? createIdMaker() : newId;
  await generate({ stream, targets, count, batchSize: 1000, callers: 2 }, (events) => {
    const rows = events.map((event) => newRows(event, before(new Date(), ageMs), makeId));
    return insertRows(store, rows.map(states[state]));
  });
  return stream;
}

/** Stores delivered events with their data in the clear, as versions before 0.3.0 did. */
export async function seedUnencrypted(db: Db, targets: Target[], count: number, createdAt: Date) {
  const makeId = createIdMaker();
  await generate({ stream: newStream(), targets, count, batchSize: 1000, callers: 2 }, async (events) => {
    const rows = events.map((event) => asDelivered(newRows(event, createdAt, makeId)));
    await db.collection<StoredEvent>('events').insertMany(rows.map(({ event }) => event));
    await db.collection<Delivery>('deliveries').insertMany(rows.map(({ delivery }) => delivery));
  });
}
