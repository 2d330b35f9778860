import { after, MINUTE } from '../../rules/time.js';
import type { Purge } from '../../store/purges.js';
import type { Context } from '../context.js';

const BATCH = 1000;

// An emit or a result that was under way at the deletion has been written by then.
const STRAGGLERS_MS = 2 * MINUTE;

/** Removes a batch of a deleted org's rows, and frees its id once none is left. True if there may be more. */
export async function purgeSome(
  { store, clock }: Context,
  { _id: orgId, deletedAt }: Purge,
): Promise<boolean> {
  // The id may be in use again, or be taken while this runs, and the new org's rows must stay.
  const started = clock.now();
  const successor = await store.orgs.get(orgId);
  const until = successor ? deletedAt : started;
  const events = await store.events.storedBefore(until, BATCH, orgId);
  await store.events.remove(events);
  const deliveries = await store.deliveries.removeOfOrg(orgId, until, BATCH);
  if (events.length === BATCH || deliveries === BATCH) return true;
  if (!successor) await store.stats.removeOfOrg(orgId);
  await store.orgs.removeIfDeleted(orgId);
  return false;
}

export async function finishPurges(context: Context): Promise<boolean> {
  const { store, clock } = context;
  for (const purge of await store.purges.some(100)) {
    const isLastPass = after(purge.deletedAt, STRAGGLERS_MS) <= clock.now();
    if (await purgeSome(context, purge)) return true;
    if (isLastPass) await store.purges.remove(purge);
  }
  return false;
}
