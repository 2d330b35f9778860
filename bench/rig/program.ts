// A program is a file in ../programs that runs in a process of its own and whose functions are called from here.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Scope } from './scope.js';

type Functions = Record<string, (...args: never[]) => unknown>;
type Start = (settings: never) => Promise<Functions>;

export type Remote<Local extends Functions> = {
  [Name in keyof Local]: (...args: Parameters<Local[Name]>) => Promise<Awaited<ReturnType<Local[Name]>>>;
};

interface Call {
  id: number;
  name: string;
  args: never[];
}

interface Answer {
  id: number;
  value?: unknown;
  error?: Error;
}

/** The program's side: `start` gets the settings and returns the functions to offer. */
export function offer(start: Start): void {
  const functions: Functions = {
    start: async (settings) => Object.keys(Object.assign(functions, await start(settings))),
  };
  process.on('disconnect', () => process.exit());
  process.on('message', async ({ id, name, args }: Call) => {
    try {
      process.send!({ id, value: await functions[name]!(...args) });
    } catch (error) {
      process.send!({ id, error });
    }
  });
}

export async function startProgram<Program extends Start>(
  scope: Scope,
  program: string,
  settings: Parameters<Program>[0],
) {
  const child = fork(join(import.meta.dirname, `programs/${program}.mjs`), {
    serialization: 'advanced',
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const exited = once(child, 'exit');
  scope.defer(() => (child.kill('SIGKILL'), exited));

  const waiting = new Map<number, (answer: Omit<Answer, 'id'>) => void>();
  const ended = { error: new Error(`The ${program} process has ended`) };
  let calls = 0;
  child.on('message', (answer: Answer) => waiting.get(answer.id)?.(answer));
  child.on('exit', () => waiting.forEach((settle) => settle(ended)));

  async function call(name: string, ...args: unknown[]) {
    const id = calls++;
    const { value, error } = await new Promise<Omit<Answer, 'id'>>((settle) => {
      waiting.set(id, settle);
      child.send({ id, name, args }, (failure) => failure && settle(ended));
    });
    waiting.delete(id);
    if (error) throw error;
    return value;
  }

  const names = (await call('start', settings)) as string[];
  const remote = Object.fromEntries(names.map((name) => [name, call.bind(null, name)]));
  return { ...(remote as unknown as Remote<Awaited<ReturnType<Program>>>), pid: child.pid! };
}
