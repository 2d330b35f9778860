import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { connect, type ConfirmChannel, type Options } from 'amqplib';
import { blocksOf, read } from '../examples/pages.js';
import { eventsOf, eventually, numbersOf, range, useRelays } from '../relay/rig.js';
import { createClientCertificate } from '../support/certificates.js';
import { startRabbitMq, type RabbitMq } from '../support/rabbitmq-server.js';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { deferred } from '../support/until.js';
import { drained, messagesOf, queueCommands, testQueueSource } from './source-cases.js';

const relays = useRelays();
const { hookline, closeLater, through, runScript } = relays;
const { run, relayFrom, listSetAside } = queueCommands(relays);

async function newBroker() {
  const started = await startRabbitMq({ demandsClientCertificate: true });
  closeLater({ close: started.stop });
  return started;
}

let broker: RabbitMq;
beforeAll(async () => {
  broker = await newBroker();
});

const SINGLE_CONSUMER = { 'x-single-active-consumer': true };

async function newQueue({
  on = broker,
  name = randomUUID() as string,
  settings = SINGLE_CONSUMER as object,
} = {}) {
  const setAside = `${name}.set-aside`;
  async function withChannel<T>(work: (channel: ConfirmChannel) => Promise<T>) {
    const connection = await connect(on.uri);
    return work(await connection.createConfirmChannel()).finally(() => connection.close());
  }
  await withChannel(async (channel) => {
    await channel.assertQueue(name, { arguments: settings });
    await channel.assertQueue(setAside);
  });
  return {
    name,
    setAside,
    uri: on.uri,
    args: ['--queue', name, '--set-aside-to', setAside],
    env: {},
    withChannel,
    send: (bodies: (string | Buffer)[], properties: Options.Publish = {}) =>
      withChannel((channel) => {
        for (const body of bodies)
          channel.sendToQueue(name, Buffer.from(body), {
            persistent: true,
            messageId: randomUUID(),
            ...properties,
          });
        return channel.waitForConfirms();
      }),
    count: () => on.depthOf(name),
    countWaiting: async () => (await withChannel((channel) => channel.checkQueue(name))).messageCount,
  };
}

const loginAs = (login: string) => broker.uri.replace(/\/\/.*@/, `//${login}@`);

testQueueSource(relays, newQueue, { takesBytes: true });

test.concurrent(
  'outlasts a broker that is killed in the middle of a batch, and one that blocks publishers',
  async () => {
    const [own, org, other] = await Promise.all([newBroker(), hookline.newOrg(), hookline.newOrg()]);
    const queue = await newQueue({ on: own });
    await queue.send(messagesOf(org, range(550)));
    const killed = deferred();
    let isFirst = true;
    const relay = await relayFrom(
      queue,
      await through(async (batch, forward) => {
        const answer = await forward(batch);
        if (isFirst) await own.kill().then(killed.resolve);
        isFirst = false;
        return answer;
      }),
    );
    await killed.promise;
    await relay.answers(503);
    await own.restart();
    await drained(queue);
    expect(await numbersOf(org)).toEqual(range(550));
    expect(await relay.stop()).toBe(0);
    expect(relay.output()).toContain('The queue cannot be read');
    expect(relay.output()).not.toContain(own.password);

    await queue.send(['wrong', ...messagesOf(other, range(3))]);
    await own.blockPublishers();
    const next = await relayFrom(queue);
    await next.logs('blocks publishers');
    await drained(queue, 1);
    expect(await numbersOf(other)).toEqual(range(3));
    await own.unblockPublishers();
    await drained(queue);
    expect(await listSetAside(queue)).toHaveLength(1);
    await next.kill();
  },
);

test.concurrent('keeps the order of a quorum queue when its single consumer is killed', async () => {
  const settings = { ...SINGLE_CONSUMER, 'x-queue-type': 'quorum' };
  const [queue, org] = await Promise.all([newQueue({ settings }), hookline.newOrg()]);
  await queue.send(messagesOf(org, range(50)));
  const doomed = await relayFrom(queue, await through(() => new Promise(() => undefined)));
  await eventually(async () => (await queue.countWaiting()) === 0);
  const spare = await relayFrom(queue);
  await spare.answers(200);
  await doomed.kill();
  await queue.send(messagesOf(org, range(50, 50)));
  await eventually(async () => (await spare.metric('rows_total{result="emitted"}')) === 100);
  expect(await numbersOf(org)).toEqual(range(100));
  await spare.kill();
});

