import { expect, test } from '@jest/globals';
import { DAY } from '../../src/rules/time.js';
import { useHookline } from '../support/harness.js';
import { commandFor, jsonLines } from './command.js';

const defaults = { format: 'raw', signatures: ['svix'], ordered: true };
const server = useHookline({ env: { HOOKLINE_ENDPOINT_DEFAULTS: JSON.stringify(defaults) } });
const withKey = (key) => commandFor(server.grpcAddress, key);

test('an endpoint takes the defaults that no flag turns down, and secrets that its receiver has', async () => {
  const { json } = withKey((await server.newOrg()).token);
  const create = (...flags) => json('webhooks', 'create', server.receiver.inbox().url, ...flags);
  const [[moved], [plain]] = await Promise.all([
    create(
      ...['--disabled', '--uid', 'shop', '--channel', 'eu,us', '--metadata', 'team: billing'],
      ...['--custom-signature', '{"header": "X-Sig"}', '--secret', 'correct horse battery'],
    ),
    create('--no-format', '--no-signature', '--no-ordered'),
  ]);
  expect(moved.secret).toBe('correct horse battery');
  expect(moved.webhook).toMatchObject({
    ...defaults,
    status: 'disabled',
    channels: ['eu', 'us'],
    metadata: { team: 'billing' },
    customSignature: { header: 'X-Sig' },
  });
  expect(plain.webhook).toMatchObject({ format: 'envelope', signatures: [], ordered: false });

  const [rotated] = await json('webhooks', 'rotate-secret', 'shop', '--secret', 'another horse battery');
  expect(rotated.secret).toBe('another horse battery');
});

test('events take channels and a time to be delivered, from flags and from lines', async () => {
  const { org } = await server.newEndpoint(200, { channels: ['us'] });
  const { json, pipe, run } = withKey(org.token);
  const deliverAt = new Date(Date.now() + DAY).toISOString();
  const line = JSON.stringify({ type: 'a', data: 1, channels: ['eu'], deliverAt });
  const [[flagged], piped, mixed] = await Promise.all([
    json('emit', 'a', '1', '--channel', 'eu', '--deliver-at', deliverAt),
    pipe(line, 'emit', '--json'),
    pipe(line, 'emit', '--deliver-at', '2h'),
  ]);
  for (const { event } of [flagged, ...jsonLines(piped.stdout)])
    expect([event.channels, Date.parse(event.deliverAt)]).toEqual([['eu'], Date.parse(deliverAt)]);
  expect([piped.code, mixed.code, mixed.stderr]).toEqual([
    0,
    1,
    expect.stringContaining('--deliver-at is for one event'),
  ]);
  expect((await run('trace', flagged.event.id)).stdout).toMatch(/scheduled for .*none of its channels/s);
});

test('a service key creates an org, and the admin renames it', async () => {
  const admin = withKey(server.adminKey);
  const [{ token }] = await admin.json('keys', 'create', '--service', '--scope', 'org:create');
  await withKey(token).json('orgs', 'create', 'shop/1');
  expect(await admin.json('orgs', 'rename', 'shop/1', 'Müller')).toMatchObject([
    { id: 'shop/1', name: 'Müller' },
  ]);
});
