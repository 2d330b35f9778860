import type { Uses } from '../context.js';
import { unparked } from '../rules/delivery/parking.js';
import { notFound, Refusal } from '../rules/errors.js';
import { PUBLIC_STATUS, type Delivery } from '../store/deliveries/delivery-row.js';
import type { Transaction } from '../store/mongo/queries.js';
import { record } from './audit.js';
import type { Change } from './change.js';
import { findActiveEndpoint } from './endpoints.js';

interface DeliveryInOrg {
  orgId: string;
  id: string;
}

export const eventCancelled = () =>
  new Refusal('event_cancelled', 'The event was cancelled, and is never sent again');

export async function findDelivery(
  { store }: Uses<'store'>,
  { orgId, id }: DeliveryInOrg,
  session?: Transaction,
): Promise<Delivery> {
  const delivery = await store.deliveries.get(orgId, id, session);
  if (!delivery) throw notFound('delivery');
  return delivery;
}

/** A delivery whose attempt is due or under way already is left as it is. */
export async function retryDelivery(
  context: Uses<'store' | 'clock' | 'waker' | 'newId'>,
  { orgId, id }: DeliveryInOrg,
  change: Change,
): Promise<Delivery> {
  const { store, clock, waker } = context;
  const delivery = await findDelivery(context, { orgId, id }, change.session);
  if (delivery.status === 'cancelled' || delivery.open?.cancelled) throw eventCancelled();
  if (delivery.deliverAt)
    throw new Refusal('wrong_state', `The event is not sent before ${delivery.deliverAt.toISOString()}`);
  if (delivery.endedAt)
    throw new Refusal(
      'wrong_state',
      `The delivery has ended (${PUBLIC_STATUS[delivery.status]}); replay it to send it again`,
    );
  await findActiveEndpoint(context, delivery, change.session);

  const now = clock.now();
  const isHurried = (await store.resends.hurry([delivery], now, change.session)) > 0;
  const before = { nextAttemptAt: unparked(delivery).nextAttemptAt };
  const after = isHurried ? { nextAttemptAt: now } : before;
  await record(context, change, { action: 'delivery.retry', orgId, resourceId: id, before, after });
  change.afterCommit(() => waker.wakeLane(delivery));
  return { ...delivery, ...after };
}

export async function skipDelivery(
  context: Uses<'store' | 'clock' | 'waker' | 'newId'>,
  { orgId, id }: DeliveryInOrg,
  change: Change,
): Promise<Delivery> {
  const { store, clock, waker } = context;
  const delivery = await findDelivery(context, { orgId, id }, change.session);
  if (delivery.endedAt)
    throw new Refusal('wrong_state', `The delivery has ended (${PUBLIC_STATUS[delivery.status]})`);
  const skipped = await store.queue.skip(delivery, clock.now(), change.session);
  if (!skipped)
    throw new Refusal('wrong_state', 'An attempt is under way; skip the delivery once that has failed');
  const statuses = { before: { status: 'pending' }, after: { status: 'failed' } };
  await record(context, change, { action: 'delivery.skip', orgId, resourceId: id, ...statuses });
  change.afterCommit(() => waker.wakeLane(delivery));
  return skipped;
}
