import type { Uses } from '../context.js';
import { hashToken, LINK_PREFIX, linkExpiry, newToken } from '../rules/access/tokens.js';
import { invalid } from '../rules/errors.js';
import type { PortalLink } from '../store/access/portal-links.js';
import { record } from './audit.js';
import type { Authored } from './change.js';
import { findManagingKey } from './keys.js';

export type LinkRequest = Omit<PortalLink, '_id' | 'expiresAt'> & { ttlMs: number };

/** The colour as `#rrggbb`, however it was copied from a style sheet or a design tool. */
export function readAccentColor(text: string): string {
  const digits = /^#?([\da-f]{3}|[\da-f]{6})$/.exec(text.trim().toLowerCase())?.[1];
  if (!digits) throw invalid('accent_color', 'must be a hex colour, such as #0a7d55');
  return `#${digits.length === 3 ? digits.replace(/./g, '$&$&') : digits}`;
}

export async function createPortalLink(
  context: Uses<'store' | 'clock' | 'newId'>,
  { ttlMs, ...link }: LinkRequest,
  authored: Authored,
): Promise<{ token: string; expiresAt: Date }> {
  const { session } = authored;
  const key = await findManagingKey(context, link.keyId, session);
  const expiresAt = linkExpiry(context.clock.now(), ttlMs, key.expiresAt);
  const token = newToken(LINK_PREFIX);
  await context.store.portalLinks.insert({ _id: hashToken(token), ...link, expiresAt }, session);
  const terms = { actor: link.label, readOnly: link.readOnly, hideData: link.hideData, expiresAt };
  await record(context, authored, { action: 'portal_link.create', orgId: link.orgId, after: terms });
  return { token, expiresAt };
}
