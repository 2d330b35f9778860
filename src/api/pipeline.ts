import type { DescMethod } from '@bufbuild/protobuf';
import type { Metadata } from '@grpc/grpc-js';
import { permissionOf } from '../contract/annotations.js';
import type { Context } from '../delivery/context.js';
import { Refusal } from '../rules/errors.js';
import { requestIdFrom } from '../rules/request-id.js';
import { SECOND } from '../rules/time.js';
import type { Authenticate } from './authenticate.js';
import { authorize } from './authorize.js';
import type { Call } from './call.js';
import { databaseUnavailable, toRefusal } from './status.js';
import { decode, refusalOf } from './validate.js';

export interface Incoming {
  request: Buffer;
  metadata: Metadata;
  once(event: 'cancelled', listener: () => void): unknown;
}

export interface Access {
  authenticate: Authenticate;
  isReady: () => boolean;
}

/** Does the call's work. `recheck` throws once the caller may no longer make it. */
type Work = (call: Call, recheck: () => Promise<unknown>) => Promise<void>;

// Bounds the memory of calls that wait for anything at all, a slow database included.
const MAX_BYTES_IN_FLIGHT = 96 * 2 ** 20;
const CALL_OVERHEAD_BYTES = 8192;

const MAX_VALUES = 2000;
const MAX_EMIT_VALUES = 100_000;

const header = (metadata: Metadata, name: string) => metadata.get(name)[0]?.toString();

/** What every call goes through. The result is its refusal, if there is one. */
export function createPipeline({ log, metrics, tracing }: Context, { authenticate, isReady }: Access) {
  let bytesInFlight = 0;
  const interrupts = new Set<(refusal: Refusal) => void>();
  let onIdle: (() => void) | undefined;

  async function idle(): Promise<void> {
    if (bytesInFlight > 0) await new Promise<void>((resolve) => (onIdle = resolve));
  }

  /** Answers the calls that are waiting on the database. What they began may still complete. */
  function interruptAll(): void {
    for (const interrupt of interrupts) interrupt(databaseUnavailable());
  }

  function interruptible<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      interrupts.add(reject);
      work.finally(() => interrupts.delete(reject)).then(resolve, reject);
    });
  }

  function forMethod(method: DescMethod) {
    const permission = permissionOf(method);
    const admit = async (metadata: Metadata) => {
      if (!isReady()) throw databaseUnavailable();
      const caller = await authenticate(header(metadata, 'authorization'));
      authorize(caller, permission);
      return caller;
    };

    return async (incoming: Incoming, work: Work): Promise<Refusal | undefined> => {
      const { request: bytes, metadata } = incoming;
      const start = performance.now();
      const requestId = requestIdFrom(header(metadata, 'x-request-id'));
      const callLog = log.child({ requestId, method: method.name });
      const span = tracing.start(method.name, 'server', header(metadata, 'traceparent'));
      const gone = new AbortController();
      incoming.once('cancelled', () => gone.abort('cancelled'));
      const weight = bytes.length + CALL_OVERHEAD_BYTES;
      bytesInFlight += weight;

      let refusal: Refusal | undefined;
      let keyId: string | undefined;
      try {
        if (bytesInFlight > MAX_BYTES_IN_FLIGHT)
          throw new Refusal('overloaded', 'Too many calls are under way');
        const caller = await interruptible(admit(metadata));
        keyId = caller.keyId;
        const message = decode(method.input, bytes, permission === 'emit' ? MAX_EMIT_VALUES : MAX_VALUES);
        refusal = refusalOf(method.input, message);
        const call = {
          method,
          caller,
          header: (name: string) => header(metadata, name),
          bytes,
          message,
          signal: gone.signal,
          traceparent: span.traceparent,
          log: callLog,
        };
        if (!refusal) await interruptible(work(call, () => admit(metadata)));
      } catch (error) {
        refusal = toRefusal(error, callLog);
        gone.abort('refused');
      }

      bytesInFlight -= weight;
      if (bytesInFlight === 0) onIdle?.();
      const code = refusal?.code ?? 'ok';
      const durationMs = performance.now() - start;
      span.end({ 'rpc.system': 'grpc', 'hookline.code': code }, refusal !== undefined);
      metrics.calls.observe({ method: method.name, code }, durationMs / SECOND);
      // Emits that succeed are most of the traffic, and the metrics count them.
      const level = permission === 'emit' && !refusal ? 'debug' : 'info';
      callLog[level]({ keyId, code, durationMs: Math.round(durationMs) }, 'Call');
      return refusal;
    };
  }

  return { forMethod, idle, interruptAll };
}
