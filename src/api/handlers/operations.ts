import type { Uses } from '../../context.js';
import type { Permission } from '../../contract/annotations.js';
import type { ControlServiceService } from '../../contract/gen/hookline/v1/control.js';
import { reportOn } from '../../manage/operations/report.js';
import { orgOfSelection, startOperation, stopOperation } from '../../manage/operations/start.js';
import { notFound } from '../../rules/errors.js';
import type { Operation, OperationAction } from '../../store/coordination/operations.js';
import type { Transaction } from '../../store/mongo/queries.js';
import { orgOrAll, resolveUid, type Call, type Handlers } from '../call.js';
import { operationMessage } from '../messages/control-messages.js';
import { withoutDeletedOrgs } from '../messages/live-orgs.js';
import { authorize, requireData } from '../pipeline/authorize.js';
import { once } from '../pipeline/once.js';
import { readPage } from '../requests/paging.js';
import { readOperation } from '../requests/read-operation.js';

type OperationMethod = Extract<keyof ControlServiceService, `${string}Operation${string}`>;

const permissionFor: Record<OperationAction, Permission> = {
  cancel: 'cancel',
  erase: 'cancel',
  resend: 'steer',
  enable: 'steer',
};

// Counting a delivery for an outcome reads its index entry. So a page of large resends is short, like one of large rows.
const BYTES_PER_COUNTED_DELIVERY = 20;

export function operationHandlers(
  context: Uses<'store' | 'waker' | 'clock' | 'policy' | 'newId' | 'log'>,
): Handlers<ControlServiceService, OperationMethod> {
  const { store } = context;

  async function find(
    request: { orgId: string; id: string },
    call: Call,
    session?: Transaction,
  ): Promise<Operation> {
    const orgId = await orgOrAll(context, call, request);
    const found = await store.operations.get(request.id, orgId, session);
    const [operation] = await withoutDeletedOrgs(context, found ? [found] : [], orgId);
    if (!operation) throw notFound('operation');
    return operation;
  }

  async function message(operation: Operation, { caller }: Call, session?: Transaction) {
    return operationMessage(context, await reportOn(context, operation, session), caller);
  }

  async function saved(operation: Operation, call: Call, session: Transaction) {
    return {
      answer: { operation: await message(operation, call, session) },
      about: { orgId: operation.orgId },
    };
  }

  return {
    async createOperation(request, call) {
      const wanted = readOperation(request);
      authorize(call.caller, permissionFor[wanted.action]);
      if (wanted.action === 'enable') requireData(call.caller, 'enable endpoints');
      if (wanted.includeMissed && wanted.endpointId)
        requireData(call.caller, 'give includeMissed with a webhookId');
      return once(context, call, async (change) => {
        const orgId = await orgOrAll(context, call, wanted);
        const endpointId = wanted.endpointId && (await resolveUid(context, orgId, wanted.endpointId));
        const resolved = { ...wanted, orgId, endpointId, keyResets: call.caller.keyResets };
        return saved(await startOperation(context, resolved, change), call, change.session);
      });
    },

    async listOperations(request, call) {
      const named = await orgOrAll(context, call, request);
      const endpointId = request.webhookId ? await resolveUid(context, named, request.webhookId) : undefined;
      const orgId = await orgOfSelection(context, { orgId: named, endpointId });
      const { rows, nextPageToken } = await readPage(request, {
        name: 'operations',
        read: (page) => store.operations.list({ orgId, endpointId }, page),
        bytesOf: ({ action, done }) => (action === 'resend' ? done * BYTES_PER_COUNTED_DELIVERY : 0),
      });
      const operations = [];
      for (const row of await withoutDeletedOrgs(context, rows, orgId))
        operations.push(await message(row, call));
      return { operations, nextPageToken };
    },

    async getOperation(request, call) {
      return { operation: await message(await find(request, call), call) };
    },

    stopOperation: (request, call) =>
      once(context, call, async (change) => {
        const operation = await find(request, call, change.session);
        authorize(call.caller, permissionFor[operation.action]);
        return saved(await stopOperation(context, operation, change), call, change.session);
      }),
  };
}
