// Hookline's own documents, written without its server.
import { buildEnvelope } from '../../../src/rules/envelope.js';
import { createIdMaker } from '../../../src/rules/ids.js';
import { newDelivery, type Delivery, type Opening } from '../../../src/store/delivery-row.js';
import type { StoredEvent } from '../../../src/store/events.js';
import { Keyring } from '../../../src/store/keyring.js';
import { openStore, type Store } from '../../../src/store/store.js';
import { ENCRYPTION_KEY } from '../../support/environment.js';
import type { BenchEvent, Target } from '../load/events.js';
import { generate, newStream } from '../load/generate.js';

export const newId = createIdMaker();

export const openBenchStore = (uri: string) =>
  openStore(uri, new Keyring(Buffer.from(ENCRYPTION_KEY, 'base64')));

export interface Rows {
  event: StoredEvent;
  delivery: Delivery;
}

export function newEnvelope(type: string, dataJson: string, timestamp = new Date()) {
  const id = newId('evt', timestamp);
  return { id, body: buildEnvelope({ id, type, timestamp }, dataJson) };
}

export function newRows({ target, dataJson }: BenchEvent, now: Date, open?: Opening): Rows {
  const { orgId, endpointId, type } = target;
  const { id: _id, body } = newEnvelope(type, dataJson, now);
  return {
    event: { _id, orgId, type, timestamp: now, body, deliveryCount: 1, createdAt: now },
    delivery: newDelivery({ _id, orgId, type, bytes: body.length }, endpointId, { now, open }),
  };
}

export function insertRows(store: Store, rows: Rows[]): Promise<void> {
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

/** Stores events with one delivery each, due now or already made. Returns their stream. */
export async function seed(store: Store, targets: Target[], count: number, state: 'waiting' | 'delivered') {
  const stream = newStream();
  await generate({ stream, targets, count, batchSize: 1000, callers: 2 }, (events) => {
    const rows = events.map((event) => newRows(event, new Date()));
    return insertRows(store, state === 'delivered' ? rows.map(asDelivered) : rows);
  });
  return stream;
}
