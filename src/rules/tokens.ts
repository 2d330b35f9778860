import { createHash, randomBytes } from 'node:crypto';

export const KEY_PREFIX = 'hk_';
export const LINK_PREFIX = 'hkp_';

export const ORG_SCOPES = ['webhook:manage', 'webhook:read', 'event:emit', 'event:manage'] as const;
export const SCOPES = [...ORG_SCOPES, 'org:create'] as const;
export type Scope = (typeof SCOPES)[number];

/** Hex, so that a double click selects the whole token. */
export function newToken(prefix: string): string {
  return prefix + randomBytes(32).toString('hex');
}

/** Tokens are random, so a fast hash is as safe as a slow one. */
export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('base64url');
}

export function isLive(key: { revokedAt?: Date; expiresAt?: Date }, now: Date): boolean {
  return !key.revokedAt && (!key.expiresAt || key.expiresAt > now);
}
