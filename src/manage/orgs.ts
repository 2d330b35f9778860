import type { Context } from '../delivery/context.js';
import { purgeSome } from '../delivery/upkeep/purge.js';
import { notFound, Refusal } from '../rules/errors.js';
import { after } from '../rules/time.js';
import { isDuplicateKey } from '../store/errors.js';
import { OPERATOR_ORG, type Org } from '../store/orgs.js';

export function newOrg({ clock, newId }: Context, id: string | undefined, name: string | undefined): Org {
  const createdAt = clock.now();
  const position = newId('org', createdAt);
  const _id = id ?? position;
  return { _id, name: name ?? _id, position, createdAt };
}

export async function createOrg(
  context: Context,
  id: string | undefined,
  name: string | undefined,
): Promise<Org> {
  const org = newOrg(context, id, name);
  await context.store.orgs.insert(org).catch((error: unknown) => {
    if (!isDuplicateKey(error)) throw error;
    throw new Refusal('already_exists', 'An org with this id exists, or is still being deleted');
  });
  return org;
}

/** The org is out of reach at once. The history of a large one takes the upkeep a while longer to remove. */
export async function deleteOrg(context: Context, id: string): Promise<void> {
  const { store, clock, waker } = context;
  if (id === OPERATOR_ORG)
    throw new Refusal('forbidden', `The org "${OPERATOR_ORG}" is reserved for the operator`);
  const purge = await store.transaction(async (session) => {
    if (!(await store.orgs.markDeleted(id, session))) throw notFound('org');
    for (const rows of [store.keys, store.portalLinks, store.endpoints, store.recoveries, store.notices]) {
      await rows.removeOfOrg(id, session);
    }
    const record = { _id: id, deletedAt: after(clock.now(), 1) };
    await store.purges.put(record, session);
    return record;
  });
  if (await purgeSome(context, purge)) await waker.wake('upkeep', { chore: 'purge' });
}
