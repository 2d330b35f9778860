import type { Uses } from '../context.js';
import { SCOPES } from '../rules/tokens.js';
import { createKey } from './keys.js';
import { createOrg } from './orgs.js';

/** On a database's first start, makes the org `default` and returns the token of a key with every scope. */
export function createFirstKey(context: Uses<'store' | 'clock' | 'newId'>): Promise<string | undefined> {
  const { store } = context;
  return store.transaction(async (session) => {
    if (!(await store.meta.claimWelcome(session))) return undefined;
    const org = await createOrg(context, { id: 'default', name: 'Default' }, session);
    const { token } = await createKey(
      context,
      { orgId: org._id, name: 'First key', scopes: [...SCOPES] },
      session,
    );
    return token;
  });
}