test.concurrent('leaves a connection that has gone silent', async () => {
  const [queue, org] = await Promise.all([newQueue(), hookline.newOrg()]);
  const network = closeLater(await startTcpProxy(broker.port));
  const uri = `${broker.uri.replace(/\d+$/, String(network.port))}?heartbeat=2`;
  const relay = await relayFrom({ ...queue, uri });
  await relay.answers(200);
  network.goSilent();
  await queue.send(messagesOf(org, range(3)));
  await relay.answers(503);
  await network.restore();
  await drained(queue);
  expect(await numbersOf(org)).toEqual(range(3));
  await relay.kill();
});

test.concurrent('shares a plain queue between two relays', async () => {
  const [queue, org] = await Promise.all([newQueue({ settings: {} }), hookline.newOrg()]);
  const both = await Promise.all([relayFrom(queue), relayFrom(queue)]);
  await Promise.all(both.map((relay) => relay.answers(200)));
  await queue.send(messagesOf(org, range(100)));
  await drained(queue);
  expect((await numbersOf(org)).sort((a, b) => a - b)).toEqual(range(100));
  for (const relay of both) expect(await relay.metric('rows_total{result="emitted"}')).toBeGreaterThan(0);
  await Promise.all(both.map((relay) => relay.kill()));
});

test.concurrent('holds fewer messages when they are large', async () => {
  const [queue, org] = await Promise.all([newQueue(), hookline.newOrg()]);
  const large = JSON.stringify({ orgId: org.orgId, type: 'a.b', data: 'x'.repeat(2 ** 21 - 100) });
  await queue.send([...messagesOf(org, [0]), ...range(68).map(() => large), ...messagesOf(org, [1])]);
  const open = deferred();
  const relay = await relayFrom(
    queue,
    await through((batch, forward) => open.promise.then(() => forward(batch))),
  );
  // The 66th message takes what is held past 128 MiB.
  await eventually(async () => (await queue.countWaiting()) === 70 - 33);
  const prefetches = () => broker.ctl('list_consumers', 'queue_name', 'prefetch_count');
  await eventually(async () => (await prefetches()).includes(`${queue.name}\t33\n`));
  open.resolve();
  await drained(queue);
  expect(await numbersOf(org)).toEqual([0, 1]);
  expect(await broker.depthOf(queue.setAside)).toBe(68);
  await relay.kill();
});

test.concurrent(
  'sets aside a message with no key, and loses none while the set-aside queue is missing',
  async () => {
    const [queue, org] = await Promise.all([newQueue(), hookline.newOrg()]);
    const relay = await relayFrom(queue);
    await relay.answers(200);
    await queue.withChannel((channel) => channel.deleteQueue(queue.setAside));
    await queue.send(messagesOf(org, [0]), { messageId: undefined, expiration: 600_000 });
    await relay.logs(`RabbitMQ has no queue "${queue.setAside}"`);
    expect(await queue.count()).toBe(1);

    await queue.withChannel((channel) => channel.assertQueue(queue.setAside));
    await drained(queue);
    expect(await listSetAside(queue)).toMatchObject([
      {
        id: expect.stringMatching(/^[\da-f]{16}$/),
        orgId: org.orgId,
        reason: expect.stringContaining('neither an idempotencyKey nor a message id'),
      },
    ]);
    const copy = await queue.withChannel((channel) => channel.get(queue.setAside));
    expect(copy).toMatchObject({ properties: { deliveryMode: 2, expiration: undefined } });
    expect(await eventsOf(org)).toEqual([]);

    await queue.withChannel((channel) => channel.deleteQueue(queue.name));
    await relay.answers(503);
    await newQueue({ name: queue.name });
    await queue.send(messagesOf(org, [1]));
    await drained(queue);
    expect(await numbersOf(org)).toEqual([1]);
    await relay.kill();
  },
);

