import type { Uses } from '../../context.js';
import type { Permission } from '../../contract/annotations.js';
import type { ControlServiceService } from '../../contract/gen/hookline/v1/control.js';
import { startOperation, stopOperation } from '../../operations/start.js';
import { notFound } from '../../rules/errors.js';
import type { Operation, OperationAction } from '../../store/operations.js';
import type { Transaction } from '../../store/queries.js';
import { authorize } from '../authorize.js';
import { orgOrAll, resolveUid, type Call, type Handlers } from '../call.js';
import { operationMessage } from '../control-messages.js';
import { once } from '../once.js';
import { readPage } from '../paging.js';
import { readOperation } from '../read-operation.js';

type OperationMethod = Extract<keyof ControlServiceService, `${string}Operation${string}`>;

const permissionFor: Record<OperationAction, Permission> = {
  cancel: 'cancel',
  erase: 'cancel',
  resend: 'steer',
  enable: 'steer',
};

function saved(operation: Operation) {
  return { answer: { operation: operationMessage(operation) }, about: { orgId: operation.orgId } };
}

export function operationHandlers(
  context: Uses<'store' | 'waker' | 'clock' | 'policy' | 'newId' | 'log'>,
): Handlers<ControlServiceService, OperationMethod> {
  const { store } = context;

  async function find(
    request: { orgId: string; id: string },
    call: Call,
    session?: Transaction,
  ): Promise<Operation> {
    const operation = await store.operations.get(request.id, await orgOrAll(context, call, request), session);
    if (!operation) throw notFound('operation');
    return operation;
  }

  return {
    async createOperation(request, call) {
      const wanted = readOperation(request);
      authorize(call.caller, permissionFor[wanted.action]);
      return once(context, call, async (change) => {
        const orgId = await orgOrAll(context, call, wanted);
        const endpointId = wanted.endpointId && (await resolveUid(context, orgId, wanted.endpointId));
        return saved(
          await startOperation(
            context,
            { ...wanted, orgId, endpointId, keyResets: call.caller.keyResets },
            change,
          ),
        );
      });
    },

    async listOperations(request, call) {
      const orgId = await orgOrAll(context, call, request);
      const { rows, nextPageToken } = await readPage(request, {
        name: 'operations',
        read: (page) => store.operations.list(orgId, page),
      });
      return { operations: rows.map(operationMessage), nextPageToken };
    },

    async getOperation(request, call) {
      return { operation: operationMessage(await find(request, call)) };
    },

    stopOperation: (request, call) =>
      once(context, call, async (change) => {
        const operation = await find(request, call, change.session);
        authorize(call.caller, permissionFor[operation.action]);
        return saved(await stopOperation(context, operation, change));
      }),
  };
}
