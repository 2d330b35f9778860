import { credentials } from '@grpc/grpc-js';
import { afterEach, expect, test } from '@jest/globals';
import { pino } from 'pino';
import { type Gateway, startGateway } from '../../src/gateway/server.js';

let gateway: Gateway;
afterEach(() => gateway.close());

// The page is static, so these gateways never call their API.
async function portalUrl(frameAncestors: string[] = []) {
  gateway = await startGateway({
    host: '127.0.0.1',
    port: 0,
    apiAddress: '127.0.0.1:0',
    apiCredentials: credentials.createInsecure(),
    frameAncestors,
    log: pino({ level: 'silent' }),
  });
  return `http://127.0.0.1:${gateway.port}/portal/`;
}

const policyOf = (response: Response) => response.headers.get('content-security-policy')?.split('; ');

test.each([
  ['', 'text/html'],
  ['main.js', 'text/javascript'],
  ['main.css', 'text/css'],
])('/portal/%s is %s, served without a key under a strict policy', async (file, type) => {
  const response = await fetch((await portalUrl()) + file);

  expect(response.status).toBe(200);
  expect(await response.text()).not.toBe('');
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': `${type}; charset=utf-8`,
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  });
  expect(policyOf(response)).toEqual([
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "frame-ancestors 'none'",
  ]);
});

test('only the listed origins may frame the page', async () => {
  const response = await fetch(await portalUrl(['https://app.example.com', 'http://localhost:3000']));
  expect(policyOf(response)).toContain('frame-ancestors https://app.example.com http://localhost:3000');
});

test('the redirect that adds the slash keeps a path prefix', async () => {
  const response = await fetch((await portalUrl()).slice(0, -1), { redirect: 'manual' });
  const target = new URL(response.headers.get('location') ?? '', 'https://example.com/hooks/portal');
  expect([response.status, target.href]).toEqual([308, 'https://example.com/hooks/portal/']);
});

test.each(['index.html', '..%2Fsrc%2Fpackage-root.js'])('/portal/%s is not served', async (file) => {
  expect((await fetch((await portalUrl()) + file)).status).toBe(404);
});
