// The two pages that start a Hookline of their own. The only change to their commands is the ports.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { packageRoot } from '../../src/support/package-root.js';
import { poll } from '../support/poll.js';
import { reservePort } from '../support/ports.js';
import { MAIN, spawnHookline } from '../support/process.js';
import { until } from '../support/until.js';
import { blocksOf, read } from './pages.js';

let folder, ports;
const terminals = [];

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), 'hookline-first-steps-'));
  ports = { 3000: await reservePort(), 8080: await reservePort(), 50051: await reservePort() };
});

afterEach(async () => {
  await Promise.all(terminals.splice(0).map((terminal) => terminal.interrupt()));
  rmSync(folder, { recursive: true });
});

const onFreePorts = (code: string) => code.replace(/\b(3000|8080)\b/g, (port) => ports[port]);

function open(script: string, variables = {}) {
  const env = {
    HOOKLINE_HTTP_PORT: String(ports[8080]),
    HOOKLINE_GRPC_PORT: String(ports[50051]),
    HOOKLINE_ADDRESS: `127.0.0.1:${ports[50051]}`,
    ...variables,
  };
  const command = ['bash', '--norc', '-euo', 'pipefail', '-c', onFreePorts(script)];
  const shell = spawnHookline(env, { command, cwd: folder, detached: true });
  const terminal = {
    ...shell,
    /** Ctrl-C, which reaches the whole process group. */
    async interrupt() {
      if (shell.child.exitCode === null && shell.child.signalCode === null)
        process.kill(-shell.pid, 'SIGINT');
      await shell.exited;
    },
  };
  terminals.push(terminal);
  return terminal;
}

async function run(script: string, variables = {}) {
  const { exited, output } = open(script, variables);
  expect({ code: await exited, output: output() }).toMatchObject({ code: 0 });
  return output();
}

test('getting started leads to a verified webhook, a failure and its replay', async () => {
  for (const name of ['package.json', 'node_modules', 'scripts', 'dist'])
    symlinkSync(join(packageRoot, name), join(folder, name));
  const blocks = blocksOf(read('docs/getting-started.md'), 'shell');
  const [start, register, receive, emit, emitAgain, list, replay, link, ...rest] = blocks;
  expect(rest).toEqual([]);

  const server = open(start);
  const isReady = (output) => /export HOOKLINE_KEY=\S+\n/.test(output);
  const [, HOOKLINE_KEY] = /HOOKLINE_KEY=(\S+)/.exec(
    await until(server.output, { isReady, timeoutMs: 180_000 }),
  );
  const inThirdTerminal = (script) => run(script, { HOOKLINE_KEY });
  const WEBHOOK_SECRET = await run(`${register}printf %s "$WEBHOOK_SECRET"`, { HOOKLINE_KEY });
  async function startReceiver() {
    const receiver = open(receive, { WEBHOOK_SECRET });
    await poll(receiver.output).toBe('Listening\n');
    return receiver;
  }

  const first = await startReceiver();
  await inThirdTerminal(emit);
  await poll(first.output).toContain('Verified invoice.paid { invoice: 1 }');
  await poll(() => inThirdTerminal(list)).toContain('delivered');
  await first.interrupt();

  await inThirdTerminal(emitAgain);
  await poll(() => inThirdTerminal(list)).toMatch(/ failed +2 .*refused.*\n.* delivered +1 /);

  const second = await startReceiver();
  await inThirdTerminal(replay);
  await poll(second.output).toBe('Listening\nVerified invoice.paid { invoice: 2 }\n');
  expect(await inThirdTerminal(link)).toContain(`http://127.0.0.1:${ports[8080]}/portal/#`);
});

test('the script for CI starts Hookline, and the example test passes against it', async () => {
  const page = read('docs/testing.md');
  mkdirSync(join(folder, 'node_modules/.bin'), { recursive: true });
  symlinkSync(MAIN, join(folder, 'node_modules/.bin/hookline'));
  writeFileSync(join(folder, 'billing.test.mjs'), onFreePorts(blocksOf(page, 'js')[0]));
  expect(await run(blocksOf(page, 'shell')[0], { TMPDIR: folder })).toMatch(/pass 1\n.*fail 0\n/);
});
