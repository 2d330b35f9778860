import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readSettings } from '../../src/app/settings/settings.js';
import { KNOWN_VARIABLES, refuseMisspeltVariables } from '../../src/app/settings/variable-names.js';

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
  ['HOOKLINE_USER_AGENT', 'Our Webhooks'],
  ['HOOKLINE_USER_AGENT', 'Ours/1 \r\nX-Other: 1'],
  ['HOOKLINE_NAT64_PREFIX', '64:ff9b:1::/80'],
  ['HOOKLINE_NAT64_PREFIX', '64:ff9b:1::1/96'],
  ['HOOKLINE_NAT64_PREFIX', '64:ff9b::/32'],
  ['HOOKLINE_NAT64_PREFIX', '::ffff:0:0/96'],
  ['HOOKLINE_NAT64_PREFIX', '10.0.0.0/32'],
  ['HOOKLINE_FRAME_ANCESTORS', "https://a.example.com; script-src 'unsafe-inline'"],
  ['HOOKLINE_TLS_CERT_FILE', '/no/such/file'],
])('a bad %s is named, with what it takes and without its value', (name, value) => {
  expect(() => readSettings({ [name]: value })).toThrow(new RegExp(`^${name} must be \\S`));
  expect(() => readSettings({ [name]: value })).not.toThrow(value);
});

test.each([
  [{}, true],
  [{ OTEL_SDK_DISABLED: 'false', OTEL_TRACES_EXPORTER: 'console, OTLP' }, true],
  [{ OTEL_SDK_DISABLED: 'TRUE' }, false],
  [{ OTEL_SDK_DISABLED: 'true', OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'unix:///otel.sock' }, false],
  [{ OTEL_TRACES_EXPORTER: 'none' }, false],
  [{ OTEL_TRACES_EXPORTER: 'zipkin' }, false],
])('with a collector and %j, sending traces is %s', (env, isOn) => {
  const { otlpTracesUrl } = readSettings({ OTEL_EXPORTER_OTLP_ENDPOINT: 'http://localhost:4318', ...env });
  expect(otlpTracesUrl).toBe(isOn ? 'http://localhost:4318/v1/traces' : undefined);
});

test.each(['ignoreTLS=true', 'opportunisticTLS=1', 'requireTLS=no', 'tls.rejectUnauthorized=false'])(
  'the mail option %s is refused by name where it would expose a password',
  (option) => {
    const read = (server) => () => readSettings({ HOOKLINE_SMTP_URL: `smtp://${server}?${option}` });
    expect(read('me:hush@mail.example.com')).toThrow(
      `HOOKLINE_SMTP_URL must not set ${option.split('=')[0]}`,
    );
    expect(read('me:hush@mail.example.com')).not.toThrow('hush');
    for (const server of ['mail.example.com', 'me:hush@localhost', 'me:hush@[::1]:25'])
      expect(read(server)).not.toThrow();
  },
);

test('a gateway on its own must be told where the API is', () => {
  expect(() => readSettings({ HOOKLINE_ROLES: 'gateway' })).toThrow('HOOKLINE_API_URL');
});

test('the manual lists exactly the settings that are read', () => {
  const read = new Set();
  const given = { HOOKLINE_DESTINATION_KINDS: 'sqs' };
  readSettings(new Proxy(given, { get: (_, name) => (read.add(name), given[name]) }));
  const manual = readFileSync(new URL('../../docs/settings.md', import.meta.url), 'utf8');
  expect(new Set([...manual.matchAll(/^- `([A-Z\d_]+)`/gm)].map(([, name]) => name))).toEqual(read);
});

test.each([
  ['HOOKLINE_RETENTON', 'HOOKLINE_RETENTION'],
  ['HOOKLINE_RETRY_SHEDUEL', 'HOOKLINE_RETRY_SCHEDULE'],
  ['HOOKLINE_ALLOWED_PORTS', 'HOOKLINE_ALLOW_PORTS'],
  ['HOOKLINE_ADMINKEY', 'HOOKLINE_ADMIN_KEY'],
  ['HOOKLINE_log_level', 'HOOKLINE_LOG_LEVEL'],
  ['HOOKLINE_ADRESS', 'HOOKLINE_ADDRESS'],
  ['HOOKLINE_KYE', 'HOOKLINE_KEY'],
])('%s stops the start, which names %s and not the value', (name, meant) => {
  expect(() => readSettings({ [name]: 'hush' })).toThrow(new RegExp(`^${name} .* ${meant}\\b`));
  expect(() => readSettings({ [name]: 'hush' })).not.toThrow('hush');
  expect(() => readSettings({ [name]: ' ' })).not.toThrow();
});

test("the variables of the command line, the tests and a user's own programs are no misspellings", () => {
  const folder = new URL('../../src/cli/', import.meta.url);
  const ofCommands = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts'))
    .flatMap((path) => readFileSync(new URL(path, folder), 'utf8').match(/HOOKLINE_\w+/g) ?? []);
  expect(KNOWN_VARIABLES).toEqual(expect.arrayContaining(ofCommands));
  const others = [
    'TEST_SUITE',
    'TEST_ADDRESS',
    'TEST_MONGODB_URI',
    'SOAK_EVENTS',
    'URL',
    'TAG',
    'DB',
    'ORG_ID',
  ];
  const names = [...KNOWN_VARIABLES, ...others.map((name) => `HOOKLINE_${name}`)];
  expect(() => refuseMisspeltVariables(Object.fromEntries(names.map((name) => [name, '1'])))).not.toThrow();
});

test('what Kubernetes injects for a Service counts as unset', () => {
  const injected = ['', '_HTTP', '_GRPC', '_METRICS', '_METRIC', '_API'].flatMap((service) =>
    Object.entries({
      SERVICE_HOST: '10.96.0.7',
      SERVICE_PORT: '8080',
      SERVICE_PORT_HTTP: '8080',
      PORT: 'tcp://10.96.0.7:8080',
      PORT_8080_TCP: 'tcp://10.96.0.7:8080',
      PORT_8080_TCP_PROTO: 'tcp',
      PORT_8080_TCP_PORT: '8080',
      PORT_8080_TCP_ADDR: '10.96.0.7',
    }).map(([name, value]) => [`HOOKLINE${service}_${name}`, value]),
  );
  expect(readSettings(Object.fromEntries(injected))).toEqual(readSettings({}));
  expect(() => readSettings({ HOOKLINE_PROXY_URL: 'tcp://10.96.0.7:8080' })).toThrow('HOOKLINE_PROXY_URL');
});
