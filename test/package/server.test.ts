import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { startServer, type ServerProcess } from '../support/process.js';
import { startReceiver, type Receiver } from '../support/receiver.js';
import { Rest } from '../support/rest.js';
import { until } from '../support/until.js';
import { installInEmptyProject, pack, run, snapshotRepository, userEnv } from './workspace.js';

const scratch = mkdtempSync(join(tmpdir(), 'hookline-package-'));
const repository = join(scratch, 'repository');
let packed: Awaited<ReturnType<typeof pack>>;
let receiver: Receiver;

beforeAll(async () => {
  receiver = await startReceiver();
  packed = await pack(await snapshotRepository(repository));
});
afterAll(async () => {
  await receiver.close();
  rmSync(scratch, { recursive: true });
});

test('the tarball holds what the server needs and no sources or tests', () => {
  const needed = [
    'LICENSE',
    'dist/src/cli/main.js',
    'docs/monitoring/alerts.yml',
    'docs/monitoring/dashboard.json',
    'proto/hookline/v1/event.proto',
    'scripts/emulate-x64.sh',
  ];
  expect(packed.files).toEqual(expect.arrayContaining(needed));
  expect(packed.files.filter((path) => /^(src|test|clients)\//.test(path))).toEqual([]);
});

describe.each([
  // With no install scripts at all, because npm may refuse those that the user has not approved.
  // This server finds a mongod by itself, as on a user's machine.
  { source: 'tarball', args: () => ['--ignore-scripts', packed.tarball], mongod: '' },
  {
    source: 'git URL',
    args: () => [`git+${pathToFileURL(repository)}`],
    mongod: process.env.HOOKLINE_MONGOD!,
  },
])('installed from a $source, npx hookline serve', ({ source, args, mongod }) => {
  let server: ServerProcess;
  const firstKey = () => until(() => /export HOOKLINE_KEY=(\S+)\n/.exec(server.output())?.[1]);

  beforeAll(async () => {
    const cwd = await installInEmptyProject(join(scratch, source), ...args());
    const env = {
      PATH: userEnv.PATH!,
      HOOKLINE_MONGOD: mongod,
      HOOKLINE_GRPC_PORT: '0',
      HOOKLINE_HTTP_PORT: '0',
      HOOKLINE_ALLOW_DESTINATIONS: receiver.origin,
    };
    server = await startServer(env, { cwd, command: ['npx', '--no', 'hookline', 'serve'] });
  });
  afterAll(async () => {
    if (!server) return;
    // npx does not pass a signal on through its shell, so the server gets it by the id in its own log.
    process.kill(Number(/"pid":(\d+)/.exec(server.output())![1]), 'SIGTERM');
    await server.exited;
  }, 90_000);

  test('registers, emits and delivers on the embedded database', async () => {
    const api = new Rest(server.httpUrl, await firstKey());
    const inbox = receiver.inbox();
    const { secret } = await api.ok('POST', '/v1/webhooks', { url: inbox.url });
    const { event } = await api.ok('POST', '/v1/events', { type: 'invoice.paid', data: { total: 42 } });

    const { text, headers } = await inbox.request();
    expect(new Webhook(secret).verify(text, headers)).toMatchObject({ id: event.id, data: { total: 42 } });
  });

  test('runs a transform, whose WebAssembly it finds among its dependencies', async () => {
    const transform = 'function transform({ type }) { return { body: type.toUpperCase() } }';
    const api = new Rest(server.httpUrl, await firstKey());
    expect(await api.ok('POST', '/v1/transforms/preview', { transform, eventType: 'a.b' })).toMatchObject({
      body: 'A.B',
    });
  });

  test('prints a command that gives a console link, in any folder', async () => {
    const command = await until(
      () => /^ {2}HOOKLINE_ADMIN_KEY=.*\n.* console.*\n/m.exec(server.output())?.[0],
    );
    const link = await run(tmpdir(), 'sh', '-c', `export HOOKLINE_KEY=${await firstKey()}\n${command}`);
    const [page, token] = link.trim().split('#');
    expect(page).toBe(`${server.httpUrl}/console/`);
    expect((await new Rest(server.httpUrl, token).get('/v1/overview')).status).toBe(200);
  });

  test('serves the OpenAPI document', async () => {
    const document = await new Rest(server.httpUrl).ok('GET', '/openapi.json');
    expect(Object.keys(document.paths)).toContain('/v1/events');
  });

  test('serves the portal with its script and styles', async () => {
    const portal = `${server.httpUrl}/portal/`;
    const page = await (await fetch(portal)).text();
    for (const asset of ['main.js', 'main.css']) {
      expect(page).toContain(asset);
      expect((await fetch(portal + asset)).status).toBe(200);
    }
  });
});
