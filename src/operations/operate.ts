import { pause } from '../concurrency/waiting.js';
import { isLive } from '../rules/tokens.js';
import { ended, type Operation, type OperationAction } from '../store/operations.js';
import { advance, type Batch } from '../upkeep/scan.js';
import { enabling } from './enable.js';
import { resending } from './resend.js';
import { sendingMissed } from './send-missed.js';
import { isCounting, type Applied, type Context, type Stage } from './stage.js';
import { lastRequests, withdrawing } from './withdraw.js';

const STAGES: Record<OperationAction, Stage[]> = {
  cancel: [withdrawing('cancel'), lastRequests],
  erase: [withdrawing('erase'), lastRequests],
  resend: [resending('pending'), resending('failed')],
  enable: [enabling],
};

// After a batch an operation rests for so many times as long, which leaves the database to live traffic.
const REST_PER_WORK = 1;
// Sending deliveries costs several times as much as making them due.
const REST_PER_WORK_THAT_SENDS = 5;
const LONGEST_REST_MS = 3000;

const NOTHING: Applied = { count: 0, lanes: [] };

function stagesOf({ action, includeMissed }: Operation): Stage[] {
  return includeMissed ? [...STAGES[action], sendingMissed] : STAGES[action];
}

const currentStage = (operation: Operation) => stagesOf(operation)[operation.stage] as Stage;

/** The fields that change when an operation has been through a batch, of whose rows it changed `count`. */
function progress(
  operation: Operation,
  { rows, next }: Batch<unknown>,
  count: number,
  now: Date,
): Partial<Operation> {
  const stage = next === undefined ? operation.stage + 1 : operation.stage;
  const isThrough = stage === stagesOf(operation).length;
  const moved = { stage: isThrough ? 0 : stage, position: next };
  if (operation.matched === undefined) {
    const counted = operation.counted + rows.length;
    if (!isThrough) return { ...moved, counted };
    return { ...moved, counted, matched: counted, ...(operation.dryRun && ended('completed', now)) };
  }
  const [done, skipped] = [operation.done + count, operation.skipped + rows.length - count];
  // Rows come and go after the count, so what was really met corrects it.
  const matched = isThrough ? done + skipped : Math.max(operation.matched, done + skipped);
  return { ...moved, done, skipped, matched, ...(isThrough && ended('completed', now)) };
}

/** Counts for an operation that is not stored yet, so that the answer to a small one has its `matched`. */
export async function countAhead(context: Context, draft: Operation, forMs: number): Promise<Operation> {
  const deadline = performance.now() + forMs;
  let operation = draft;
  while (isCounting(operation) && performance.now() < deadline) {
    const batch = await currentStage(operation).read(context, operation);
    operation = { ...operation, ...progress(operation, batch, 0, context.clock.now()) };
  }
  return operation;
}

/** Revoking or resetting a leaked key must also end what it has set going. */
async function hasLostItsKey(
  { store, clock }: Context,
  { actor: { keyId }, keyResets }: Operation,
): Promise<boolean> {
  if (keyId === undefined) return false;
  const key = await store.keys.withId(keyId);
  return !key || !isLive(key, clock.now()) || key.resets !== keyResets;
}

/** Does one batch of an operation, and rests. True if there may be more. */
export async function operateSome(context: Context, id: string, stopping: AbortSignal): Promise<boolean> {
  const { store, waker, clock } = context;
  const startedAt = performance.now();
  const operation = await store.operations.get(id);
  if (operation?.status !== 'running') return false;
  if (await hasLostItsKey(context, operation)) {
    await store.operations.update(id, ended('stopped', clock.now()));
    return false;
  }

  const stage = currentStage(operation);
  let applied = NOTHING;
  const hasMore = await advance(context, {
    read: () => stage.read(context, operation),
    moveTo: (_next, session) => store.operations.claimBatch(operation, session),
    async apply(batch, session) {
      const acts = !isCounting(operation) && batch.rows.length > 0;
      applied = acts
        ? await stage.apply(context, operation, batch.rows, { session, actor: operation.actor })
        : NOTHING;
      await store.operations.update(id, progress(operation, batch, applied.count, clock.now()), session);
    },
  });
  await Promise.all(applied.lanes.map((lane) => waker.wakeLane(lane, { dueAt: clock.now() })));
  const restPerWork =
    operation.action === 'resend' && applied.count > 0 ? REST_PER_WORK_THAT_SENDS : REST_PER_WORK;
  if (hasMore)
    await pause(Math.min((performance.now() - startedAt) * restPerWork, LONGEST_REST_MS), stopping);
  return true;
}
