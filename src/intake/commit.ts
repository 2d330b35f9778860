import { buildEnvelope } from '../rules/envelope.js';
import { timeOf } from '../rules/ids.js';
import { after } from '../rules/time.js';
import { newDelivery, type Opening } from '../store/delivery-row.js';
import type { Endpoint } from '../store/endpoints.js';
import type { StoredEvent } from '../store/events.js';
import type { Transaction } from '../store/queries.js';
import type { Context } from '../context.js';
import type { Dispatcher } from '../delivery/dispatcher.js';
import type { Slot } from '../delivery/slots.js';
import { fingerprintOf, type Emit, type Settled } from './emit.js';
import type { Routed } from './route.js';

interface Planned {
  emit: Emit;
  /** A target with a slot has its first attempt begun in the same transaction. */
  targets: { endpoint: Endpoint; slot: Slot | undefined }[];
}

const STALE_AFTER_MS = 500;

function newEvent({ newId }: Context, { emit, targets }: Planned, now: Date, idTime: Date): StoredEvent {
  const { orgId, type, idempotencyKey, timestamp = now } = emit;
  const _id = newId('evt', idTime);
  return {
    _id,
    orgId,
    type,
    timestamp,
    body: buildEnvelope({ id: _id, type, timestamp }, emit.dataJson),
    deliveryCount: targets.length,
    idempotencyKey,
    fingerprint: idempotencyKey && fingerprintOf(emit),
    createdAt: timeOf(_id),
  };
}

async function write(context: Context, plans: Planned[], open: Opening | undefined, session: Transaction) {
  const { store, clock } = context;
  const ordered = [
    ...new Set(
      plans.flatMap(({ targets }) => targets.flatMap(({ endpoint }) => (endpoint.ordered ? endpoint : []))),
    ),
  ];
  const mark = await store.orderMarks.newest(ordered, session);
  const now = clock.now();
  const idTime = mark !== undefined && timeOf(mark) >= now ? after(timeOf(mark), 1) : now;

  const written = plans.map((plan) => {
    const event = newEvent(context, plan, now, idTime);
    const { _id, orgId, type } = event;
    const subject = { _id, orgId, type, bytes: event.body.length };
    const { traceparent } = plan.emit;
    const targets = plan.targets.map(({ endpoint, slot }) => ({
      endpoint,
      slot,
      delivery: newDelivery(subject, endpoint._id, { now, open: slot && open, traceparent }),
    }));
    return { emit: plan.emit, event, targets };
  });
  const events = written.map(({ event }) => event);
  await store.orderMarks.advance(ordered, events.at(-1)?._id ?? '', session);
  await store.events.insert(events, session);
  await store.deliveries.insert(
    written.flatMap(({ targets }) => targets.map(({ delivery }) => delivery)),
    session,
  );
  return written;
}

/** After a slow transaction, the endpoints as they are now. A deleted one counts as disabled. */
async function reread(
  { store }: Context,
  plans: Planned[],
): Promise<((endpoint: Endpoint) => Endpoint) | undefined> {
  const ids = plans.flatMap(({ targets }) =>
    targets.flatMap(({ endpoint, slot }) => (slot ? endpoint._id : [])),
  );
  // The attempts are begun, so if the read fails they go ahead on what was known.
  const found =
    ids.length === 0 ? undefined : await store.endpoints.withIds([...new Set(ids)]).catch(() => undefined);
  const byId = found && new Map(found.map((endpoint) => [endpoint._id, endpoint]));
  return byId && ((endpoint) => byId.get(endpoint._id) ?? { ...endpoint, disabledReason: 'manual' });
}

/** Stores events with their deliveries in one transaction, then sends each delivery or wakes its endpoint's job. */
export async function commit(
  context: Context,
  dispatcher: Dispatcher | undefined,
  routed: Routed[],
  settled: Settled,
): Promise<void> {
  if (routed.length === 0) return;
  const open = dispatcher?.openings.next(context.clock.now());
  const plans = routed.map(({ emit, endpoints }) => ({
    emit,
    targets: endpoints.map((endpoint) => ({
      endpoint,
      slot: dispatcher?.takeShortcut(endpoint, emit.dataJson.length),
    })),
  }));

  const start = performance.now();
  let tries = 0;
  const written = await context.store
    .transaction((session) => {
      tries += 1;
      return write(context, plans, open, session);
    })
    .catch((error: unknown) => {
      for (const { targets } of plans) for (const { slot } of targets) slot?.release();
      if (open) dispatcher?.openings.abandon(open);
      throw error;
    });

  const wasHeldUp = tries > 1 || performance.now() - start > STALE_AFTER_MS;
  const current = wasHeldUp ? await reread(context, plans) : undefined;
  const woken = new Set<string>();
  for (const { emit, event, targets } of written) {
    settled.set(emit, { event, duplicate: false });
    for (const { endpoint, slot, delivery } of targets) {
      if (slot) {
        dispatcher?.dispatch({ delivery, endpoint: current?.(endpoint) ?? endpoint, event, slot });
      } else if (!woken.has(endpoint._id)) {
        woken.add(endpoint._id);
        void context.waker.wakeLane(delivery);
      }
    }
  }
}
