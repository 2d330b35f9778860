import { setTimeout as sleep } from 'node:timers/promises';
import { credentials, Metadata, type ServiceError } from '@grpc/grpc-js';
import { fromServiceError, HooklineError } from '../../../clients/typescript/src/errors.js';
import {
  EventServiceClient,
  type BatchEmitEventsResponse,
  type EmitEventRequest,
} from '../../../clients/typescript/src/gen/hookline/v1/event.js';
import type { Scope } from '../rig/scope.js';
import type { BenchEvent } from './events.js';

const DEADLINE_MS = 60_000;

type Answer<Response> = (error: ServiceError | null, response: Response) => void;

function toRequest({ target: { orgId, type }, dataJson }: BenchEvent): EmitEventRequest {
  return {
    orgId,
    type,
    payload: { $case: 'dataJson', value: dataJson },
    timestamp: undefined,
    idempotencyKey: '',
  };
}

/** Emits on the bare stubs. After `overloaded` it waits as long as it is told to; any other refusal ends the run. */
export function connectEmitter(scope: Scope, address: string, token = '') {
  const client = new EventServiceClient(address, credentials.createInsecure());
  scope.defer(() => client.close());
  const metadata = new Metadata();
  metadata.set('authorization', `Bearer ${token}`);
  const options = () => ({ deadline: Date.now() + DEADLINE_MS });
  let overloaded = 0;

  async function call<Response>(send: (answer: Answer<Response>) => void): Promise<Response> {
    for (;;) {
      const outcome = await new Promise<Response | HooklineError>((resolve) =>
        send((error, response) => resolve(error ? fromServiceError(error) : response)),
      );
      if (!(outcome instanceof HooklineError)) return outcome;
      if (outcome.code !== 'overloaded') throw outcome;
      overloaded += 1;
      await sleep((outcome.retryAfterSeconds ?? 1) * 1000);
    }
  }

  return {
    /** One event goes by `EmitEvent`. */
    emitSingle: ([event]: BenchEvent[]) =>
      call((answer) => client.emitEvent(toRequest(event!), metadata, options(), answer)),

    async emitBatch(events: BenchEvent[]): Promise<void> {
      const request = { orgId: '', events: events.map(toRequest) };
      const { results } = await call<BatchEmitEventsResponse>((answer) =>
        client.batchEmitEvents(request, metadata, options(), answer),
      );
      const refusal = results.find(({ error }) => error)?.error;
      if (refusal) throw new Error(`An event was refused: ${refusal.message}`);
    },

    overloadedCalls: () => overloaded,
  };
}
