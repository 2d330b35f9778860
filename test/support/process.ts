import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { packageRoot } from '../../src/support/package-root.js';
import { until } from './until.js';

export const MAIN = join(packageRoot, 'dist/src/cli/main.js');

export interface SpawnOptions {
  /** By default the built `hookline serve`. */
  command?: string[];
  cwd?: string;
  /** Makes it the leader of a process group. */
  detached?: boolean;
}

/** Starts a real process with these settings and none of the developer's own. */
export function spawnHookline(env: Record<string, string>, { command, cwd, detached }: SpawnOptions = {}) {
  const [program, ...args] = command ?? [process.execPath, MAIN, 'serve'];
  const inherited = Object.entries(process.env).filter(
    ([name]) => name === 'HOOKLINE_MONGOD' || !/^(HOOKLINE_|MONGODB_|OTEL_|AWS_|NODE_OPTIONS)/.test(name),
  );
  const settings = { ...Object.fromEntries(inherited), AWS_EC2_METADATA_DISABLED: 'true', ...env };
  const child = spawn(program!, args, { cwd, detached, env: settings });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  const exited = once(child, 'close').then(([code]) => code as number | null);
  const signal = (name: NodeJS.Signals) => (child.kill(name), exited);
  return {
    child,
    pid: child.pid!,
    /** Resolves with the exit code. */
    exited,
    output: () => output,
    stop: () => signal('SIGTERM'),
    kill: () => signal('SIGKILL'),
  };
}

/** Starts a server and waits until it is ready. */
export async function startServer(env: Record<string, string>, options?: SpawnOptions) {
  const server = spawnHookline(env, options);
  const readyLine = () => /^.*"Hookline is ready".*\n/m.exec(server.output())?.[0];
  await until(() => readyLine() ?? server.child.exitCode !== null, { timeoutMs: 180_000 }).catch(server.kill);
  const line = readyLine();
  if (!line) throw new Error(`The server did not start:\n${server.output()}`);
  const { httpUrl, grpcAddress, metricsUrl } = JSON.parse(line) as Record<string, string>;
  return { ...server, httpUrl: httpUrl!, grpcAddress: grpcAddress!, metricsUrl: metricsUrl! };
}

export type ServerProcess = Awaited<ReturnType<typeof startServer>>;
