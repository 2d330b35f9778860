// What the threads of the pool run for transforms. `tasks.ts` is the other side.
import {
  processorMs,
  runUntilTimeout,
  TURN_MS,
  type Outcome,
  type Turn,
} from '../concurrency/thread-turn.js';
import { TIME_LIMIT_MS } from './limits.js';
import type { ScriptResult } from './read-result.js';
import { Sandbox, TOO_SLOW } from './sandbox.js';

export interface Run {
  script: string;
  envelope?: string;
}

// Reading the event and printing the result are not the script's time.
const BRIDGE_MS = 50;
const BRIDGE_MS_PER_KIB = 1;

let sandbox = await Sandbox.create();
// WebAssembly is compiled as it first runs, which must not count against the first script.
sandbox.run('const transform = (event) => ({ body: [event, /a/.test(`${1}`)] })', '{}');

/** Ends a script that is stuck inside one built-in function, which the sandbox's own timer cannot. */
async function runWatched({ script, envelope }: Run): Promise<ScriptResult> {
  const limitMs = TIME_LIMIT_MS + BRIDGE_MS + (BRIDGE_MS_PER_KIB * (envelope?.length ?? 0)) / 1024;
  // The timeout runs by the clock, so a script that a busy machine kept from the processor starts over.
  for (let timeoutMs = limitMs * 1.25; ; timeoutMs *= 2) {
    if (!sandbox.isSound) sandbox = await Sandbox.create();
    const finished: ScriptResult[] = [];
    const start = processorMs();
    runUntilTimeout(timeoutMs, () => finished.push(sandbox.run(script, envelope)));
    if (finished[0]) return finished[0];
    if (processorMs() - start >= limitMs) return { problem: TOO_SLOW };
  }
}

export async function runTransforms({ inputs }: Turn): Promise<Outcome<ScriptResult>[]> {
  const outcomes: Outcome<ScriptResult>[] = [];
  const turnEnd = performance.now() + TURN_MS;
  for (const input of inputs) {
    outcomes.push({ output: await runWatched(JSON.parse(input) as Run) });
    if (performance.now() >= turnEnd) break;
  }
  return outcomes;
}
