import { createHash, createHmac, randomBytes } from 'node:crypto';
import { after, notAfter } from '../time.js';

export const KEY_PREFIX = 'hk_';
export const LINK_PREFIX = 'hkp_';
export const CONSOLE_PREFIX = 'hkc_';

export const ORG_SCOPES = ['webhook:manage', 'webhook:read', 'event:emit', 'event:manage'] as const;
export const SCOPES = [...ORG_SCOPES, 'org:create', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

/** Hex, so that a double click selects the whole token. */
export function newToken(prefix: string): string {
  return prefix + randomBytes(32).toString('hex');
}

/** Tokens are random, so a fast hash is as safe as a slow one. */
export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('base64url');
}

/** Under another admin key no earlier console link is found. */
export function hashConsoleToken(token: string, adminKey: string): string {
  return createHmac('sha256', adminKey).update(token).digest('base64url');
}

/** It names its endpoint, so that finding it needs no index and a consumer needs nothing else. */
export function newPullToken(endpointId: string): string {
  return newToken(`${endpointId.replace('wh_', 'hkq_')}_`);
}

export function endpointIdOfPullToken(token: string): string | undefined {
  const ulid = /^hkq_([0-9A-Z]{26})_/.exec(token)?.[1];
  return ulid && `wh_${ulid}`;
}

interface Lifetime {
  revokedAt?: Date;
  expiresAt?: Date;
}

export function isLive(key: Lifetime, now: Date): boolean {
  return !key.revokedAt && (!key.expiresAt || key.expiresAt > now);
}

/** Whether a key still stands behind a link or an operation that it began when it had been reset `resets` times. */
export function stillBacks(
  key: Lifetime & { resets?: number },
  resets: number | undefined,
  now: Date,
): boolean {
  return isLive(key, now) && key.resets === resets;
}

/** A link works for as long as was asked, and no longer than the key that issues it. */
export function linkExpiry(now: Date, ttlMs: number, keyExpiresAt: Date | undefined): Date {
  const wanted = after(now, ttlMs);
  return notAfter(keyExpiresAt ?? wanted, wanted);
}

export function mayManageEndpoints(
  key: { revokedAt?: Date; expiresAt?: Date; scopes: string[] },
  now: Date,
): boolean {
  return isLive(key, now) && key.scopes.includes('webhook:manage');
}
