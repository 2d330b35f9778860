import type { Context } from '../delivery/context.js';
import { disableEndpoints, sendNotices } from '../delivery/disable.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { hashToken, isLive, KEY_PREFIX, newToken, type Scope } from '../rules/tokens.js';
import type { Key } from '../store/keys.js';
import type { Transaction } from '../store/queries.js';

export type KeyRequest = Pick<Key, 'orgId' | 'name' | 'scopes' | 'expiresAt'>;

export interface KeyChange {
  key: Key;
  disabledEndpointIds: string[];
}

const ENDPOINTS_PER_TRANSACTION = 500;

export async function insertKey({ store, clock, newId }: Context, request: KeyRequest, session: Transaction) {
  const createdAt = clock.now();
  if (request.expiresAt && request.expiresAt <= createdAt)
    throw invalid('expires_at', 'must be in the future');
  if (request.orgId !== undefined && !(await store.orgs.lock(request.orgId, session))) throw notFound('org');
  const token = newToken(KEY_PREFIX);
  const key: Key = { _id: newId('key', createdAt), ...request, tokenHash: hashToken(token), createdAt };
  await store.keys.insert(key, session);
  return { key, token };
}

export function createKey(context: Context, request: KeyRequest): Promise<{ key: Key; token: string }> {
  return context.store.transaction((session) => insertKey(context, request, session));
}

/** Reads a key that may manage endpoints, and holds off its revocation until the transaction ends. */
export async function lockManagingKey(
  { store, clock }: Context,
  id: string,
  session: Transaction,
): Promise<Key> {
  const key = await store.keys.lock(id, session);
  if (!key || !isLive(key, clock.now()))
    throw new Refusal('unauthenticated', 'The key has been revoked or has expired');
  if (!key.scopes.includes('webhook:manage'))
    throw new Refusal('forbidden', 'This needs the scope webhook:manage');
  return key;
}

/**
 * The key changes in the transaction that disables the last of its endpoints. So at no moment does a lapsed key
 * have an active endpoint, and sending never has to read keys.
 */
async function changeKey(
  context: Context,
  id: string,
  changeOf: (key: Key) => Partial<Pick<Key, 'scopes' | 'revokedAt'>>,
): Promise<KeyChange> {
  const { store } = context;
  const disabledEndpointIds: string[] = [];
  for (;;) {
    const { key, lapsed } = await store.transaction(async (session) => {
      const current = await store.keys.lock(id, session);
      if (!current) throw notFound('key');
      const change = changeOf(current);
      const changed = { ...current, ...change };
      const lapses = changed.revokedAt !== undefined || !changed.scopes.includes('webhook:manage');
      const endpoints = lapses
        ? await store.endpoints.activeWithKey(id, ENDPOINTS_PER_TRANSACTION, session)
        : [];
      await disableEndpoints(
        context,
        endpoints,
        changed.revokedAt ? 'key_revoked' : 'key_scope_removed',
        session,
      );
      if (endpoints.length < ENDPOINTS_PER_TRANSACTION) await store.keys.update(id, change, session);
      return { key: changed, lapsed: endpoints };
    });
    disabledEndpointIds.push(...lapsed.map((endpoint) => endpoint._id));
    if (lapsed.length > 0) sendNotices(context);
    if (lapsed.length < ENDPOINTS_PER_TRANSACTION) return { key, disabledEndpointIds };
  }
}

export function setScopes(context: Context, id: string, scopes: Scope[]): Promise<KeyChange> {
  return changeKey(context, id, () => ({ scopes }));
}

export function revokeKey(context: Context, id: string): Promise<KeyChange> {
  return changeKey(context, id, (key) => ({ revokedAt: key.revokedAt ?? context.clock.now() }));
}
