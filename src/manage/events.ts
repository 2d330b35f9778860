import type { Uses } from '../context.js';
import { notFound } from '../rules/errors.js';
import type { SizedEvent } from '../store/deliveries/delivery-row.js';
import type { Cancelled } from '../store/events/cancellations.js';
import type { EventRef, EventSummary } from '../store/events/events.js';
import type { Transaction } from '../store/mongo/queries.js';
import { record } from './audit.js';
import type { Change } from './change.js';

/** Erasing includes cancelling. */
export type Withdrawal = 'cancel' | 'erase';

export async function withdrawEvents(
  { store, clock }: Uses<'store' | 'clock'>,
  how: Withdrawal,
  events: SizedEvent[],
  session: Transaction,
): Promise<Cancelled> {
  if (how === 'erase') {
    await store.responses.removeOfEvents(events, session);
    // The answer to an earlier cancellation holds the event's tags.
    await store.keptAnswers.dropAbout(
      events.map(({ _id }) => _id),
      session,
    );
  }
  return store.cancellations[how](events, clock.now(), session);
}

export async function withdrawEvent(
  context: Uses<'store' | 'waker' | 'clock' | 'newId'>,
  how: Withdrawal,
  { orgId, _id }: EventRef,
  change: Change,
): Promise<EventSummary> {
  const { store, waker } = context;
  const current = await store.events.summary(orgId, _id, change.session);
  if (!current) throw notFound('event');
  const { lanes } = await withdrawEvents(context, how, [current], change.session);
  const event = (await store.events.summary(orgId, _id, change.session)) as EventSummary;
  const [before, after] = [current, event].map(({ cancelledAt, erasedAt }) => ({ cancelledAt, erasedAt }));
  await record(context, change, { action: `event.${how}`, orgId, resourceId: _id, before, after });
  change.afterCommit(() => Promise.all(lanes.map((lane) => waker.wakeLane(lane))));
  return event;
}
