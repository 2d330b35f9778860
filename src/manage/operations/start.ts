import { invalid, notFound, Refusal } from '../../rules/errors.js';
import { endOfPastRange } from '../../rules/input/past-range.js';
import { isOperator } from '../../store/access/audit.js';
import { ended, queueFor, type Operation, type Selection } from '../../store/coordination/operations.js';
import type { Lane } from '../../store/deliveries/delivery-row.js';
import { record } from '../audit.js';
import type { Change } from '../change.js';
import { findActiveEndpoint } from '../endpoints.js';
import { findNamedHolder } from '../keys.js';
import { lockOrg } from '../orgs.js';
import { recordStart } from './audited.js';
import { currentStage, progress } from './progress.js';
import { countByOrg } from './report.js';
import { isCounting, NOTHING_APPLIED, type Context, type OfOrg } from './stage.js';

export type OperationRequest = Partial<Selection> &
  Pick<Operation, 'action' | 'dryRun' | 'includeMissed' | 'keyId' | 'keyResets'>;

type RecoveryRequest = Lane & Pick<OperationRequest, 'since' | 'until' | 'includeMissed' | 'keyResets'>;

const MAX_RUNNING = 20;

/** An endpoint confines the operation to its org, which the admin key and service keys then need not name. */
export async function orgOfSelection(
  { store }: Pick<Context, 'store'>,
  { orgId, endpointId }: Pick<Selection, 'orgId' | 'endpointId'>,
): Promise<string | undefined> {
  if (endpointId === undefined) return orgId;
  const [endpoint] = await store.endpoints.withIds([endpointId]);
  if (!endpoint || endpoint.orgId !== (orgId ?? endpoint.orgId)) throw notFound('webhook');
  return endpoint.orgId;
}

/** The calling key. The operator's keys hold no endpoints, and may name a key instead. */
async function keyToBindTo(
  context: Context,
  { keyId: id, orgId }: OperationRequest,
  { actor, session }: Change,
) {
  if (isOperator(actor))
    return id && (await findNamedHolder(context, { id, field: 'key_id', orgIds: [orgId] }, session))._id;
  if (id !== undefined && id !== actor.keyId)
    throw invalid('key_id', 'is for the admin key alone; any other binds endpoints to itself');
  return actor.keyId;
}

function newOperation(
  { newId }: Context,
  fields: OperationRequest & Pick<Operation, 'until' | 'actor' | 'tagHash' | 'recovery' | 'createdAt'>,
): Operation {
  const identified = { _id: newId('op', fields.createdAt), ...fields };
  const unbegun = { stage: 0, batches: 0, counted: 0, done: 0, skipped: 0 };
  return { ...identified, queue: queueFor(identified), status: 'running', ...unbegun };
}

/**
 * Counts for an operation that is not stored yet, so that the answer to a small one has its `matched`. As soon as a
 * stage needs a second batch, the rest is left to a worker, where orgs take turns.
 */
async function countAhead(context: Context, draft: Operation) {
  const rows: OfOrg[] = [];
  let operation = draft;
  while (isCounting(operation) && operation.position === undefined) {
    const batch = await currentStage(operation).read(context, operation);
    rows.push(...batch.rows);
    operation = { ...operation, ...progress(operation, batch, NOTHING_APPLIED, context.clock.now()) };
  }
  return { operation, rows };
}

/** The operator's operations have a limit of their own, so that no customer can use it up. So do recoveries. */
function sharesLimit(one: Operation, other: Operation): boolean {
  return isOperator(one.actor) === isOperator(other.actor) && !one.recovery === !other.recovery;
}

async function launch(context: Context, operation: Operation, change: Change): Promise<void> {
  const { store, waker } = context;
  const { orgId, status, recovery } = operation;
  if (orgId !== undefined) await lockOrg(context, orgId, change.session);
  if (status === 'running') {
    const running = await store.operations.runningIn(orgId, change.session);
    if (running.filter((other) => sharesLimit(operation, other)).length >= MAX_RUNNING)
      throw new Refusal(
        'limit_reached',
        `At most ${MAX_RUNNING} ${recovery ? 'recoveries' : 'operations'} run at once; wait for one or stop it`,
      );
    change.afterCommit(() => waker.wakeOperation(operation));
  }
  await store.operations.insert(operation, change.session);
}

export async function startOperation(
  context: Context,
  request: OperationRequest,
  change: Change,
): Promise<Operation> {
  const { store, clock } = context;
  const createdAt = clock.now();
  const until = endOfPastRange(request, createdAt, 'filter.');
  const orgId = await orgOfSelection(context, request);
  const draft = newOperation(context, {
    ...request,
    orgId,
    until,
    tagHash: request.tag && store.keyring.hash(request.tag),
    keyId:
      request.action === 'enable' ? await keyToBindTo(context, { ...request, orgId }, change) : undefined,
    actor: change.actor,
    createdAt,
  });
  const { operation, rows } = await countAhead(context, draft);
  await launch(context, operation, change);
  await countByOrg(context, operation, rows, change.session);
  if (!operation.dryRun) await recordStart(context, operation, change);
  return operation;
}

/** A resend at one endpoint, which leaves waiting deliveries to their schedule. */
export async function startRecovery(
  context: Context,
  request: RecoveryRequest,
  change: Change,
): Promise<Operation> {
  const { orgId, endpointId, since, includeMissed } = request;
  const createdAt = context.clock.now();
  const until = endOfPastRange(request, createdAt);
  await findActiveEndpoint(context, request, change.session);
  const operation = newOperation(context, {
    ...request,
    action: 'resend',
    dryRun: false,
    until,
    recovery: { total: 0, scanned: 0, created: 0 },
    actor: change.actor,
    createdAt,
  });
  await launch(context, operation, change);
  const after = { since, until, includeMissed };
  await record(context, change, { action: 'webhook.recover', orgId, resourceId: endpointId, after });
  return operation;
}

/** One that has ended is left as it is. */
export async function stopOperation(
  context: Context,
  operation: Operation,
  change: Change,
): Promise<Operation> {
  const { _id, orgId, status, actor } = operation;
  if (status !== 'running') return operation;
  if (isOperator(actor) && !isOperator(change.actor))
    throw new Refusal(
      'forbidden',
      'The operator has started this operation, and only the operator can stop it',
    );
  const end = ended('stopped', context.clock.now());
  await context.store.operations.update(_id, end, change.session);
  await record(context, change, {
    action: 'operation.stop',
    orgId,
    resourceId: _id,
    before: { status },
    after: { status: end.status },
  });
  return { ...operation, ...end };
}
