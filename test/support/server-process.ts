import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { until } from './until.js';

const START_MS = 240_000;

/** Starts a server's program, and waits until it is ready. `kill` is a SIGKILL. */
export async function startServerProcess(
  [program, ...args]: string[],
  options: SpawnOptions,
  isReady: (output: string) => boolean | Promise<boolean>,
) {
  const child = spawn(program!, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output = (output + text).slice(-100_000)));
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  async function kill() {
    child.kill('SIGKILL');
    await exited;
  }

  await until(async () => !isRunning() || isReady(output), { timeoutMs: START_MS }).catch(kill);
  if (!isRunning()) throw new Error(`${program} did not start:\n${output}`);
  return { pid: child.pid!, output: () => output, kill };
}

/** Whether a server answers at the URL with a 2xx. */
export const answers = (url: string) =>
  fetch(url).then(
    async (response) => (await response.arrayBuffer(), response.ok),
    () => false,
  );
