import { afterAll, expect, test } from '@jest/globals';
import { HOUR } from '../../src/rules/time.js';
import { createClientCertificate } from '../support/certificates.js';
import { startConnectProxy } from '../support/connect-proxy.js';
import { expectSigned, times } from '../support/expectations.js';
import { startHookline, useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';
import { startRabbitMq } from '../support/rabbitmq-server.js';
import { newName } from './aws.js';
import { newExchange, onChannel } from './exchanges.js';

const broker = await startRabbitMq({ hosts: ['127.0.0.1', 'mq.example.com'] });
const harness = {
  allow: [`amqps://127.0.0.1:${broker.tlsPort}`],
  env: { HOOKLINE_DESTINATION_KINDS: 'rabbitmq', HOOKLINE_RETRY_SCHEDULE: '1h,1h,1h' },
};
const hookline = useHookline(harness);
afterAll(() => broker.stop());

async function open({ members = {}, settings = {}, queueOptions = {}, server = hookline } = {}) {
  const [org, exchange] = [await server.newOrg(), await newExchange(broker, queueOptions)];
  const webhook = await org.register({}, { ...exchange.settingsWith(members), ...settings });
  const path = `/v1/webhooks/${webhook.id}`;
  const errorOfTest = async () => (await org.ok('POST', `${path}/test`)).error;
  /** Lets the retries come due until all is delivered, and gives the ids on the queue. */
  async function idsAfterRetries() {
    await poll(async () => {
      const pending = await org.deliveries(webhook, 'status=pending');
      if (pending.length > 0 && pending.every(({ waitingFor }) => waitingFor?.reason === 'retry'))
        server.clock.advance(2 * HOUR);
      return pending.length;
    }).toBe(0);
    expect(await org.deliveries(webhook, 'status=failed')).toEqual([]);
    return [...new Set((await exchange.take()).map(({ properties }) => properties.messageId))].sort();
  }
  return { org, webhook, path, exchange, errorOfTest, idsAfterRetries };
}

async function expectOthersServed() {
  const { org, inbox } = await hookline.newEndpoint();
  expect((await org.emit()).id).toBe((await inbox.request()).id);
}

const connectionsOf = async (user: string) =>
  (await broker.ctl('list_connections', 'user')).split('\n').filter((line) => line === user).length;

async function newUser(permissions = { write: '.*' }) {
  const user = { username: newName(), password: 'p@ss wörd/:%' };
  await broker.addUser(user.username, user.password, permissions);
  return user;
}

test('a message is persistent and signed, and routed by its type unless a key is given', async () => {
  const { org, webhook, path, exchange } = await open();
  const event = await org.emit('invoice.paid');
  await org.drained(webhook);
  await org.ok('PATCH', path, exchange.settingsWith({ routingKey: 'fixed' }));
  await org.emit('invoice.paid');
  await org.drained(webhook);
  const [first, second] = await exchange.take();
  expect([first, second].map(({ fields }) => fields.routingKey)).toEqual(['invoice.paid', 'fixed']);
  expect(first.properties).toMatchObject({
    deliveryMode: 2,
    messageId: event.id,
    type: 'invoice.paid',
    contentType: 'application/json',
  });
  expectSigned(
    { id: event.id, text: String(first.content), headers: first.properties.headers },
    webhook.secret,
  );
});

test('nothing is lost when the broker is killed in the middle of a run', async () => {
  const { org, webhook, errorOfTest, idsAfterRetries } = await open();
  const ids = await org.emitMany(100);
  await org.drained(webhook);
  // Frozen first, so that the kill is sure to find messages unconfirmed.
  process.kill(broker.pid(), 'SIGSTOP');
  ids.push(...(await org.emitMany(300)));
  await expectOthersServed();
  await broker.kill();
  expect(await errorOfTest()).toBe('The connection was refused');
  await broker.restart();
  expect(await idsAfterRetries()).toEqual(ids);
});

test('a broker that blocks publishers slows its endpoint alone, and says what to do', async () => {
  const { org, webhook, idsAfterRetries } = await open({ settings: { timeoutSeconds: 2 } });
  await broker.blockPublishers();
  const ids = await org.emitMany(5);
  try {
    await expectOthersServed();
    const blocked = { status: 'pending', lastError: expect.stringContaining('short of memory or disk') };
    expect(await org.attempted(webhook, { id: ids[4] })).toMatchObject(blocked);
  } finally {
    await broker.unblockPublishers();
  }
  expect(await idsAfterRetries()).toEqual(ids);
});

test('a deleted exchange and a missing binding deliver nothing, until they are back', async () => {
  const { org, webhook, exchange, idsAfterRetries } = await open();
  const errorOf = async (event) => (await org.attempted(webhook, event)).lastError;
  const events = [await org.emit()];
  await org.drained(webhook);
  await onChannel(broker, (channel) => channel.deleteExchange(exchange.name));
  events.push(await org.emit());
  expect(await errorOf(events[1])).toContain('The exchange does not exist');
  await onChannel(broker, (channel) => channel.assertExchange(exchange.name, 'topic'));
  events.push(await org.emit());
  expect(await errorOf(events[2])).toContain('Bind a queue to the exchange');
  await exchange.declare();
  expect(await idsAfterRetries()).toEqual(events.map(({ id }) => id));
});

test('a queue that is full takes what fits, and the rest is retried', async () => {
  const { org, webhook } = await open({
    queueOptions: { arguments: { 'x-max-length': 2, 'x-overflow': 'reject-publish' } },
  });
  const deliveries = await Promise.all((await org.emitMany(3)).map((id) => org.attempted(webhook, { id })));
  expect(deliveries).toMatchObject([
    { status: 'delivered' },
    { status: 'delivered' },
    { status: 'pending', lastError: expect.stringContaining('A queue is full') },
  ]);
});

test("a message over the broker's size fails at once, and those beside it arrive", async () => {
  const setLimit = (bytes: number) =>
    broker.ctl('eval', `application:set_env(rabbit, max_message_size, ${bytes}).`);
  await setLimit(5000);
  const { org, webhook } = await open();
  const events = [1, 'x'.repeat(5000), 3].map((data) => ({ type: 'a', data }));
  await org.ok('POST', '/v1/events/batch', { events });
  await org.drained(webhook).finally(() => setLimit(2 ** 27));
  expect(await org.deliveries(webhook)).toMatchObject([
    { status: 'delivered' },
    { status: 'failed', attemptCount: 1, lastError: expect.stringContaining('the broker takes 5000') },
    { status: 'delivered' },
  ]);
});

test('a wrong password, vhost, permission or authority each have their own words', async () => {
  const errorWith = async (members, settings = {}) => (await open({ members, settings })).errorOfTest();
  expect(await errorWith({ password: 'wrong' })).toBe('The broker refused the user name or the password');
  expect(await errorWith({ url: `${harness.allow[0]}/none` })).toContain('The broker refused the vhost');
  expect(await errorWith(await newUser({}))).toContain('Give the user write permission');
  expect(await errorWith({}, { tls: undefined })).toContain('authority that is not trusted');
  expect(await errorWith(await newUser())).toBeUndefined();
});

test('a broker that demands a client certificate gets it, in a vhost of any name', async () => {
  const strict = await startRabbitMq({ demandsClientCertificate: true });
  const server = await startHookline({ ...harness, allow: [`amqps://127.0.0.1:${strict.tlsPort}`] });
  try {
    await strict.ctl('add_vhost', 'a/b c');
    await strict.ctl('set_permissions', '--vhost', 'a/b c', strict.username, '.*', '.*', '.*');
    const exchange = await newExchange({ ...strict, uri: `${strict.uri}/a%2Fb%20c` });
    const settings = exchange.settingsWith({ url: `amqps://127.0.0.1:${strict.tlsPort}/a%2Fb%20c` });
    const org = await server.newOrg();
    const path = `/v1/webhooks/${(await org.register({}, settings)).id}`;
    expect((await org.ok('POST', `${path}/test`)).error).toBe('The server requires a TLS client certificate');
    const { cert, key } = await createClientCertificate('hookline', { issuer: strict.authority });
    await org.ok('PATCH', path, { tls: { ...settings.tls, clientCertificate: cert, clientKey: key } });
    expect(await org.ok('POST', `${path}/test`)).toMatchObject({ success: true });
  } finally {
    await Promise.all([server.stop(), strict.stop()]);
  }
});

test('each endpoint has a connection of its own, which closes when it is idle', async () => {
  const server = await startHookline({ ...harness, network: { keepBrokersMs: 100 } });
  try {
    const [kept, closed] = [await newUser(), await newUser()];
    for (const [members, at] of [
      [kept, hookline],
      [closed, server],
    ]) {
      const { org, webhook, exchange } = await open({ members, server: at });
      const twin = await org.register({}, exchange.settingsWith(members));
      await org.emitMany(50);
      await Promise.all([webhook, twin].map((each) => org.drained(each)));
      if (members === kept) expect(await connectionsOf(kept.username)).toBe(2);
    }
    await poll(() => connectionsOf(closed.username)).toBe(0);
  } finally {
    await server.stop();
  }
});

test('more endpoints than there are descriptors are all served, with no attempt lost', async () => {
  const openFileLimit = 64;
  const server = await startHookline({ ...harness, network: { openFileLimit } });
  try {
    const [members, exchange] = [await newUser(), await newExchange(broker)];
    const orgs = await Promise.all(times(4, () => server.newOrg()));
    await Promise.all(
      orgs.map(async (org) => {
        const webhooks = [];
        while (webhooks.length < 20) webhooks.push(await org.register({}, exchange.settingsWith(members)));
        const event = await org.emit();
        for (const webhook of webhooks)
          expect(await org.delivery(webhook, event)).toMatchObject({ status: 'delivered', attemptCount: 1 });
      }),
    );
    expect(await connectionsOf(members.username)).toBeLessThanOrEqual(openFileLimit / 2);
  } finally {
    await server.stop();
  }
});

test('a host is resolved and judged, and the proxy is asked for that address alone', async () => {
  const proxy = await startConnectProxy({ port: broker.tlsPort });
  let isPublic = false;
  const resolver = async () => ({ addresses: ['127.0.0.1'], ttlSeconds: 0 });
  const server = await startHookline({
    env: harness.env,
    network: { resolver, isPublic: () => isPublic, proxyUrl: proxy.url },
  });
  try {
    const { errorOfTest } = await open({ members: { url: 'amqps://mq.example.com' }, server });
    expect(await errorOfTest()).toBe('The host resolves to an address that is not public');
    isPublic = true;
    expect(await errorOfTest()).toBeUndefined();
    expect(proxy.tunnels).toEqual(['127.0.0.1:5671']);
  } finally {
    await Promise.all([server.stop(), proxy.close()]);
  }
});
