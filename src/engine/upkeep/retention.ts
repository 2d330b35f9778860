import { retentionCutoff, type Uses } from '../../context.js';
import { EVENT_EXPIRED } from '../../rules/delivery/delivery-state.js';
import { idFloor, timeOf } from '../../rules/ids.js';
import { after, before, DAY, HOUR, notAfter, notBefore, SECOND } from '../../rules/time.js';
import type { Stretch } from '../../store/coordination/retention.js';

const AUDIT_ENTRIES_PER_STEP = 1000;
const ENDED_DELIVERY_KEPT_MS = 7 * DAY;

/** A worker runs two of these jobs at once, so up to four workers share the work. */
const HELPERS = 8;

export const RETENTION_EVERY_MS = 30 * SECOND;
/** An org whose events are not due is still visited this often, for its ended deliveries. */
const LONGEST_REST_MS = 6 * HOUR;

type Context = Uses<'store' | 'clock' | 'policy'>;

async function expireEvents({ store, clock }: Context, events: Stretch): Promise<void> {
  await store.queue.endOfEvents(events, EVENT_EXPIRED, clock.now());
  await store.retention.removeEvents(events);
}

/** Removes a stretch of expired events, and one of deliveries. True if there may be more. */
export async function expireSome(context: Context): Promise<boolean> {
  const { store, clock } = context;
  const [now, cutoff] = [clock.now(), retentionCutoff(context)];
  const events = await store.retention.takeStretch('events', cutoff);
  if (events) await expireEvents(context, events);

  // A delivery ends after its event was stored, so with a short retention the last week need not be scanned.
  const endedBy = before(now, ENDED_DELIVERY_KEPT_MS);
  const deliveries = await store.retention.takeStretch('deliveries', notAfter(endedBy, cutoff));
  if (deliveries) await store.retention.removeDeliveries(deliveries, endedBy);
  return [events, deliveries].some((stretch) => stretch?.hasMore);
}

/** The job of an org that has a retention of its own. Returns when to run next, which is when its oldest event expires. */
export async function expireInOrg(context: Context, orgId: string): Promise<Date | undefined> {
  const { store, clock } = context;
  const settings = (await store.orgs.restorable(orgId))?.settings;
  if (settings?.retention === undefined) return undefined;
  const [now, cutoff] = [clock.now(), retentionCutoff(context, settings)];
  const oldest = await store.retention.oldestEventsOf(orgId);
  const expired = oldest.filter((id) => id < idFloor('evt', cutoff));
  const [first, last, kept] = [expired[0], expired.at(-1), oldest[expired.length]];
  if (first && last) {
    await store.responses.removeUpTo(orgId, last);
    await expireEvents(context, { orgId, first, last });
  }
  const endedBy = before(now, ENDED_DELIVERY_KEPT_MS);
  const hasMore = await store.retention.removeDeliveriesOf(orgId, notAfter(endedBy, cutoff), endedBy);
  if (hasMore || (last && !kept)) return now;
  const untilNextMs = (kept ? timeOf(kept) : now).getTime() - cutoff.getTime();
  return notBefore(after(now, RETENTION_EVERY_MS), after(now, Math.min(untilNextMs, LONGEST_REST_MS)));
}

/** The chore. It removes old audit entries and a first stretch, and leaves any more to jobs that all workers take. */
export async function applyRetention(context: Context & Uses<'waker'>): Promise<boolean> {
  const { store, waker, clock, policy } = context;
  const auditCutoff = before(clock.now(), policy.auditRetentionMs);
  if ((await store.audit.removeBefore(auditCutoff, AUDIT_ENTRIES_PER_STEP)) === AUDIT_ENTRIES_PER_STEP)
    return true;
  if (await expireSome(context))
    await Promise.all(Array.from({ length: HELPERS }, (_, helper) => waker.wake('expire', { helper })));
  return false;
}
