import type { Uses } from '../context.js';
import { after } from '../rules/time.js';
import { hashToken, LINK_PREFIX, newToken } from '../rules/tokens.js';
import type { Transaction } from '../store/queries.js';
import { findManagingKey } from './keys.js';
import { lockOrg } from './orgs.js';

export interface LinkRequest {
  orgId: string;
  keyId: string;
  readOnly: boolean;
  ttlMs: number;
}

export async function createPortalLink(
  context: Uses<'store' | 'clock'>,
  { ttlMs, ...link }: LinkRequest,
  session: Transaction,
): Promise<{ token: string; expiresAt: Date }> {
  await lockOrg(context, link.orgId, session);
  const key = await findManagingKey(context, link.keyId, session);
  const wanted = after(context.clock.now(), ttlMs);
  const expiresAt = key.expiresAt && key.expiresAt < wanted ? key.expiresAt : wanted;
  const token = newToken(LINK_PREFIX);
  await context.store.portalLinks.insert({ _id: hashToken(token), ...link, expiresAt }, session);
  return { token, expiresAt };
}
