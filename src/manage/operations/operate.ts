import { stillBacks } from '../../rules/access/tokens.js';
import { ended, type Operation } from '../../store/coordination/operations.js';
import { recordReach } from './audited.js';
import { currentStage, progress } from './progress.js';
import { countByOrg } from './report.js';
import { isCounting, NOTHING_APPLIED, type Context } from './stage.js';

/** Revoking or resetting a leaked key must also end what it has set going. */
async function hasLostItsKey(
  { store, clock }: Context,
  { actor: { keyId }, keyResets }: Operation,
): Promise<boolean> {
  if (keyId === undefined) return false;
  const key = await store.keys.withId(keyId);
  return !key || !stillBacks(key, keyResets, clock.now());
}

/** A recovery has no figure for what it skips, and so is cancelled instead. */
async function hasLostItsEndpoint(
  { store, clock }: Context,
  { recovery, endpointId }: Operation,
): Promise<boolean> {
  if (!recovery || !endpointId) return false;
  const [endpoint] = await store.endpointOutlines.withIds([endpointId], clock.now());
  return !endpoint || endpoint.disabling !== undefined;
}

/** Does one batch of the operation whose turn it is in a queue. True if there may be more. */
export async function operateSome(context: Context, queue: string): Promise<boolean> {
  const { store, waker, clock } = context;
  const operation = await store.operations.takeTurn(queue, clock.now());
  if (!operation) return false;
  const { _id: id, actor } = operation;
  if ((await hasLostItsKey(context, operation)) || (await hasLostItsEndpoint(context, operation))) {
    await store.operations.update(id, ended('stopped', clock.now()));
    return true;
  }

  const stage = currentStage(operation);
  const batch = await stage.read(context, operation);
  // The batch commits together with the position, so that a restart repeats and skips nothing.
  const { lanes } = await store.transaction(async (session) => {
    let applied = NOTHING_APPLIED;
    if (!(await store.operations.claimBatch(operation, session))) return applied;
    if (isCounting(operation)) await countByOrg(context, operation, batch.rows, session);
    else if (stage.apply && batch.rows.length > 0)
      applied = await stage.apply(context, operation, batch.rows, { session, actor });
    if (applied.count > 0) await recordReach(context, operation, batch.rows, { session, actor });
    await store.operations.update(id, progress(operation, batch, applied, clock.now()), session);
    return applied;
  });
  await Promise.all(lanes.map((lane) => waker.wakeLane(lane, { dueAt: clock.now() })));
  return true;
}
