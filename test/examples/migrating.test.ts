// Runs the manual's commands in order, from a stand-in for Svix and to a real receiver.
import { execFile } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { jsonLines } from '../cli/command.js';
import { useHookline } from '../support/harness.js';
import { MAIN } from '../support/process.js';
import { startSvix, SVIX_TOKEN } from '../support/svix-server.js';
import { blocksOf, MIGRATING, read } from './pages.js';

const hookline = useHookline();
const scratch = mkdtempSync(join(tmpdir(), 'hookline-migrating-'));
afterAll(() => rmSync(scratch, { recursive: true }));

test('both migrations, the cut-over and the way back work as they are printed', async () => {
  const inbox = hookline.receiver.inbox();
  const endpoints = [{ id: 'ep_1', url: 'https://acme.example.com/hooks' }];
  const svix = await startSvix({ applications: [{ id: 'app_1', uid: 'acme', name: 'Acme', endpoints }] });
  symlinkSync(MAIN, join(scratch, 'hookline'));
  writeFileSync(join(scratch, 'openapi.yaml'), 'webhooks:\n  orders/paid:\n    post: { summary: Paid }\n');
  const script = blocksOf(read(MIGRATING), 'sh')
    .join('\n')
    .replace('https://globex.example.com/hooks', inbox.url);
  const env = {
    PATH: `${scratch}:${process.env.PATH}`,
    HOOKLINE_ADDRESS: hookline.grpcAddress,
    HOOKLINE_ADMIN_KEY: hookline.adminKey,
    HOOKLINE_ALLOW_DESTINATIONS: hookline.receiver.origin,
    SVIX_URL: svix.url,
    SVIX_AUTH_TOKEN: SVIX_TOKEN,
  };
  await promisify(execFile)('bash', ['--norc', '-euo', 'pipefail', '-c', script], {
    env,
    cwd: scratch,
  }).finally(svix.close);

  expect(jsonLines(readFileSync(join(scratch, 'hookline.jsonl'), 'utf8'))).toMatchObject([
    { kind: 'eventType', name: 'orders/paid' },
    { kind: 'eventType', name: 'orders/create' },
    { kind: 'org', id: 'globex' },
    { kind: 'endpoint', uid: 'hook-17' },
    { kind: 'org', id: 'acme' },
    { kind: 'endpoint', uid: 'ep_1', format: 'raw', signatures: ['svix'] },
  ]);
  // The pause may have come before the request left.
  await hookline.admin.ok('POST', '/v1/orgs/globex/resume', {});
  const { text, headers } = await inbox.request();
  expect(text).toBe('{"id": 1001}');
  const mac = createHmac('sha256', 'the secret that it has today').update(text).digest('hex');
  expect(headers['x-shop-signature']).toBe(`sha256=${mac}`);
}, 180_000);
