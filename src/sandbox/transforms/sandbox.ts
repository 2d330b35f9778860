import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import releaseSync from '@jitl/quickjs-wasmfile-release-sync';
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  Scope,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
  type QuickJSWASMModule,
  type SuccessOrFail,
} from 'quickjs-emscripten-core';
import { processorMs } from '../thread-slice.js';
import { BRIDGE } from './bridge.js';
import { MEMORY_LIMIT_MB, TIME_LIMIT_MS } from './limits.js';
import { markNumbers, NUMBER_TEXTS } from './number-texts.js';
import { readResult, readThrown, SCRIPT_NAME, type ScriptFailure, type ScriptResult } from './read-result.js';

const PAGES_PER_MB = 16;
const INITIAL_MEMORY_MB = 16;
const STACK_BYTES = 256 * 1024;
/** Keeping the texts of numbers slows `JSON.stringify`, through no fault of the script. */
const TEXTS_MS_PER_KIB = 1;

export const TOO_SLOW = `it ran for more than ${TIME_LIMIT_MS} ms`;
const TOO_GREEDY = `it used more than ${MEMORY_LIMIT_MB} MB of memory`;

const wasmFile = new URL(import.meta.resolve('@jitl/quickjs-wasmfile-release-sync/wasm'));
const wasmModule = await WebAssembly.compile(await readFile(wasmFile));

/** What a script's two arguments are made from. */
export interface ScriptInput {
  envelope: string;
  /** Where the text of the data begins in the envelope. */
  dataStart: number;
  /** The public id. */
  orgId: string;
}

/** Carries a script's failure out of the steps of a run. */
class Thrown extends Error {
  constructor(readonly failure: ScriptFailure) {
    super(failure.problem);
  }
}

/** Returns the function that says whether the time is up. Processor time is dear to read, and never ahead of the clock. */
function startTimer(limitMs: number): () => boolean {
  const [startedAt, spentBefore] = [performance.now(), processorMs()];
  return () => performance.now() - startedAt > limitMs && processorMs() - spentBefore > limitMs;
}

function runIn(
  context: QuickJSContext,
  scope: Scope,
  script: string,
  input: ScriptInput | undefined,
): ScriptResult {
  let isOverdue = () => false;
  function valueOf(result: SuccessOrFail<QuickJSHandle, QuickJSHandle>): QuickJSHandle {
    if (!result.error) return scope.manage(result.value);
    const failure = readThrown(context.dump(scope.manage(result.error)), script);
    // With no memory left for an error, QuickJS throws null.
    if (/^(InternalError: out of memory|null$|$)/.test(failure.problem)) failure.problem = TOO_GREEDY;
    throw new Thrown(isOverdue() && failure.problem !== TOO_GREEDY ? { problem: TOO_SLOW } : failure);
  }
  const evaluate = (code: string, name = 'bridge.js') =>
    valueOf(context.evalCode(code, name, { type: 'global' }));
  const call = (target: QuickJSHandle, ...args: QuickJSHandle[]) =>
    valueOf(context.callFunction(target, context.undefined, args));
  const text = (value: string) => scope.manage(context.newString(value));

  const { envelope = '{}', dataStart = 0, orgId = '' } = input ?? {};
  const mark = randomBytes(9).toString('base64url');
  const { json, tables } = markNumbers(envelope, script, mark);
  const texts = tables ? call(evaluate(NUMBER_TEXTS), text(tables), text(mark)) : context.undefined;
  const bridge = call(evaluate(BRIDGE), text(json), text(mark), texts);
  const [event, print] = ['event', 'print'].map((name) => scope.manage(context.getProp(bridge, name))) as [
    QuickJSHandle,
    QuickJSHandle,
  ];
  const scriptContext = scope.manage(context.newObject());
  context.setProp(scriptContext, 'orgId', text(orgId));
  context.setProp(scriptContext, 'dataJson', text(envelope.slice(dataStart, -1)));

  isOverdue = startTimer(TIME_LIMIT_MS + (tables ? (TEXTS_MS_PER_KIB * envelope.length) / 1024 : 0));
  context.runtime.setInterruptHandler(isOverdue);
  evaluate(script, SCRIPT_NAME);
  const transform = evaluate(
    "if (typeof transform !== 'function') throw 'it must define a function transform(event)'; transform",
  );
  if (!input) return { body: '', headers: {} };
  const result = call(transform, event, scriptContext);
  // QuickJS does not ask about the time inside one built-in function.
  if (isOverdue()) return { problem: TOO_SLOW };
  // Printing a large event is not the script's time.
  context.runtime.removeInterruptHandler();
  return readResult(context.getString(call(print, result)), Buffer.byteLength(envelope));
}

/**
 * QuickJS in WebAssembly. A script is given no function of the host, so it has no network, files, timers or
 * environment. Each run has a runtime of its own, and so leaves nothing behind.
 */
export class Sandbox {
  /** False once a run has been cut short or has filled the memory, after which the engine cannot be trusted. */
  isSound = true;

  private constructor(private readonly engine: QuickJSWASMModule) {}

  static async create(): Promise<Sandbox> {
    // QuickJS's own memory limit does not bound the total.
    const wasmMemory = new WebAssembly.Memory({
      initial: INITIAL_MEMORY_MB * PAGES_PER_MB,
      maximum: MEMORY_LIMIT_MB * PAGES_PER_MB,
    });
    const options = { wasmModule, wasmMemory, emscriptenModule: { printErr: () => undefined } };
    const variant = newVariant(
      releaseSync as unknown as QuickJSSyncVariant,
      options as Parameters<typeof newVariant>[1],
    );
    return new Sandbox(await newQuickJSWASMModuleFromVariant(variant));
  }

  /** With no input it only loads the script. */
  run(script: string, input: ScriptInput | undefined): ScriptResult {
    this.isSound = false;
    const scope = new Scope();
    let result: ScriptResult;
    try {
      const runtime = scope.manage(this.engine.newRuntime({ maxStackSizeBytes: STACK_BYTES }));
      result = runIn(scope.manage(runtime.newContext()), scope, script, input);
    } catch (error) {
      // Anything else is a trap of the engine itself, such as a stack or an allocation that it did not check.
      if (!(error instanceof Thrown)) return { problem: 'it went beyond what the engine can do' };
      result = error.failure;
    }
    if (!('problem' in result && result.problem === TOO_GREEDY)) this.isSound = disposes(scope);
    return result;
  }
}

/** QuickJS aborts if it finds that a run has leaked an object. */
function disposes(scope: Scope): boolean {
  try {
    scope.dispose();
    return true;
  } catch {
    return false;
  }
}
