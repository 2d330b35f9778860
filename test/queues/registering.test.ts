// No event is emitted here, and no name resolves.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { commandFor } from '../cli/command.js';
import { createClientCertificate } from '../support/certificates.js';
import { collectionsHolding } from '../support/database.js';
import { expectInvalid } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { ALL_KINDS } from './aws.js';

const env = {
  HOOKLINE_DESTINATION_KINDS: ALL_KINDS,
  HOOKLINE_ENDPOINT_DEFAULTS: '{"keepResponses":true,"signatures":["svix"]}',
};
const hookline = useHookline({ env, skipsWaits: true });
const scratch = mkdtempSync(join(tmpdir(), 'hookline-destinations-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const SECRET = 'the-secret-of-a-destination';
const credentials = { accessKeyId: 'AKIAEXAMPLE', secretAccessKey: SECRET };
const roleArn = 'arn:aws:iam::123456789012:role/events';
const queueUrl = 'https://sqs.eu-west-1.amazonaws.com/123456789012/orders';
const GOOD = {
  sqs: { queueUrl, credentials },
  eventBridge: { region: 'eu-west-1', eventBus: 'orders', credentials },
  s3: { bucket: 'orders', region: 'eu-west-1', credentials },
  rabbitmq: {
    url: 'amqps://mq.example.com/shop',
    username: 'hookline',
    password: SECRET,
    exchange: 'orders',
  },
};
const of = (member: string, members = {}) => ({ destination: { [member]: { ...GOOD[member], ...members } } });
const redacted = (value: object) => JSON.parse(JSON.stringify(value).replace(SECRET, '[redacted]'));

test.each([
  ['sqs', 'sqs', 'sqs.eu-west-1.amazonaws.com', { queueUrl: `${queueUrl}-2` }],
  ['eventBridge', 'event_bridge', 'events.eu-west-1.amazonaws.com', { eventBus: 'other' }],
  ['s3', 's3', 'orders.s3.eu-west-1.amazonaws.com', { prefix: 'other' }],
  ['rabbitmq', 'rabbitmq', 'mq.example.com', { routingKey: 'other' }],
])(
  'the secret of %s is never stored or shown, and does not follow a move',
  async (member, kind, host, move) => {
    const org = await hookline.newOrg();
    const webhook = await org.register({}, of(member));
    expect(webhook).toMatchObject({ kind, url: '', keepResponses: false, ...redacted(of(member)) });
    const patch = (body) => org.send('PATCH', `/v1/webhooks/${webhook.id}`, body);
    expect((await patch(redacted(of(member)))).status).toBe(200);
    expectInvalid(await patch(redacted(of(member, move))), 'body.destination');
    expect(await hookline.db.collection('endpoints').findOne({ _id: webhook.id })).toMatchObject({ host });
    expect((await patch(of(member, move))).body).toMatchObject(redacted(of(member, move)));

    for (const change of [{ destination: null }, of(member === 's3' ? 'sqs' : 's3')])
      expectInvalid(await patch(change), 'body.destination');
    expectInvalid(await patch({ url: 'https://hooks.example.com' }), 'body.url');
    expect(await collectionsHolding(hookline.db, [SECRET])).toEqual([]);
    expect(hookline.logLines.join()).not.toContain(SECRET);
  },
);

test("a client certificate's key does not follow a move either", async () => {
  const [org, { cert, key }] = [await hookline.newOrg(), await createClientCertificate('shop')];
  const { id } = await org.register(
    {},
    { ...of('rabbitmq'), tls: { clientCertificate: cert, clientKey: key } },
  );
  expectInvalid(
    await org.send('PATCH', `/v1/webhooks/${id}`, of('rabbitmq', { url: 'amqps://other.example.com' })),
    'body.tls',
  );
});

test('values as they are pasted give the same endpoint', async () => {
  const org = await hookline.newOrg();
  const pasted = { accessKeyId: ' AKIAEXAMPLE', secretAccessKey: `${SECRET}\n` };
  for (const [member, members] of Object.entries({
    sqs: { queueUrl: ` ${queueUrl}/\n`, credentials: pasted },
    eventBridge: { region: 'EU-West-1 ', eventBus: ' orders' },
    s3: { bucket: 'orders ', region: ' eu-west-1' },
    rabbitmq: { url: 'AMQPS://MQ.example.com:5671/shop ', exchange: 'orders ' },
  }))
    expect((await org.register({}, of(member, members))).destination).toMatchObject(
      redacted(of(member)).destination,
    );
});

test('what could not work, or would reach a private network, is refused by its field', async () => {
  const org = await hookline.newOrg();
  for (const [member, field, values] of [
    [
      'sqs',
      'queueUrl',
      [
        'https://sqs.eu-west-1.amazonaws.com.example.com/123456789012/q',
        'http://127.0.0.1/123456789012/q',
        'arn:aws:sqs:eu-west-1:123456789012:q',
      ],
    ],
    ['sqs', 'credentials', [undefined, { ...credentials, roleArn }]],
    ['eventBridge', 'region', ['example.com/', 'Ireland']],
    ['s3', 'bucket', ['s3://orders', 'a..b', 'example.com#']],
    ['s3', 'prefix', ['a/../b']],
    [
      's3',
      'endpoint',
      ['https://169.254.169.254', 'http://store.example.com', 'https://store.example.com/orders'],
    ],
    [
      'rabbitmq',
      'url',
      [
        'amqp://mq.example.com',
        'amqps://mq.example.com:443',
        'amqps://0x7f.1',
        'amqps://[::1]',
        'amqps://rabbit',
        'amqps://u:p@mq.example.com',
        'amqps://mq.example.com/?heartbeat=1',
        'https://mq.example.com',
      ],
    ],
    ['rabbitmq', 'exchange', [undefined]],
    ['rabbitmq', 'password', [undefined, 'a\n']],
  ])
    for (const value of values)
      expectInvalid(
        await org.post('/v1/webhooks', of(member, { [field]: value })),
        `body.destination.${member}.${field}`,
      );
  const atStore = of('s3', { endpoint: 'https://store.example.com', credentials: { roleArn } });
  expectInvalid(await org.post('/v1/webhooks', atStore), 'body.destination.s3.credentials.roleArn');
});

test('an option that would do nothing is refused', async () => {
  const org = await hookline.newOrg();
  for (const [member, option] of [
    ['sqs', { url: 'https://hooks.example.com' }],
    ['sqs', { headers: { a: 'b' } }],
    ['sqs', { batch: { maxEvents: 5 } }],
    ['rabbitmq', { keepResponses: true }],
    ['rabbitmq', { signatures: ['github'] }],
    ['eventBridge', { signatures: ['ed25519'] }],
  ])
    expectInvalid(
      await org.post('/v1/webhooks', { ...of(member), ...option }),
      `body.${Object.keys(option)[0]}`,
    );
  expectInvalid(await org.post('/v1/webhooks', { ...of('sqs'), pull: true }), 'body.destination');
});

test('an endpoint without its secret exists only while it is disabled', async () => {
  const org = await hookline.newOrg();
  const path = `/v1/webhooks/${(await org.register({}, { ...of('sqs', { credentials: undefined }), disabled: true })).id}`;
  expect((await org.post(`${path}/enable`)).body.error.message).toContain('credentials');
  expect(await org.ok('POST', `${path}/test`)).toMatchObject({
    error: 'The destination has no credentials yet',
  });
  await org.ok('PATCH', path, of('sqs'));
  expect(await org.ok('POST', `${path}/enable`)).toMatchObject({ status: 'active' });
  expectInvalid(
    await org.send('PATCH', path, of('sqs', { credentials: undefined })),
    'body.destination.sqs.credentials',
  );
});

test("no kind is allowed by default, and an org's successor has another external id", async () => {
  const plain = await hookline.startPeer({ env: {} });
  try {
    const callers = [];
    for (const server of [hookline, plain]) {
      await server.admin.ok('POST', '/v1/orgs', { id: 'acme' });
      const org = await server.admin.newKey('acme');
      callers.push(await org.ok('GET', '/v1/caller'));
      expect((await org.post('/v1/webhooks', of('sqs'))).status).toBe(server === plain ? 400 : 201);
      await server.admin.ok('DELETE', '/v1/orgs/acme');
    }
    expect(callers.map(({ destinationKinds }) => destinationKinds.join())).toEqual([ALL_KINDS, '']);
    expect(callers[0].externalId).not.toBe(callers[1].externalId);
    expect(callers[0].org.externalId).toBe(callers[0].externalId);
  } finally {
    await plain.stop();
  }
});

test('the command takes a destination as flags, and an update keeps what it does not name', async () => {
  const { run, json } = commandFor(hookline.grpcAddress, (await hookline.newOrg()).token);
  writeFileSync(join(scratch, 'secret'), `${SECRET}\n`);
  const key = ['--s3-access-key-id', 'AKIAEXAMPLE', '--s3-secret-access-key-file', join(scratch, 'secret')];
  const [{ webhook }] = await json(
    'webhooks',
    'create',
    '--s3-bucket',
    'orders',
    '--s3-region',
    'eu-west-1',
    ...key,
  );
  expect(webhook).toMatchObject({ kind: 's3', ...redacted(of('s3')) });
  expect((await run('webhooks', 'update', webhook.id, '--s3-prefix', 'new')).stderr).toContain(
    'must be given again',
  );
  const { stdout } = await run('webhooks', 'update', webhook.id, '--s3-role-arn', roleArn);
  expect(stdout).toMatch(/destination\.s3\.bucket +orders\n/);
  expect(stdout).toContain(roleArn);
  expect(stdout).not.toContain('AKIAEXAMPLE');
});
