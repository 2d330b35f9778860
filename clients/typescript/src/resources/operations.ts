import { callRules, checkOptions, type CallOptions, type ChangeOptions } from '../call-options.js';
import * as pb from '../gen/hookline/v1/control.js';
import { DisabledReason as disabledReasons } from '../gen/hookline/v1/webhook.js';
import { toOperation, type Operation, type OperationAction, type OperationFilter } from '../models.js';
import { checkFields, enumValue, invalid } from '../requests.js';
import { pause } from '../retry.js';
import type { Rpc } from '../rpc.js';

const service = pb.ControlServiceService;

const pollMs = 500;

export type NewOperation = Partial<Omit<pb.CreateOperationRequest, 'action' | 'filter'>> & {
  action: OperationAction;
  filter?: OperationFilter;
};

export interface WaitOptions extends CallOptions {
  /** Called with each reading of the operation while it runs. */
  onProgress?: (operation: Operation) => void;
}

/** A condition that got lost on the way would widen the operation, so each is either sent or refused. */
function toFilter(filter: OperationFilter): pb.OperationFilter {
  checkFields(pb.OperationFilter.create(), filter, 'filter.');
  for (const [name, value] of Object.entries<unknown>(filter)) {
    if (value === null) throw invalid(`filter.${name}`, `filter.${name} cannot be null`);
  }
  const { disabledReason: word, ...conditions } = filter;
  const disabledReason =
    word === undefined
      ? undefined
      : enumValue('filter.disabledReason', disabledReasons, 'DISABLED_REASON', word);
  return pb.OperationFilter.create({ ...conditions, disabledReason });
}

/** Background work on many events, deliveries or endpoints. */
export class Operations {
  constructor(private readonly rpc: Rpc) {}

  /** Starts an operation, or with `dryRun` a count. The client's org confines it, but is no filter. */
  async create({ action, filter, ...rest }: NewOperation, options?: ChangeOptions): Promise<Operation> {
    const fields = {
      ...rest,
      action: enumValue('action', pb.OperationAction, 'OPERATION_ACTION', action),
      filter: toFilter(filter ?? {}),
    };
    const answer = await this.rpc.change(service.createOperation, pb.CreateOperationRequest, fields, options);
    return toOperation(answer.operation);
  }

  list(
    query: { orgId?: string; webhookId?: string; pageSize?: number } = {},
    options?: CallOptions,
  ): AsyncGenerator<Operation, void> {
    const itemsOf = (page: pb.ListOperationsResponse) => page.operations.map(toOperation);
    return this.rpc.list(service.listOperations, pb.ListOperationsRequest, query, itemsOf, options);
  }

  async get(id: string, options?: CallOptions): Promise<Operation> {
    const answer = await this.rpc.retrying(service.getOperation, pb.GetOperationRequest, { id }, options);
    return toOperation(answer.operation);
  }

  /** Resolves once the operation is `completed` or `stopped`. The signal ends only the wait. */
  async wait(id: string, options: WaitOptions = {}): Promise<Operation> {
    checkOptions(options, { ...callRules, onProgress: null });
    const { onProgress, ...callOptions } = options;
    for (;;) {
      const operation = await this.get(id, callOptions);
      if (operation.status !== 'running') return operation;
      onProgress?.(operation);
      await pause(pollMs, options.signal);
    }
  }

  /** What it has done stays done. */
  async stop(id: string, options?: ChangeOptions): Promise<Operation> {
    const answer = await this.rpc.change(service.stopOperation, pb.StopOperationRequest, { id }, options);
    return toOperation(answer.operation);
  }
}
