import type { DescMethod, Message } from '@bufbuild/protobuf';
import type { Metadata } from '@grpc/grpc-js';
import { FairBudget } from '../concurrency/fair-budget.js';
import { permissionOf } from '../contract/annotations.js';
import type { Uses } from '../context.js';
import type { Refusal } from '../rules/errors.js';
import { requestIdFrom } from '../rules/request-id.js';
import { SECOND } from '../rules/time.js';
import type { Authenticate, Caller } from './authenticate.js';
import { guardOf } from './authorize.js';
import { given, type Call } from './call.js';
import { receiveRequest, tooManyCalls, type Incoming } from './receive-request.js';
import { databaseUnavailable, toRefusal } from './status.js';
import { decode, refusalOf } from './validate.js';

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

/** Whose share of a budget a call takes. All the keys and links of an org have one share between them. */
export const ownerOf = ({ orgId, keyId }: Caller) => orgId ?? keyId ?? '';

function orgNamedIn(method: DescMethod, message: Message): string | undefined {
  const { orgId, id, filter } = message as { orgId?: string; id?: string; filter?: { orgId?: string } };
  return given(orgId) ?? filter?.orgId ?? (method.name.endsWith('Org') ? id : undefined);
}

/** What every call goes through. The result is its refusal, if there is one. */
export function createPipeline(
  { log, metrics, tracing, tuning }: Uses<'log' | 'metrics' | 'tracing' | 'tuning'>,
  { authenticate, isReady }: Access,
) {
  const memory = new FairBudget(MAX_BYTES_IN_FLIGHT);
  let callsInFlight = 0;
  const interrupts = new Set<(refusal: Refusal) => void>();
  let onIdle: (() => void) | undefined;

  async function idle(): Promise<void> {
    if (callsInFlight > 0) await new Promise<void>((resolve) => (onIdle = resolve));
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

  /** Reads a request within its owner's share of the memory. `held` collects what is to be given back. */
  function receive(incoming: Incoming, caller: Caller, held: (() => void)[], signal: AbortSignal) {
    const reserve = (bytes: number) => {
      const giveBack = memory.take(ownerOf(caller), bytes);
      if (giveBack) held.push(giveBack);
      return giveBack !== undefined;
    };
    if (!reserve(CALL_OVERHEAD_BYTES)) throw tooManyCalls();
    return receiveRequest(incoming, { timeoutMs: tuning.slowRequestMs, reserve, signal });
  }

  function forMethod(method: DescMethod) {
    const permission = permissionOf(method);
    const guard = guardOf(method);
    const admit = async (metadata: Metadata) => {
      if (!isReady()) throw databaseUnavailable();
      const caller = await authenticate(header(metadata, 'authorization'));
      guard(caller);
      return caller;
    };

    return async (incoming: Incoming, work: Work): Promise<Refusal | undefined> => {
      const { metadata } = incoming;
      const start = performance.now();
      const requestId = requestIdFrom(header(metadata, 'x-request-id'));
      let callLog = log.child({ requestId, method: method.name });
      const span = tracing.start(method.name, 'server', header(metadata, 'traceparent'));
      const gone = new AbortController();
      incoming.once('cancelled', () => gone.abort('cancelled'));
      const held: (() => void)[] = [];
      callsInFlight++;

      let refusal: Refusal | undefined;
      try {
        let caller = await interruptible(admit(metadata));
        callLog = callLog.child({ keyId: caller.keyId, orgId: caller.orgId });
        const { bytes, wasAwaited } = await receive(incoming, caller, held, gone.signal);
        // Otherwise a request could be held back until after its key's revocation.
        if (wasAwaited) caller = await interruptible(admit(metadata));
        const message = decode(method.input, bytes, permission === 'emit' ? MAX_EMIT_VALUES : MAX_VALUES);
        refusal = refusalOf(method.input, message);
        const orgId = caller.orgId === undefined && !refusal ? orgNamedIn(method, message) : undefined;
        if (orgId) callLog = callLog.child({ orgId });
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

      for (const giveBack of held) giveBack();
      if (--callsInFlight === 0) onIdle?.();
      const code = refusal?.code ?? 'ok';
      const durationMs = performance.now() - start;
      span.end({ 'rpc.system': 'grpc', 'hookline.code': code }, refusal !== undefined);
      metrics.answers.inc({ code });
      metrics.calls.observe({ method: method.name, code }, durationMs / SECOND);
      // Emits and pulls that succeed are most of the traffic, and the metrics count them.
      const level = (permission === 'emit' || permission === 'pull') && !refusal ? 'debug' : 'info';
      callLog[level]({ code, durationMs: Math.round(durationMs) }, 'Call');
      return refusal;
    };
  }

  return { forMethod, idle, interruptAll };
}
