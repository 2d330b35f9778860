import type { Context } from '../delivery/context.js';
import { notFound } from '../rules/errors.js';
import { after } from '../rules/time.js';
import { hashToken, LINK_PREFIX, newToken } from '../rules/tokens.js';
import { lockManagingKey } from './keys.js';

export interface LinkRequest {
  orgId: string;
  keyId: string;
  readOnly: boolean;
  ttlMs: number;
}

export function createPortalLink(
  context: Context,
  { ttlMs, ...link }: LinkRequest,
): Promise<{ token: string; expiresAt: Date }> {
  const { store, clock } = context;
  return store.transaction(async (session) => {
    if (!(await store.orgs.lock(link.orgId, session))) throw notFound('org');
    const key = await lockManagingKey(context, link.keyId, session);
    const wanted = after(clock.now(), ttlMs);
    const expiresAt = key.expiresAt && key.expiresAt < wanted ? key.expiresAt : wanted;
    const token = newToken(LINK_PREFIX);
    await store.portalLinks.insert({ _id: hashToken(token), ...link, expiresAt }, session);
    return { token, expiresAt };
  });
}
