import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { afterEach, expect, test } from '@jest/globals';
import { useDatabase } from '../support/database-pool.js';
import { ADMIN_KEY, testEnvironment } from '../support/environment.js';
import { poll } from '../support/poll.js';
import { reservePort } from '../support/ports.js';
import { MAIN } from '../support/process.js';
import { until } from '../support/until.js';

const uri = await useDatabase();
const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

// Becomes the command in its arguments, writing to a terminal that has been stopped as Ctrl-S would.
const ON_STOPPED_TERMINAL = `
import os, sys, termios
master, terminal = os.openpty()
os.set_inheritable(master, True)
termios.tcflow(terminal, termios.TCOOFF)
os.dup2(terminal, 1)
os.execv(sys.argv[1], sys.argv[1:])`;

async function serveWith(stdout, wrapper = []) {
  const [httpPort, metricsPort] = [await reservePort(), await reservePort()];
  const env = {
    PATH: process.env.PATH,
    ...testEnvironment(uri),
    HOOKLINE_HTTP_PORT: httpPort,
    HOOKLINE_METRICS_PORT: metricsPort,
  };
  const [program, ...args] = [...wrapper, process.execPath, MAIN, 'serve'];
  const child = spawn(program, args, { env, stdio: ['ignore', stdout, 'inherit'] });
  children.push(child);
  const get = (port, path, headers = {}) =>
    fetch(`http://127.0.0.1:${port}${path}`, { headers, signal: AbortSignal.timeout(10_000) });

  async function dropped() {
    const metrics = await (await get(metricsPort, '/metrics')).text();
    return Number(/^hookline_log_lines_dropped_total (\d+)/m.exec(metrics)?.[1]);
  }
  /** Makes a call that is logged. */
  async function call() {
    const headers = { authorization: `Bearer ${ADMIN_KEY}-wrong`, 'x-request-id': 'r'.repeat(64) };
    const answer = await get(httpPort, '/v1/webhooks', headers);
    await answer.text();
    expect(answer.status).toBe(401);
  }
  await until(async () => (await get(metricsPort, '/readyz').catch(() => undefined))?.ok);
  return {
    child,
    dropped,
    call,
    async callUntilLinesDrop() {
      for (let calls = 0; calls < 20_000 && !((await dropped()) > 0); calls += 50)
        await Promise.all(Array.from({ length: 50 }, call));
      expect(await dropped()).toBeGreaterThan(0);
    },
    async expectCleanStop() {
      child.kill('SIGTERM');
      await until(() => child.exitCode !== null || child.signalCode);
      expect(child.exitCode).toBe(0);
    },
  };
}

test('with standard output closed, it serves, counts each lost line and stops', async () => {
  const server = await serveWith('pipe');
  await once(server.child.stdout.destroy(), 'close');
  const before = await server.dropped();
  for (let i = 0; i < 3; i++) await server.call();
  await poll(() => server.dropped()).toBe(before + 3);
  await server.expectCleanStop();
});

test('with standard output on a full disk, it does the same', async () => {
  const full = openSync('/dev/full', 'w');
  const server = await serveWith(full).finally(() => closeSync(full));
  await server.call();
  expect(await server.dropped()).toBeGreaterThan(0);
  await server.expectCleanStop();
});

test('with a terminal that is stopped, it serves and stops', async () => {
  const server = await serveWith('ignore', ['python3', '-c', ON_STOPPED_TERMINAL]);
  await server.call();
  await server.expectCleanStop();
});

test('with a reader that takes nothing, it drops lines and stops', async () => {
  const server = await serveWith('pipe');
  await server.callUntilLinesDrop();
  await server.expectCleanStop();
});

test('a reader that comes back gets whole lines, and is told how many it missed', async () => {
  const server = await serveWith('pipe');
  await server.callUntilLinesDrop();
  let output = '';
  server.child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
  await poll(() => output).toContain('droppedLines');
  const dropped = await server.dropped();
  await server.expectCleanStop();
  await until(() => server.child.stdout.readableEnded);
  const lines = output
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter((line) => line.droppedLines)).toMatchObject([{ level: 'warn', droppedLines: dropped }]);
  expect(lines.at(-1).msg).toBe('Stopped');
});
