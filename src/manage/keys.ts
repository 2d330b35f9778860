import type { Uses } from '../context.js';
import { disableSomeOfKey } from '../upkeep/lapsed-keys.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { hashToken, isLive, KEY_PREFIX, newToken, type Scope } from '../rules/tokens.js';
import type { Key, Lapse } from '../store/keys.js';
import type { Transaction } from '../store/queries.js';
import type { Change } from './change.js';
import { lockOrg } from './orgs.js';

export type KeyRequest = Pick<Key, 'orgId' | 'name' | 'scopes' | 'expiresAt'>;

export interface KeyChange {
  key: Key;
  disabledEndpointIds: string[];
}

export async function createKey(
  context: Uses<'store' | 'clock' | 'newId'>,
  request: KeyRequest,
  session: Transaction,
) {
  const { store, clock, newId } = context;
  const createdAt = clock.now();
  if (request.expiresAt && request.expiresAt <= createdAt)
    throw invalid('expires_at', 'must be in the future');
  if (request.orgId !== undefined) await lockOrg(context, request.orgId, session);
  const token = newToken(KEY_PREFIX);
  const key: Key = { _id: newId('key', createdAt), ...request, tokenHash: hashToken(token), createdAt };
  await store.keys.insert(key, session);
  return { key, token };
}

/** Reads a key that may manage endpoints. It takes no lock, so one service key can serve many orgs at once. */
export async function findManagingKey(
  { store, clock }: Uses<'store' | 'clock'>,
  id: string,
  session: Transaction,
): Promise<Key> {
  const key = await store.keys.get(id, session);
  if (!key || !isLive(key, clock.now()))
    throw new Refusal('unauthenticated', 'The key has been revoked or has expired');
  if (!key.scopes.includes('webhook:manage'))
    throw new Refusal('forbidden', 'This needs the scope webhook:manage');
  return key;
}

const holdsEndpoints = (key: Key) => !key.revokedAt && key.scopes.includes('webhook:manage');

/**
 * A lapse is one small write, however many endpoints the key has. Every read of an endpoint takes it into account
 * from then on, until the upkeep has stored each of them as disabled.
 */
async function changeKey(
  context: Uses<'store' | 'waker' | 'clock' | 'newId'>,
  id: string,
  fieldsOf: (key: Key) => Partial<Pick<Key, 'scopes' | 'revokedAt'>>,
  { session, afterCommit }: Change,
): Promise<KeyChange> {
  const { store, clock, waker } = context;
  const current = await store.keys.get(id, session);
  if (!current) throw notFound('key');
  const fields = fieldsOf(current);
  const key = { ...current, ...fields };
  await store.keys.update(id, fields, session);
  if (key.revokedAt && !current.revokedAt) await store.keptAnswers.drop({ resourceId: id }, session);
  if (holdsEndpoints(key) || !holdsEndpoints(current)) return { key, disabledEndpointIds: [] };

  if (key.orgId !== undefined) await lockOrg(context, key.orgId, session);
  const lapse: Lapse = { reason: key.revokedAt ? 'key_revoked' : 'key_scope_removed', at: clock.now() };
  const lapsing = { lapse, lapses: (current.lapses ?? 0) + 1 };
  await store.keys.update(id, lapsing, session);
  afterCommit(async () => {
    if (await disableSomeOfKey(context, { ...key, ...lapsing }))
      await waker.wake('upkeep', { chore: 'lapsedKeys' });
  });
  return { key, disabledEndpointIds: await store.endpoints.idsBoundTo(current, session) };
}

export function setScopes(
  context: Uses<'store' | 'waker' | 'clock' | 'newId'>,
  id: string,
  scopes: Scope[],
  change: Change,
): Promise<KeyChange> {
  return changeKey(context, id, () => ({ scopes }), change);
}

export function revokeKey(
  context: Uses<'store' | 'waker' | 'clock' | 'newId'>,
  id: string,
  change: Change,
): Promise<KeyChange> {
  return changeKey(context, id, (key) => ({ revokedAt: key.revokedAt ?? context.clock.now() }), change);
}
