import type { Uses } from '../context.js';
import { disableSomeOfKey } from '../engine/upkeep/lapsed-keys.js';
import { isLive, type Scope } from '../rules/access/tokens.js';
import { invalid, Refusal } from '../rules/errors.js';
import type { Key, Lapse } from '../store/access/keys.js';
import type { Transaction } from '../store/mongo/queries.js';
import { record } from './audit.js';
import { auditedFieldsOfKey } from './audited-fields.js';
import type { Change } from './change.js';
import { bindingTo, checkScopes, findKey, findNamedHolder } from './keys.js';
import { lockOrg } from './orgs.js';

type Context = Uses<'store' | 'waker' | 'clock' | 'newId'>;

export interface KeyChange {
  key: Key;
  disabledIds: string[];
  transferredIds: string[];
}

// They move in the revocation's own transaction, which has to stay short.
const MAX_TRANSFERRED = 10_000;

const holdsEndpoints = (key: Key) => !key.revokedAt && key.scopes.includes('webhook:manage');

const idsOf = (endpoints: { _id: string }[]) => endpoints.map(({ _id }) => _id);

/** The endpoints that are active because the key is. */
async function heldBy({ store, clock }: Context, key: Key, session: Transaction) {
  return holdsEndpoints(key) && isLive(key, clock.now()) ? store.keyBindings.boundTo(key, session) : [];
}

/**
 * A lapse is one small write, however many endpoints the key has. Every read of an endpoint takes it into account
 * from then on, until the upkeep has stored each of them as disabled.
 */
async function saveRights(
  context: Context,
  current: Key,
  fields: Partial<Pick<Key, 'scopes' | 'revokedAt'>>,
  { session, afterCommit }: Change,
): Promise<Key> {
  const { store, clock, waker } = context;
  const key = { ...current, ...fields };
  if (holdsEndpoints(key) || !holdsEndpoints(current)) {
    await store.keys.update(key._id, fields, session);
    return key;
  }
  if (key.orgId !== undefined) await lockOrg(context, key.orgId, session);
  const lapse: Lapse = { reason: key.revokedAt ? 'key_revoked' : 'key_scope_removed', at: clock.now() };
  const lapsing = { lapse, lapses: (current.lapses ?? 0) + 1 };
  await store.keys.update(key._id, { ...fields, ...lapsing }, session);
  afterCommit(async () => {
    let mayBeMore = true;
    try {
      mayBeMore = await disableSomeOfKey(context, { ...key, ...lapsing });
    } finally {
      if (mayBeMore) await waker.wake('upkeep', { chore: 'lapsedKeys' });
    }
  });
  return { ...key, ...lapsing };
}

function recordChange(
  context: Context,
  action: string,
  current: Key,
  done: KeyChange & { transferTo?: string },
  change: Change,
) {
  const { key, disabledIds, transferredIds, transferTo } = done;
  const effects = {
    transferTo,
    disabledWebhooks: disabledIds.length || undefined,
    transferredWebhooks: transferredIds.length || undefined,
  };
  const [before, after] = [auditedFieldsOfKey(current), { ...auditedFieldsOfKey(key), ...effects }];
  return record(context, change, { action, orgId: key.orgId, resourceId: key._id, before, after });
}

export async function setScopes(
  context: Context,
  id: string,
  scopes: Scope[],
  change: Change,
): Promise<KeyChange> {
  const current = await findKey(context, id, change.session);
  checkScopes({ ...current, scopes });
  const lost = scopes.includes('webhook:manage') ? [] : await heldBy(context, current, change.session);
  const key = await saveRights(context, current, { scopes }, change);
  const done = { key, disabledIds: idsOf(lost), transferredIds: [] };
  await recordChange(context, 'key.update', current, done, change);
  return done;
}

async function findHeir(
  context: Context,
  key: Key,
  id: string,
  held: { orgId: string }[],
  session: Transaction,
) {
  const field = 'transfer_to';
  if (id === key._id) throw invalid(field, 'must be another key');
  if (held.length > MAX_TRANSFERRED) {
    const advice = 'roll the key instead, or revoke it and run the operation "enable"';
    throw new Refusal(
      'limit_reached',
      `A revocation transfers at most ${MAX_TRANSFERRED} endpoints; ${advice}`,
    );
  }
  const orgIds = key.orgId === undefined ? held.map(({ orgId }) => orgId) : [key.orgId];
  return findNamedHolder(context, { id, field, orgIds }, session);
}

export async function revokeKey(
  context: Context,
  { id, transferTo, dryRun }: { id: string; transferTo?: string; dryRun: boolean },
  change: Change,
): Promise<KeyChange> {
  const { store, clock } = context;
  const { session } = change;
  const current = await findKey(context, id, session);
  const held = await heldBy(context, current, session);
  const heir =
    transferTo === undefined ? undefined : await findHeir(context, current, transferTo, held, session);
  const effects = { disabledIds: heir ? [] : idsOf(held), transferredIds: heir ? idsOf(held) : [] };
  if (dryRun) return { key: current, ...effects };

  // An org key's own lapse counts on this lock to find all its endpoints.
  if (heir?.orgId !== undefined) await lockOrg(context, heir.orgId, session);
  if (heir) await store.endpoints.updateAll(held, bindingTo(heir), session);
  if (!current.revokedAt) await store.keptAnswers.dropAbout([id], session);
  const key = await saveRights(context, current, { revokedAt: current.revokedAt ?? clock.now() }, change);
  await recordChange(context, 'key.revoke', current, { key, ...effects, transferTo }, change);
  return { key, ...effects };
}
