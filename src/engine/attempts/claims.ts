import type { Uses } from '../../context.js';
import { EVENT_CANCELLED, EVENT_EXPIRED } from '../../rules/delivery/delivery-state.js';
import { after, MINUTE } from '../../rules/time.js';
import type { DeliverySummary, OpenAttempt } from '../../store/deliveries/delivery-row.js';
import type { StoredEvent } from '../../store/events/events.js';
import { groupBy } from '../../support/group-by.js';
import type { Ended } from './admit.js';
import type { ThroughOutages } from './through-outages.js';

export interface Claimed {
  delivery: DeliverySummary;
  event: StoredEvent;
}

/** Makes the deliveries' next attempt numbers durable. Returns those that it claimed, by the ids that it was given. */
export type Claim = (deliveries: DeliverySummary[], open: OpenAttempt) => Promise<Map<string, Claimed>>;

/** A delivery whose event cannot be decrypted is tried again after this long, and spends no attempt. */
const UNREADABLE_WAIT_MS = MINUTE;

/** Ends waiting deliveries with no further attempt. */
export async function endDeliveries(
  { store, clock }: Uses<'store' | 'clock'>,
  ended: Ended[],
): Promise<void> {
  for (const [because, alike] of groupBy(ended, (each) => each.because)) {
    const deliveries = alike.map(({ delivery }) => delivery);
    await store.queue.end(deliveries, because, clock.now());
  }
}

/** Claims each attempt in its delivery's row. An event's insert and a parcel claim first attempts that have no row. */
export function claimInRows(context: Uses<'store' | 'clock'>, throughOutages: ThroughOutages): Claim {
  const { store, clock } = context;
  return async (deliveries, open) => {
    const refs = deliveries.map(({ eventId, orgId }) => ({ _id: eventId, orgId }));
    const events = new Map((await store.events.withIds(refs)).map((event) => [event._id, event]));
    const sendable: DeliverySummary[] = [];
    const ended: Ended[] = [];
    const unreadable: DeliverySummary[] = [];
    for (const delivery of deliveries) {
      const event = events.get(delivery.eventId);
      // A cancellation ends its event's deliveries itself. This catches the few that a replay or a recovery made at the
      // same time.
      if (!event || event.cancelledAt)
        ended.push({ delivery, because: event ? EVENT_CANCELLED : EVENT_EXPIRED });
      else if (event.isUnreadable) unreadable.push(delivery);
      // What is behind an unreadable event is left to the lane's next turn, which knows whether it may overtake.
      else if (!unreadable.some(({ endpointId }) => endpointId === delivery.endpointId))
        sendable.push(delivery);
    }
    await endDeliveries(context, ended);
    await store.queue.putOff(unreadable, after(clock.now(), UNREADABLE_WAIT_MS));

    // A claim that failed may have landed. Repeating it finds out, so no attempt is left open with nobody to send it.
    const claimed = await throughOutages('begin attempts', () => store.queue.claim(sendable, open));
    return new Map(
      claimed.map((delivery) => [
        delivery._id,
        { delivery, event: events.get(delivery.eventId) as StoredEvent },
      ]),
    );
  };
}
