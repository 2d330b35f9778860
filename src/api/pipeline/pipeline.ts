import type { DescMethod, Message } from '@bufbuild/protobuf';
import type { Metadata } from '@grpc/grpc-js';
import type { Uses } from '../../context.js';
import { permissionOf } from '../../contract/annotations.js';
import { Refusal } from '../../rules/errors.js';
import { requestIdFrom } from '../../rules/input/request-id.js';
import { SECOND } from '../../rules/time.js';
import { FairBudget } from '../../support/concurrency/fair-budget.js';
import { given, type Call } from '../call.js';
import type { Authenticate, Caller } from './authenticate.js';
import { authorizeFields, guardOf } from './authorize.js';
import { receiveRequest, tooManyCalls, type Incoming } from './receive-request.js';
import { kindOf, Shares } from './shares.js';
import { databaseUnavailable, toRefusal } from './status.js';
import { decode, refusalOf } from './validate.js';
import { wireOf } from './wire-limits.js';

export interface Access {
  authenticate: Authenticate;
  isReady: () => boolean;
}

/** Does the call's work, and returns the size of its answer. `recheck` throws once the caller may no longer make it. */
type Work = (call: Call, recheck: () => Promise<unknown>) => Promise<number>;

// Bounds the memory of calls that wait for anything at all, a slow database included.
const MAX_BYTES_IN_FLIGHT = 96 * 2 ** 20;
const CALL_OVERHEAD_BYTES = 8192;

const SMALL_ANSWER_BYTES = 64 * 1024;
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
  const shares = new Shares(tuning.queueMs);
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
      const free = memory.take(ownerOf(caller), bytes);
      if (free) held.push(free);
      return free !== undefined;
    };
    if (!reserve(CALL_OVERHEAD_BYTES)) throw tooManyCalls();
    return receiveRequest(incoming, { timeoutMs: tuning.slowRequestMs, reserve, signal });
  }

  /** Counts an answer against its owner's share of the memory until it has left. False if there is no room. */
  function holdAnswer({ metadata }: Incoming, caller: Caller, bytes: number): boolean {
    const wire = wireOf(metadata);
    if (bytes <= SMALL_ANSWER_BYTES || wire.destroyed) return true;
    const free = memory.take(ownerOf(caller), bytes);
    if (free) wire.once('close', free);
    wire.setTimeout(tuning.stalledReaderMs, () => wire.destroy());
    return free !== undefined;
  }

  function forMethod(method: DescMethod) {
    const enter = shares.forMethod(method);
    const isRead = kindOf(method) === 'read';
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
      let leave: (() => void) | undefined;
      let waitedMs = 0;
      const leavePlace = () => {
        leave?.();
        leave = undefined;
      };
      function waitFor<T>(waiting: Promise<T>): Promise<T> {
        const since = performance.now();
        leavePlace();
        return waiting.finally(() => (waitedMs += performance.now() - since));
      }

      let refusal: Refusal | undefined;
      try {
        let caller = await interruptible(admit(metadata));
        callLog = callLog.child({ keyId: caller.keyId, orgId: caller.orgId });
        const { bytes, wasAwaited } = await receive(incoming, caller, held, gone.signal);
        const place = await interruptible(enter({ caller, bytes, signal: gone.signal }));
        leave = place.leave;
        // Otherwise a request could be held back until after its key's revocation.
        if (wasAwaited || place.wasAwaited) caller = await interruptible(admit(metadata));
        const message = decode(method.input, bytes, permission === 'emit' ? MAX_EMIT_VALUES : MAX_VALUES);
        authorizeFields(caller, method, message);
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
          waitFor,
          traceparent: span.traceparent,
          log: callLog,
        };
        const answerBytes = refusal ? 0 : await interruptible(work(call, () => admit(metadata)));
        // Any other call has had its effect, and so must be answered.
        if (!holdAnswer(incoming, caller, answerBytes) && isRead)
          throw new Refusal('overloaded', 'Too many answers are waiting to be read');
      } catch (error) {
        refusal = toRefusal(error, callLog);
        gone.abort('refused');
      }

      leavePlace();
      for (const free of held) free();
      if (--callsInFlight === 0) onIdle?.();
      const code = refusal?.code ?? 'ok';
      const durationMs = performance.now() - start;
      span.end({ 'rpc.system': 'grpc', 'hookline.code': code }, refusal !== undefined);
      metrics.answers.inc({ code });
      metrics.calls.observe({ method: method.name, code }, (durationMs - waitedMs) / SECOND);
      // Emits and pulls that succeed are most of the traffic, and the metrics count them.
      const level = (permission === 'emit' || permission === 'pull') && !refusal ? 'debug' : 'info';
      callLog[level]({ code, durationMs: Math.round(durationMs) }, 'Call');
      return refusal;
    };
  }

  return { forMethod, idle, interruptAll };
}
