import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readSettings } from '../src/cli/service/settings.js';

test('the defaults are loopback, six attempts, 90 days and no trusted destination', () => {
  expect(readSettings({})).toMatchObject({
    host: '127.0.0.1',
    grpcPort: 50051,
    httpPort: 8080,
    roles: new Set(['api', 'worker', 'gateway']),
    policy: {
      allowedOrigins: new Set(),
      retrySchedule: [60_000, 300_000, 1_800_000, 7_200_000, 43_200_000],
      retentionMs: 90 * 86_400_000,
      signatureHeader: 'Hookline-Signature',
    },
  });
});

test('values read the same as people type them', () => {
  const typed = readSettings({
    HOOKLINE_RETRY_SCHEDULE: ' 500ms, 1.5 s ,\r',
    HOOKLINE_ALLOW_DESTINATIONS: 'HTTP://Localhost:9000/, https://db.internal:443',
    HOOKLINE_ROLES: 'API, Worker',
    HOOKLINE_HTTP_PORT: '',
  });
  const clean = readSettings({
    HOOKLINE_RETRY_SCHEDULE: '500ms,1500ms',
    HOOKLINE_ALLOW_DESTINATIONS: 'http://localhost:9000,https://db.internal',
    HOOKLINE_ROLES: 'api,worker',
  });
  expect(typed).toEqual(clean);
});

test.each([
  ['MONGODB_URI', 'localhost:27017'],
  ['HOOKLINE_GRPC_PORT', '70000'],
  ['HOOKLINE_HTTP_PORT', '80a'],
  ['HOOKLINE_ADMIN_KEY', 'hush-too-short'],
  ['HOOKLINE_ENCRYPTION_KEY', Buffer.alloc(16).toString('base64')],
  ['HOOKLINE_ALLOW_DESTINATIONS', 'http://127.0.0.1:9001/hook'],
  ['HOOKLINE_ALLOW_DESTINATIONS', 'https://*.example.com'],
  ['HOOKLINE_ALLOW_DESTINATIONS', 'localhost:9000'],
  ['HOOKLINE_RETRY_SCHEDULE', '60,300'],
  ['HOOKLINE_RETENTION', '0h'],
  ['HOOKLINE_RETENTION', '3M'],
  ['HOOKLINE_SIGNATURE_HEADER', 'webhook-signature'],
  ['HOOKLINE_SIGNATURE_HEADER', 'My Signature'],
  ['HOOKLINE_ROLES', 'api,sender'],
  ['HOOKLINE_PROXY_URL', 'socks5://hush@127.0.0.1'],
  ['HOOKLINE_SMTP_URL', 'mail.example.org'],
  ['HOOKLINE_FRAME_ANCESTORS', "https://a.example.com; script-src 'unsafe-inline'"],
  ['HOOKLINE_TLS_CERT_FILE', '/no/such/file'],
])('a bad %s is named, with what it takes and without its value', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(new RegExp(`^${name} must be \\S`));
  expect(() => readSettings({ [name]: value })).not.toThrow(value);
});

test('a gateway on its own must be told where the API is', () => {
  expect(() => readSettings({ HOOKLINE_ROLES: 'gateway' })).toThrow('HOOKLINE_API_URL');
});

test('the manual lists exactly the settings that are read', () => {
  const read = new Set();
  readSettings(new Proxy({}, { get: (_, name) => void read.add(name) }));
  const manual = readFileSync(new URL('../docs/settings.md', import.meta.url), 'utf8');
  expect(new Set([...manual.matchAll(/^\| `([A-Z_]+)`/gm)].map(([, name]) => name))).toEqual(read);
});
