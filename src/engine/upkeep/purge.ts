import type { Uses } from '../../context.js';
import { before, MINUTE } from '../../rules/time.js';
import type { DeletedOrg } from '../../store/access/deleted-orgs.js';
import type { Transaction } from '../../store/mongo/queries.js';

const ROWS = 1000;
const ORGS = 200;
const GRACES = 20;

/** An emit or a result that was under way has been written after this long. */
export const STRAGGLERS_MS = 2 * MINUTE;

/** Removes a batch of deleted orgs' rows. True if there may be more. */
export async function purgeSome({ store }: Uses<'store'>, orgIds: string[]): Promise<boolean> {
  const answers = await store.keptAnswers.dropOfOrgs(orgIds, ROWS);
  return (await store.purges.removeRows(orgIds, ROWS)) || answers === ROWS;
}

/** Ends a deleted org's grace, unless it has just been restored. */
export async function beginPurge(
  { store, clock }: Uses<'store' | 'clock'>,
  { _id, org }: DeletedOrg,
  session: Transaction,
): Promise<void> {
  if (await store.orgs.deleted.remove(_id, session))
    await store.purges.begin({ _id: org._id, deletedAt: clock.now() }, session);
}

/** Goes over each deleted org again and again, until no write that was under way can still land. */
export async function finishPurges(context: Uses<'store' | 'clock'>): Promise<boolean> {
  const { store, clock } = context;
  const due = await store.orgs.deleted.pastGrace(clock.now(), GRACES);
  for (const deleted of due) await store.transaction((session) => beginPurge(context, deleted, session));
  if (due.length === GRACES) return true;

  const settledBy = before(clock.now(), STRAGGLERS_MS);
  const purges = await store.purges.oldest(ORGS);
  if (purges.length === 0) return false;
  if (
    await purgeSome(
      context,
      purges.map(({ _id }) => _id),
    )
  )
    return true;
  const finished = purges.filter(({ deletedAt }) => deletedAt <= settledBy).map(({ _id }) => _id);
  await store.purges.end(finished);
  return finished.length === ORGS;
}
