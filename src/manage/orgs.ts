import type { Uses } from '../context.js';
import { wakeUp } from '../engine/jobs/waker.js';
import { storedOrgId } from '../rules/access/org-ids.js';
import { checkOrgSettings, ORG_SETTINGS, type OrgSettings } from '../rules/access/org-settings.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { checkChosenId } from '../rules/input/chosen-ids.js';
import { OPERATOR_ORG, type Org } from '../store/access/orgs.js';
import { isDuplicateKey } from '../store/mongo/errors.js';
import type { Transaction } from '../store/mongo/queries.js';
import { record, type AuditedFields } from './audit.js';
import type { Change } from './change.js';

export async function findOrg({ store }: Uses<'store'>, publicId: string): Promise<Org> {
  const org = await store.orgs.withPublicId(publicId);
  if (!org) throw notFound('org');
  return org;
}

/** Holds off the org's deletion, and every other change to its keys and endpoints, until the transaction ends. */
export async function lockOrg({ store }: Uses<'store'>, orgId: string, session: Transaction): Promise<Org> {
  const org = await store.orgs.lock(orgId, session);
  if (!org) throw notFound('org');
  return org;
}

export async function insertOrg({ store }: Uses<'store'>, org: Org, session: Transaction): Promise<void> {
  await store.orgs.insert(org, session).catch((error: unknown) => {
    throw isDuplicateKey(error) ? new Refusal('already_exists', 'An org with this id exists') : error;
  });
}

type Context = Uses<'store' | 'waker' | 'clock' | 'policy' | 'newId'>;

/** Nothing if the org is left with no setting of its own. */
function mergedSettings({ policy }: Context, stored: OrgSettings | undefined, given: OrgSettings) {
  const merged = { ...stored, ...given };
  // Otherwise a retention that the installation's has since undercut would stand in the way of any change.
  if ('retrySchedule' in given || 'retention' in given) checkOrgSettings(merged, policy);
  const own = Object.entries<unknown>(merged).filter(([, value]) => value !== undefined);
  return own.length > 0 ? (Object.fromEntries(own) as OrgSettings) : undefined;
}

/** Starts the job that applies the org's own retention, which ends by itself once the org has none. */
async function applyRetention(
  { store, waker, clock }: Context,
  { _id: orgId, settings }: Org,
  change: Change,
) {
  if (settings?.retention === undefined) return;
  await store.jobs.wake([wakeUp('expireInOrg', { orgId }, clock.now())], change.session);
  change.afterCommit(() => waker.wake('expireInOrg', { orgId }));
}

function auditedFields({ name, settings }: Org): AuditedFields {
  return { name, ...Object.fromEntries(ORG_SETTINGS.map((each) => [`settings.${each}`, settings?.[each]])) };
}

export async function createOrg(
  context: Context,
  chosen: { id?: string; name?: string; settings: OrgSettings },
  change: Change,
): Promise<Org> {
  const { clock, newId } = context;
  if (chosen.id === OPERATOR_ORG) throw invalid('id', 'is reserved for the operator');
  if (chosen.id !== undefined) checkChosenId(chosen.id, 'id');
  const settings = mergedSettings(context, undefined, chosen.settings);
  const createdAt = clock.now();
  const position = newId('org', createdAt);
  const publicId = chosen.id ?? position;
  const _id = chosen.id === undefined ? position : storedOrgId(publicId, position);
  const org = { _id, publicId, name: chosen.name ?? publicId, position, settings, createdAt };
  await insertOrg(context, org, change.session);
  await applyRetention(context, org, change);
  await record(context, change, {
    action: 'org.create',
    orgId: _id,
    resourceId: publicId,
    after: auditedFields(org),
  });
  return org;
}

export interface OrgUpdate {
  name?: string;
  /** A setting that is undefined goes back to its default. */
  settings: OrgSettings;
}

export async function updateOrg(
  context: Context,
  publicId: string,
  update: OrgUpdate,
  change: Change,
): Promise<Org> {
  const { store } = context;
  const org = await lockOrg(context, (await findOrg(context, publicId))._id, change.session);
  const changed = {
    name: update.name ?? org.name,
    settings: mergedSettings(context, org.settings, update.settings),
  };
  const updated = { ...org, ...changed };
  await store.orgs.update(org._id, changed, change.session);
  if (Object.keys(update.settings).length > 0) {
    await store.endpoints.copyFromOrg(org._id, { orgSettings: changed.settings }, change.session);
    await applyRetention(context, updated, change);
  }
  const fields = { before: auditedFields(org), after: auditedFields(updated) };
  await record(context, change, { action: 'org.update', orgId: org._id, resourceId: publicId, ...fields });
  return updated;
}
