import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, createReadStream, fstatSync, openSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export const LOOPBACK = '127.0.0.1';

// Becomes mongod, leaving behind a watcher that reads a pipe from this process. However this process ends, the
// pipe closes and the watcher stops its own process group, which holds nothing else but mongod.
const WITH_WATCHER = 'umask 077; exec 3<&0 </dev/null; (read -r _ <&3; kill -TERM 0) & exec "$@" 3<&-';

export interface MongodProcess {
  pid: number;
  /** Resolves when the process has ended, for whatever reason. */
  exited: Promise<void>;
  /** Shuts down cleanly. */
  stop: () => Promise<void>;
  kill: () => Promise<void>;
}

export class MongodStartError extends Error {
  constructor(
    readonly reason: 'folder_in_use' | 'port_in_use' | 'other',
    message: string,
  ) {
    super(message);
  }
}

/** Runs mongod (or mongos) on loopback and resolves once it listens. It does not outlive this process. */
export async function spawnMongod(options: {
  program: string;
  port: number;
  logPath: string;
  args: string[];
}): Promise<MongodProcess> {
  const { program, port, logPath, args } = options;
  const network = ['--bind_ip', LOOPBACK, '--port', String(port), '--nounixsocket'];
  const log = openSync(logPath, 'a', 0o600);
  const logStart = fstatSync(log).size;
  // Detached, so that Ctrl-C in a terminal does not take the database from under work that is finishing.
  const child = spawn('/bin/sh', ['-c', WITH_WATCHER, 'mongod-watcher', program, ...network, ...args], {
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  await once(child, 'spawn');
  const exited = once(child, 'exit').then(() => undefined);
  const end = (signal: NodeJS.Signals) => () => {
    child.kill(signal);
    return exited;
  };

  for (;;) {
    const ending = child.signalCode ?? child.exitCode;
    const output = await text(createReadStream(logPath, { start: logStart }));
    if (ending !== null) throw startError(ending, output, logPath);
    if (output.includes('"Waiting for connections"')) break;
    await sleep(100);
  }
  return { pid: child.pid as number, exited, stop: end('SIGTERM'), kill: end('SIGKILL') };
}

function startError(ending: string | number, output: string, logPath: string): MongodStartError {
  const complaint = output.split('\n').find((line) => /"s":"[EF]"|^[^{]/.test(line)) ?? '';
  const advice =
    ending === 'SIGILL'
      ? 'This processor cannot run that build. Set HOOKLINE_MONGOD to another, or set MONGODB_URI.'
      : `Its log is ${logPath}.`;
  const message = `MongoDB stopped while starting (${ending}). ${advice}\n${complaint.slice(0, 1000)}`.trim();
  if (output.includes('DBPathInUse')) return new MongodStartError('folder_in_use', message);
  if (output.includes('Address already in use')) return new MongodStartError('port_in_use', message);
  return new MongodStartError('other', message);
}

/** The preferred loopback port if it is free, otherwise any free one. */
export async function freePort(preferred = 0): Promise<number> {
  const server = createServer().listen(preferred, LOOPBACK);
  try {
    await once(server, 'listening');
  } catch (error) {
    if (preferred === 0) throw error;
    return freePort();
  }
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
