import { afterEach } from '@jest/globals';
import { MAIN, spawnHookline } from '../support/process.js';
import { until } from '../support/until.js';

const started = [];
afterEach(() => Promise.all(started.splice(0).map((command) => command.kill())));

/** The built `hookline` command, as a process, for one server and key. */
export function commandFor(address: string, key: string) {
  function start(...args: string[]) {
    const env = { HOOKLINE_ADDRESS: address, HOOKLINE_KEY: key };
    const running = spawnHookline(env, { command: [process.execPath, MAIN, ...args] });
    started.push(running);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) running.child[name].on('data', (text) => (output[name] += text));
    return {
      child: running.child,
      output,
      prints: (text: string) => until(() => running.output().includes(text)),
      ended: running.exited.then((code) => ({ code, ...output })),
    };
  }

  function pipe(input: string | Buffer, ...args: string[]) {
    const { child, ended } = start(...args);
    // The command may end without reading it all.
    child.stdin.on('error', () => undefined).end(input);
    return ended;
  }

  const run = (...args: string[]) => pipe('', ...args);

  /** The objects that a command that must succeed prints with --json. */
  async function json(...args: string[]) {
    const { code, stdout, stderr } = await run(...args, '--json');
    if (code !== 0) throw new Error(`hookline ${args.join(' ')} exited ${code}: ${stderr}`);
    return jsonLines(stdout);
  }

  return { start, pipe, run, json };
}

export function jsonLines(text: string) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
