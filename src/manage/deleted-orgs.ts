import type { Uses } from '../context.js';
import { disableEndpoints } from '../engine/attempts/disable.js';
import { beginPurge, purgeSome } from '../engine/upkeep/purge.js';
import { MAX_ENDPOINTS } from '../rules/access/org-settings.js';
import { paused } from '../rules/delivery/pause.js';
import { notFound, Refusal } from '../rules/errors.js';
import { after } from '../rules/time.js';
import type { DeletedOrg } from '../store/access/deleted-orgs.js';
import { OPERATOR_ORG, type Org } from '../store/access/orgs.js';
import { groupBy } from '../support/group-by.js';
import { record } from './audit.js';
import type { Change } from './change.js';
import { findOrg, insertOrg, lockOrg } from './orgs.js';

type Context = Uses<'store' | 'waker' | 'clock' | 'policy' | 'newId'>;

/** The history of a large org takes the upkeep a while longer to remove. */
function hurryPurge(context: Context, orgId: string, { afterCommit }: Change): void {
  afterCommit(async () => {
    if (await purgeSome(context, [orgId])) await context.waker.wake('upkeep', { chore: 'purge' });
  });
}

/** The org is out of reach at once. Its rows go at once too, or else when the installation's grace has passed. */
export async function deleteOrg(context: Context, publicId: string, change: Change): Promise<void> {
  const { session } = change;
  const { store, clock, policy, newId } = context;
  if (publicId === OPERATOR_ORG)
    throw new Refusal('forbidden', `The org "${OPERATOR_ORG}" is reserved for the operator`);
  const org = await lockOrg(context, (await findOrg(context, publicId))._id, session);
  await store.orgs.remove(org._id, session);
  const deletedAt = clock.now();
  // This entry belongs to no org, and so outlives the others.
  const deed = { action: 'org.delete', resourceId: publicId };
  if (policy.orgGraceMs === undefined) {
    await store.purges.begin({ _id: org._id, deletedAt }, session);
    hurryPurge(context, org._id, change);
    return record(context, change, deed);
  }

  const [deletionId, purgeAt] = [newId('del', deletedAt), after(deletedAt, policy.orgGraceMs)];
  const pause = paused(org.pause, { byAdmin: true }, deletedAt);
  await store.orgs.deleted.shelve({ _id: deletionId, org: { ...org, pause }, deletedAt, purgeAt }, session);
  await record(context, change, { ...deed, after: { deletionId, purgeAt } });
}

async function findDeleted(
  { store, clock }: Context,
  wanted: { id?: string; publicId?: string },
  { session }: Change,
): Promise<DeletedOrg> {
  const deleted = await store.orgs.deleted.latest(wanted, clock.now(), session);
  if (!deleted) throw notFound('deleted org, or its grace has ended');
  return deleted;
}

/**
 * A key's lapse passes shelved endpoints by, and a service key may have lapsed while the org was deleted. The upkeep
 * sends the notices.
 */
async function disableForMissedLapses(context: Context, orgId: string, { session }: Change) {
  const { store, clock } = context;
  const active = await store.endpoints.statuses(
    { orgId, status: 'active' },
    { limit: MAX_ENDPOINTS, hint: 'activeByOrg', session },
  );
  for (const [keyId, bound] of groupBy(active, ({ keyId }) => keyId)) {
    const { lapses = 0, revokedAt } = (await store.keys.get(keyId, session)) ?? {};
    const ids = bound.filter(({ keyLapses = 0 }) => keyLapses < lapses).map(({ _id }) => _id);
    if (ids.length === 0) continue;
    const reason = revokedAt ? 'key_revoked' : 'key_scope_removed';
    const endpoints = await store.endpoints.withIds(ids, session);
    await disableEndpoints(context, endpoints, { reason, at: revokedAt ?? clock.now() }, session);
  }
}

/** Brings back the org of a deletion, or the latest that had the public id. */
export async function restoreOrg(
  context: Context,
  wanted: { publicId: string; id?: string },
  change: Change,
): Promise<Org> {
  const deleted = await findDeleted(context, wanted, change);
  const { org } = deleted;
  await insertOrg(context, org, change.session);
  await context.store.orgs.deleted.unshelve(deleted, change.session);
  await disableForMissedLapses(context, org._id, change);
  const subject = { orgId: org._id, resourceId: org.publicId };
  await record(context, change, { action: 'org.restore', ...subject, after: { deletionId: deleted._id } });
  return org;
}

export async function purgeDeletedOrg(context: Context, deletionId: string, change: Change): Promise<void> {
  const deleted = await findDeleted(context, { id: deletionId }, change);
  await beginPurge(context, deleted, change.session);
  hurryPurge(context, deleted.org._id, change);
  await record(context, change, {
    action: 'org.purge',
    resourceId: deleted.org.publicId,
    after: { deletionId },
  });
}
