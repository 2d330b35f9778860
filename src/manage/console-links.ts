import type { Uses } from '../context.js';
import { CONSOLE_PREFIX, hashConsoleToken, linkExpiry, newToken } from '../rules/access/tokens.js';
import type { ConsoleLink } from '../store/access/console-links.js';
import { record } from './audit.js';
import type { Authored } from './change.js';

type Context = Uses<'store' | 'clock' | 'newId'>;

type LinkRequest = Omit<ConsoleLink, '_id' | 'expiresAt'> & {
  ttlMs: number;
  keyExpiresAt?: Date;
  adminKey: string;
};

/** What the kept answers that hold console links are about. No id or name has a space. */
export const ALL_CONSOLE_LINKS = 'console links';

export async function createConsoleLink(
  context: Context,
  { ttlMs, keyExpiresAt, adminKey, ...link }: LinkRequest,
  authored: Authored,
): Promise<{ token: string; expiresAt: Date }> {
  const token = newToken(CONSOLE_PREFIX);
  const expiresAt = linkExpiry(context.clock.now(), ttlMs, keyExpiresAt);
  await context.store.consoleLinks.insert(
    { _id: hashConsoleToken(token, adminKey), ...link, expiresAt },
    authored.session,
  );
  const terms = { actor: link.label, readOnly: link.readOnly, hideData: link.hideData, expiresAt };
  await record(context, authored, { action: 'console_link.create', after: terms });
  return { token, expiresAt };
}

export async function endConsoleLinks(context: Context, authored: Authored): Promise<void> {
  await context.store.consoleLinks.removeAll(authored.session);
  await context.store.keptAnswers.dropAbout([ALL_CONSOLE_LINKS], authored.session);
  await record(context, authored, { action: 'console_link.delete' });
}
