import { record } from '../manage/audit.js';
import type { Change } from '../manage/change.js';
import { findNamedHolder } from '../manage/keys.js';
import { lockOrg } from '../manage/orgs.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { endOfPastRange } from '../rules/past-range.js';
import { SECOND } from '../rules/time.js';
import { isOperator } from '../store/audit.js';
import { ended, type Operation, type Selection } from '../store/operations.js';
import { countAhead } from './operate.js';
import type { Context } from './stage.js';

export type OperationRequest = Partial<Selection> &
  Pick<Operation, 'action' | 'dryRun' | 'includeMissed' | 'keyId' | 'keyResets'>;

const COUNT_AHEAD_MS = SECOND;
const MAX_RUNNING = 20;

/** An endpoint confines the operation to its org, which the admin key and service keys then need not name. */
async function orgOfSelection({ store }: Context, { orgId, endpointId }: OperationRequest) {
  if (endpointId === undefined) return orgId;
  const [endpoint] = await store.endpoints.withIds([endpointId]);
  if (!endpoint || endpoint.orgId !== (orgId ?? endpoint.orgId)) throw notFound('webhook');
  return endpoint.orgId;
}

/** The calling key. The admin key is none, and may name one instead. */
async function keyToBindTo(
  context: Context,
  { keyId: id, orgId }: OperationRequest,
  { actor, session }: Change,
) {
  if (actor.keyId !== undefined && id !== undefined && id !== actor.keyId)
    throw invalid('key_id', 'is for the admin key alone; any other binds endpoints to itself');
  if (actor.keyId !== undefined || id === undefined) return actor.keyId;
  return (await findNamedHolder(context, { id, field: 'key_id', orgIds: [orgId] }, session))._id;
}

export async function startOperation(
  context: Context,
  request: OperationRequest,
  change: Change,
): Promise<Operation> {
  const { store, waker, clock, newId } = context;
  const { session, actor } = change;
  const createdAt = clock.now();
  const until = endOfPastRange(request, createdAt, 'filter.');
  const orgId = await orgOfSelection(context, request);
  const draft: Operation = {
    _id: newId('op', createdAt),
    ...request,
    orgId,
    until,
    tagHash: request.tag && store.keyring.hash(request.tag),
    keyId:
      request.action === 'enable' ? await keyToBindTo(context, { ...request, orgId }, change) : undefined,
    actor,
    status: 'running',
    stage: 0,
    batches: 0,
    counted: 0,
    done: 0,
    skipped: 0,
    createdAt,
  };
  const operation = await countAhead(context, draft, COUNT_AHEAD_MS);

  if (orgId !== undefined) await lockOrg(context, orgId, session);
  if (operation.status === 'running') {
    if ((await store.operations.countRunning(orgId, session)) >= MAX_RUNNING)
      throw new Refusal(
        'limit_reached',
        `At most ${MAX_RUNNING} operations run at once; wait for one or stop it`,
      );
    change.afterCommit(() => waker.wake('operate', { id: operation._id }));
  }
  await store.operations.insert(operation, session);
  if (!operation.dryRun) {
    const {
      _id,
      action,
      endpointId: webhookId,
      eventType,
      tagHash,
      since,
      disabledReason,
      includeMissed,
      keyId,
    } = operation;
    const after = {
      webhookId,
      eventType,
      tagHash,
      since,
      until,
      disabledReason,
      keyId,
      includeMissed: includeMissed || undefined,
    };
    await record(context, change, { action: `operation.${action}`, orgId, resourceId: _id, after });
  }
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
