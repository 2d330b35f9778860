import type { Uses } from '../../context.js';
import { after, MINUTE } from '../../rules/time.js';
import type { LapsingKey } from '../../store/access/keys.js';
import { disableEndpoints, sendNotices } from '../attempts/disable.js';

type Context = Uses<'store' | 'waker' | 'clock' | 'newId'>;

const BATCH = 1000;

// Longer than MongoDB lets a transaction live.
const RACING_BINDINGS_MS = 2 * MINUTE;

/** Stores some endpoints of a revoked or demoted key as disabled. True if there may be more. */
export async function disableSomeOfKey(context: Context, key: LapsingKey): Promise<boolean> {
  const { store, clock } = context;
  // An org key's lapse locks its org. A service key's does not, so an endpoint that was being bound to it may still
  // commit.
  const noMoreCanCome = key.orgId !== undefined || after(key.lapse.at, RACING_BINDINGS_MS) <= clock.now();
  const count = await store.transaction(async (session) => {
    const endpoints = await store.keyBindings.boundBeforeLapse(key, BATCH, session);
    await disableEndpoints(context, endpoints, key.lapse, session);
    return endpoints.length;
  });
  if (count > 0) sendNotices(context);
  if (count < BATCH && noMoreCanCome) await store.keys.endLapse(key);
  return count === BATCH;
}

async function disableSomeForExpiry(context: Context): Promise<boolean> {
  const { store, clock } = context;
  const [first] = await store.keyBindings.activeWithExpiredKey(clock.now(), 1);
  const at = first?.keyExpiresAt;
  if (!at) return false;
  await store.transaction(async (session) => {
    const endpoints = await store.keyBindings.activeWithExpiredKey(at, BATCH, session);
    await disableEndpoints(context, endpoints, { reason: 'key_expired', at }, session);
  });
  sendNotices(context);
  return true;
}

/** The endpoints of a lapsed key already read as disabled. This stores them so, and raises their notices. */
export async function disableForLapsedKeys(context: Context): Promise<boolean> {
  for (const key of await context.store.keys.lapsing()) if (await disableSomeOfKey(context, key)) return true;
  return disableSomeForExpiry(context);
}