test.concurrent(
  'names a wrong password, vhost, queue or certificate, and each missing permission',
  async () => {
    const queue = await newQueue();
    await broker.addUser('blind', 'hunter2');
    await broker.addUser('mute', 'hunter2', { read: '.*' });
    const refusals: [object, string][] = [
      [{ uri: loginAs('mute:hunter2x') }, 'RabbitMQ refused the password of the user "mute"'],
      [{ uri: `${loginAs('mute:hunter2')}/other` }, 'RabbitMQ has no vhost "other"'],
      [{ uri: loginAs('mute:1/hunter2') }, 'percent-encoded'],
      [{ uri: broker.tlsUri }, 'certificate'],
      [
        { args: ['--queue', queue.name, '--set-aside-to', 'none'] },
        'RabbitMQ has no queue "none" in the vhost "/"',
      ],
      [
        { uri: loginAs('blind:hunter2'), args: ['--queue', queue.setAside, '--set-aside-to', queue.name] },
        'lacks the read permission',
      ],
    ];
    await queue.send(['wrong']);
    for (const [change, words] of refusals) {
      const { code, output } = await run({ ...queue, ...change }, 'set-aside');
      expect([code, output]).toEqual([1, expect.stringContaining(words)]);
      expect(output).not.toMatch(/hunter2|the-password/);
    }

    const blind = await relayFrom({ ...queue, uri: loginAs('blind:hunter2') });
    await blind.logs(`The RabbitMQ user "blind" lacks the read permission for the queue "${queue.name}"`);
    expect(await blind.status('/readyz')).toBe(503);
    const mute = await relayFrom({ ...queue, uri: loginAs('mute:hunter2') });
    await mute.logs('The RabbitMQ user "mute" lacks the write permission for the exchange "amq.default"');
    expect(await Promise.all([blind.stop(), mute.stop()])).toEqual([0, 0]);
    expect(blind.output() + mute.output()).not.toContain('hunter2');
    expect(await queue.count()).toBe(1);
  },
);

test.concurrent(
  "runs the manual's commands with its permissions, over TLS with a client certificate",
  async () => {
    const manual = read('docs/queue-sources.md');
    const [start, permit, , repair] = blocksOf(manual, 'shell');
    const [queue, { org, inbox }] = await Promise.all([newQueue({ name: 'events' }), hookline.newEndpoint()]);
    const password = 'pä/ss?#@%41';
    await broker.ctl('add_user', 'relay', password);
    await broker.ctl(...permit.trim().replaceAll("'", '').split(' ').slice(1));
    const { cert, key } = await createClientCertificate('relay', { issuer: broker.authority });
    const pem = join(dirname(broker.authorityFile), 'relay.pem');
    await writeFile(pem, `${cert}\n${key}`);
    const files = new URLSearchParams({ cacertfile: broker.authorityFile, certfile: pem, keyfile: pem });
    const uri = `amqps://relay:${encodeURIComponent(password)}@127.0.0.1:${broker.tlsPort}/%2F?${files}`;

    const relay = await relayFrom({ ...queue, uri, args: start.trim().split(' ').slice(2) });
    const [example] = blocksOf(manual, 'json');
    await queue.send([example.replace('acme', org.orgId), example]);
    await drained(queue);
    expect((await eventually(() => inbox.requests[0])).text).toContain(
      '{ "invoiceId": 1152921506151679042 }',
    );
    expect(await runScript({ uri }, repair)).toEqual({
      code: 0,
      output: expect.stringMatching(/acme .*No such org.*Queued 1 message again/s),
    });
    await relay.kill();
  },
);

test.concurrent('refuses flags that do not go together', async () => {
  const [amqp, sqs] = [broker.uri, 'http://127.0.0.1:1/123456789012/events'];
  const both = ['--queue', 'a', '--set-aside-to', 'b'];
  const cases: [string, string[], string][] = [
    [amqp, ['--set-aside-to', 'b'], '--queue: name'],
    [amqp, ['--queue', 'a'], '--set-aside-to: name'],
    [amqp, ['--queue', 'a', '--set-aside-to', 'a'], 'must not be the queue that is read'],
    [amqp, [...both, '--init'], '--init: goes with an outbox'],
    [amqp, [...both, '--poll', '1s'], '--poll: goes with an outbox'],
    [`${amqp}?cacertfile=ca.pem`, both, 'cacertfile goes with amqps://'],
    [sqs, both, '--queue: goes with RabbitMQ'],
    [sqs, ['--set-aside-to', 'b'], '--set-aside-to: must be the URL of an SQS queue'],
    ['postgres://127.0.0.1:1/shop', both, '--queue and --set-aside-to: go with'],
  ];
  for (const [uri, args, words] of cases)
    expect(await relays.command({ uri }, ['relay', ...args])).toEqual({
      code: 1,
      output: expect.stringContaining(words),
    });
});
