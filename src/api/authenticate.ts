import { timingSafeEqual } from 'node:crypto';
import type { Uses } from '../context.js';
import { Refusal } from '../rules/errors.js';
import { hashToken, isLive, KEY_PREFIX, LINK_PREFIX, type Scope } from '../rules/tokens.js';

export interface Caller {
  kind: 'admin' | 'key' | 'link';
  token: string;
  scopes: Scope[];
  /** The key itself, or the one that issued the link. */
  keyId?: string;
  /** The org that the caller is confined to. */
  orgId?: string;
  expiresAt?: Date;
}

export type Authenticate = (authorization: string | undefined) => Promise<Caller>;

type Identity = Omit<Caller, 'token'>;

const ADMIN: Identity = { kind: 'admin', scopes: ['webhook:read', 'event:emit'] };

const refuse = (message: string) => new Refusal('unauthenticated', message);

/** Reads the key for every call, so a revocation needs no cache to expire. Concurrent calls share the read. */
export function createAuthenticator(
  { store, clock }: Uses<'store' | 'clock'>,
  adminKey: string,
): Authenticate {
  const adminHash = Buffer.from(hashToken(adminKey));

  async function asKey(hash: string): Promise<Identity> {
    const key = await store.keys.withTokenHash(hash);
    if (!key) throw refuse('The key is not known');
    if (!isLive(key, clock.now()))
      throw refuse(key.revokedAt ? 'The key has been revoked' : 'The key has expired');
    return { kind: 'key', scopes: key.scopes, keyId: key._id, orgId: key.orgId, expiresAt: key.expiresAt };
  }

  async function asLink(hash: string): Promise<Identity> {
    const link = await store.portalLinks.withTokenHash(hash);
    const key = link && isLive(link, clock.now()) ? await store.keys.withId(link.keyId) : undefined;
    if (!link || !key || !isLive(key, clock.now()) || !key.scopes.includes('webhook:manage')) {
      throw refuse('The link has expired');
    }
    const { keyId, orgId, expiresAt, readOnly } = link;
    return {
      kind: 'link',
      scopes: readOnly ? ['webhook:read'] : ['webhook:manage'],
      keyId,
      orgId,
      expiresAt,
    };
  }

  return async (authorization) => {
    const token = /^bearer +(\S+)$/i.exec(authorization?.trim() ?? '')?.[1];
    if (token === undefined) throw refuse('Send a key as "Authorization: Bearer <key>"');
    const hash = hashToken(token);
    if (timingSafeEqual(Buffer.from(hash), adminHash)) return { ...ADMIN, token };
    if (token.startsWith(LINK_PREFIX)) return { ...(await asLink(hash)), token };
    if (token.startsWith(KEY_PREFIX)) return { ...(await asKey(hash)), token };
    throw refuse('The key is not known');
  };
}
