import type { Uses } from '../context.js';
import { hashToken, isLive, KEY_PREFIX, newToken } from '../rules/access/tokens.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { after } from '../rules/time.js';
import type { Key } from '../store/access/keys.js';
import { OPERATOR_ORG } from '../store/access/orgs.js';
import type { Transaction } from '../store/mongo/queries.js';
import { record } from './audit.js';
import { auditedFieldsOfKey } from './audited-fields.js';
import type { Authored } from './change.js';
import { lockOrg } from './orgs.js';

export type KeyRequest = Pick<Key, 'orgId' | 'name' | 'scopes' | 'hideData' | 'expiresAt'>;

const MAX_LIVE_TOKENS = 5;

export function checkScopes({ orgId, scopes }: Pick<Key, 'orgId' | 'scopes'>): void {
  const ofAllOrgs = scopes.find((scope) => scope === 'org:create' || scope === 'admin');
  if (orgId !== undefined && ofAllOrgs)
    throw invalid('scopes', `may hold ${ofAllOrgs} only for a service key`);
  if (scopes.includes('admin') && scopes.length > 1)
    throw invalid('scopes', 'may hold no other scope beside admin');
}

export async function createKey(
  context: Uses<'store' | 'clock' | 'newId'>,
  request: KeyRequest,
  authored: Authored,
) {
  const { store, clock, newId } = context;
  const { orgId, expiresAt } = request;
  const createdAt = clock.now();
  checkScopes(request);
  if (expiresAt && expiresAt <= createdAt) throw invalid('expires_at', 'must be in the future');
  if (orgId !== undefined) await lockOrg(context, orgId, authored.session);
  const token = newToken(KEY_PREFIX);
  const key: Key = {
    _id: newId('key', createdAt),
    ...request,
    operatorKeyId: authored.actor.keyId,
    tokenHash: hashToken(token),
    createdAt,
  };
  await store.keys.insert(key, authored.session);
  await record(context, authored, {
    action: 'key.create',
    orgId,
    resourceId: key._id,
    after: auditedFieldsOfKey(key),
  });
  return { key, token };
}

export async function findKey({ store }: Uses<'store'>, id: string, session: Transaction): Promise<Key> {
  const key = await store.keys.get(id, session);
  if (!key) throw notFound('key');
  return key;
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

/** Reads the key that a request's field names to hold the endpoints of some orgs. An undefined org stands for all. */
export async function findNamedHolder(
  { store, clock }: Uses<'store' | 'clock'>,
  { id, field, orgIds }: { id: string; field: string; orgIds: (string | undefined)[] },
  session: Transaction,
): Promise<Key> {
  const key = await store.keys.get(id, session);
  if (!key) throw invalid(field, 'is not the id of a key');
  if (!isLive(key, clock.now())) throw invalid(field, 'names a key that has been revoked or has expired');
  if (!key.scopes.includes('webhook:manage'))
    throw invalid(field, 'names a key without the scope webhook:manage');
  if (!orgIds.every((orgId) => mayHoldIn(key, orgId)))
    throw invalid(field, 'names a key that does not cover the org of every endpoint');
  return key;
}

/** Only its own keys hold the operator's endpoints, so that revoking another key cannot silence them. */
export function mayHoldIn(key: Key, orgId: string | undefined): boolean {
  return key.orgId === undefined ? orgId !== OPERATOR_ORG : key.orgId === orgId;
}

/** What an endpoint stores of the key that it is bound to. */
export function bindingTo({ _id, expiresAt, lapses }: Key) {
  return { keyId: _id, keyExpiresAt: expiresAt, keyLapses: lapses, keyLapse: undefined };
}

/** Gives a key a new token. With no overlap, as after a leak, its earlier tokens and its links end at once. */
export async function rollKey(
  context: Uses<'store' | 'clock' | 'newId'>,
  id: string,
  overlapMs: number,
  authored: Authored,
) {
  const { store, clock } = context;
  const now = clock.now();
  const current = await findKey(context, id, authored.session);
  if (!isLive(current, now)) throw new Refusal('wrong_state', 'The key has been revoked or has expired');
  const replaced = { hash: current.tokenHash, endsAt: after(now, overlapMs) };
  const earlierTokens = [replaced, ...(current.earlierTokens ?? [])].filter(
    ({ endsAt }) => overlapMs > 0 && endsAt > now,
  );
  if (earlierTokens.length >= MAX_LIVE_TOKENS) {
    const limit = `A key has at most ${MAX_LIVE_TOKENS} tokens that work`;
    throw new Refusal('limit_reached', `${limit}; wait for an overlap to end, or roll with none`);
  }

  const token = newToken(KEY_PREFIX);
  const resets = overlapMs === 0 ? (current.resets ?? 0) + 1 : current.resets;
  const operatorKeyId = authored.actor.keyId ?? current.operatorKeyId;
  const fields = { tokenHash: hashToken(token), earlierTokens, resets, operatorKeyId };
  await store.keys.update(id, fields, authored.session);
  await store.keptAnswers.dropWithSecretOf(id, authored.session);
  await record(context, authored, {
    action: 'key.roll',
    orgId: current.orgId,
    resourceId: id,
    before: auditedFieldsOfKey(current),
    after: { ...auditedFieldsOfKey(current), previousTokenExpiresAt: replaced.endsAt },
    changedInSecret: ['token'],
  });
  return { key: { ...current, ...fields }, token };
}
