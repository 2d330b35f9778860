import { timingSafeEqual } from 'node:crypto';
import type { Uses } from '../../context.js';
import {
  CONSOLE_PREFIX,
  endpointIdOfPullToken,
  hashConsoleToken,
  hashToken,
  isLive,
  KEY_PREFIX,
  LINK_PREFIX,
  stillBacks,
  type Scope,
} from '../../rules/access/tokens.js';
import { Refusal } from '../../rules/errors.js';
import { startOfMinute } from '../../rules/time.js';
import type { Actor } from '../../store/access/audit.js';
import type { Key } from '../../store/access/keys.js';
import type { PortalLink } from '../../store/access/portal-links.js';
import { Batcher } from '../../support/concurrency/batcher.js';

export interface Caller
  extends Actor, Pick<PortalLink, 'theme' | 'accentColor'>, Pick<Key, 'hideData' | 'operatorKeyId'> {
  token: string;
  scopes: Scope[];
  /** The key's count of resets when its token was checked. */
  keyResets?: number;
  /** Absent for a link, whose holder is not to learn it. */
  keyName?: string;
  /** The org that the caller is confined to. */
  orgId?: string;
  /** It is a pull token: the key to this endpoint's messages, and to nothing else. */
  pullsFrom?: string;
  expiresAt?: Date;
}

export type Authenticate = (authorization: string | undefined) => Promise<Caller>;

type Identity = Omit<Caller, 'token'>;

const ADMIN: Identity = {
  kind: 'admin',
  scopes: ['webhook:read', 'event:emit', 'event:manage', 'org:create'],
};

export function actorOf({ kind, keyId, keyName, label }: Caller): Actor {
  return { kind, keyId, label: kind === 'admin' && keyName ? keyName : label };
}

const refuse = (message: string) => new Refusal('unauthenticated', message);
const withdrawn = () => refuse('The link has been withdrawn');

/** Reads the key for every call, so a revocation needs no cache to expire. Concurrent calls share the read. */
export function createAuthenticator(
  { store, clock, log }: Uses<'store' | 'clock' | 'log'>,
  adminKey: string,
): Authenticate {
  const adminHash = Buffer.from(hashToken(adminKey));
  const uses = new Batcher<string>(
    (ids) =>
      store.keys
        .noteUse([...new Set(ids)], startOfMinute(clock.now()))
        .catch((err: unknown) => log.debug({ err }, 'Could not note the use of keys')),
    { maxWeight: 5000 },
  );

  async function keyWithEarlierToken(hash: string): Promise<Key | undefined> {
    const key = await store.keys.withEarlierTokenHash(hash);
    const endsAt = key?.earlierTokens?.find((token) => token.hash === hash)?.endsAt;
    return endsAt && endsAt > clock.now() ? key : undefined;
  }

  async function asKey(hash: string): Promise<Identity> {
    const key = (await store.keys.withTokenHash(hash)) ?? (await keyWithEarlierToken(hash));
    if (!key) throw refuse('The key is not known');
    if (!isLive(key, clock.now()))
      throw refuse(key.revokedAt ? 'The key has been revoked' : 'The key has expired');
    const { _id: keyId, name: keyName, resets: keyResets, scopes, orgId, expiresAt, lastUsedAt } = key;
    if (!lastUsedAt || lastUsedAt < startOfMinute(clock.now())) void uses.add(keyId);
    const { hideData, operatorKeyId } = key;
    const identity = { keyId, keyName, keyResets, orgId, expiresAt, hideData, operatorKeyId };
    return scopes.includes('admin')
      ? { kind: 'admin', scopes: [...scopes, ...ADMIN.scopes], ...identity }
      : { kind: 'key', scopes, ...identity };
  }

  /** A link ends with the key that issued it, with that key's scope, or at its roll with no overlap. */
  async function issuerOf(keyId: string, keyResets: number | undefined, scope: Scope): Promise<Key> {
    const key = await store.keys.withId(keyId);
    if (!key || !stillBacks(key, keyResets, clock.now()) || !key.scopes.includes(scope)) throw withdrawn();
    return key;
  }

  async function asLink(hash: string): Promise<Identity> {
    const link = await store.portalLinks.withTokenHash(hash);
    if (!link || !isLive(link, clock.now())) throw refuse('The link has expired');
    const { keyId, keyResets, label, orgId, expiresAt, readOnly, hideData, theme, accentColor } = link;
    const [key, org] = await Promise.all([
      issuerOf(keyId, keyResets, 'webhook:manage'),
      store.orgs.get(orgId),
    ]);
    if (!org) throw withdrawn();
    return {
      kind: 'link',
      scopes: readOnly ? ['webhook:read'] : ['webhook:manage'],
      keyId,
      label,
      orgId,
      expiresAt,
      hideData,
      operatorKeyId: key.operatorKeyId,
      theme,
      accentColor,
    };
  }

  async function asConsoleLink(token: string): Promise<Identity> {
    const link = await store.consoleLinks.withTokenHash(hashConsoleToken(token, adminKey));
    if (!link || !isLive(link, clock.now())) throw refuse('The link has expired');
    const { keyId, keyResets, label, expiresAt, readOnly, hideData } = link;
    if (keyId !== undefined) await issuerOf(keyId, keyResets, 'admin');
    return {
      kind: 'console',
      scopes: readOnly ? ['webhook:read'] : ['webhook:read', 'event:manage'],
      keyId,
      keyResets,
      label,
      expiresAt,
      hideData,
    };
  }

  async function asPullToken(endpointId: string, hash: string): Promise<Identity> {
    const endpoint = await store.endpoints.storedRow(endpointId);
    // Only its active endpoints go at once with a deleted org.
    const isOrphan = endpoint && endpoint.status !== 'active' && !(await store.orgs.get(endpoint.orgId));
    if (endpoint?.pullTokenHash !== hash || isOrphan) throw refuse('The pull token is not known');
    return { kind: 'key', scopes: [], orgId: endpoint.orgId, pullsFrom: endpointId };
  }

  return async (authorization) => {
    const token = /^bearer +(\S+)$/i.exec(authorization?.trim() ?? '')?.[1];
    if (token === undefined) throw refuse('Send a key as "Authorization: Bearer <key>"');
    const hash = hashToken(token);
    if (timingSafeEqual(Buffer.from(hash), adminHash)) return { ...ADMIN, token };
    if (token.startsWith(LINK_PREFIX)) return { ...(await asLink(hash)), token };
    if (token.startsWith(KEY_PREFIX)) return { ...(await asKey(hash)), token };
    if (token.startsWith(CONSOLE_PREFIX)) return { ...(await asConsoleLink(token)), token };
    const endpointId = endpointIdOfPullToken(token);
    if (endpointId) return { ...(await asPullToken(endpointId, hash)), token };
    throw refuse('The key is not known');
  };
}
