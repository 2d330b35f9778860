import { EVENT_EXPIRED } from '../rules/delivery-state.js';
import { before, DAY } from '../rules/time.js';
import { retentionCutoff, type Context } from '../context.js';

const BATCH = 1000;
const ENDED_DELIVERY_KEPT_MS = 7 * DAY;

/** Removes a batch of expired events or, once none is left, of their deliveries. True if there may be more. */
export async function applyRetention(context: Context): Promise<boolean> {
  const { store, clock } = context;
  const now = clock.now();
  const cutoff = retentionCutoff(context);
  const expired = await store.events.storedBefore(cutoff, BATCH);
  const [first, last] = [expired.at(0), expired.at(-1)];
  if (first && last) {
    await store.queue.failOfEvents(first._id, last._id, EVENT_EXPIRED, now);
    await store.events.remove(expired);
  }
  if (expired.length === BATCH) return true;

  // A delivery ends after its event was stored, so with a short retention the last week need not be scanned.
  const endedBy = before(now, ENDED_DELIVERY_KEPT_MS);
  return (await store.deliveries.removeEnded(cutoff < endedBy ? cutoff : endedBy, endedBy, BATCH)) === BATCH;
}
