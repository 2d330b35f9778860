// What is true of every destination. Each test sees one only as a source of messages that it accepts or refuses.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { MINUTE } from '../../src/rules/time.js';
import { collectionsHolding } from '../support/database.js';
import { expectError, expectSigned } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';
import { startRabbitMq } from '../support/rabbitmq-server.js';
import { keepOpen } from '../support/receiver.js';
import type { Tenant } from '../support/rest.js';
import { deferred, until } from '../support/until.js';
import { errors } from './aws-stand-in.js';
import { headersOfAttributes, startAws } from './aws.js';
import { startConfirmHolder } from './confirm-holder.js';
import { newExchange } from './exchanges.js';

const [aws, broker] = await Promise.all([startAws(), startRabbitMq()]);
const holder = await startConfirmHolder(broker);
const hookline = useHookline({
  allow: [...aws.harness.allow, holder.origin],
  env: { ...aws.harness.env, HOOKLINE_RETRY_SCHEDULE: '1h' },
});
afterAll(() => Promise.all([holder.close(), aws.stop(), broker.stop()]));

let grpc;
beforeAll(() => void (grpc = connectGrpc(hookline.grpcAddress)));
afterAll(() => grpc.close());

const registerService = (org: Tenant, settings) => org.register({}, { timeoutSeconds: 30, ...settings });

/** Holds each call until its message is accepted, which leaves the call to moto, or refused. */
async function atAws(org: Tenant, settings, { name, destination }, service: string, messageOf) {
  const arrived = [];
  aws.script(name, (call) => {
    if (call.action === 'DescribeEventBus') return undefined;
    const reply = deferred();
    const { text, headers, id = headers['webhook-id'] } = messageOf(call);
    const refuse = () => reply.resolve(errors[service]('InternalFailure', 500));
    arrived.push({ id, text, headers, accept: () => reply.resolve(), refuse });
    return reply.promise;
  });
  return {
    webhook: await registerService(org, { destination, ...settings }),
    peek: async () => arrived.shift(),
  };
}

const destinations = {
  async HTTP(org: Tenant, settings) {
    const arrived = [];
    const inbox = hookline.receiver.inbox(({ id, text, headers }, response) => {
      const status = deferred<number>();
      keepOpen(response);
      arrived.push({
        id,
        text,
        headers,
        accept: () => status.resolve(200),
        refuse: () => status.resolve(500),
      });
      return status.promise;
    });
    return { webhook: await org.register(inbox, settings), peek: async () => arrived.shift() };
  },

  async pull(org: Tenant, settings) {
    const { webhook, consumer } = await org.registerPull(settings);
    async function peek() {
      const [message] = await consumer.pull({ max: 1 });
      const { headers, body: text } = message ?? {};
      const accept = () => consumer.ack([message]);
      return (
        message && {
          id: headers['webhook-id'],
          text,
          headers,
          accept,
          refuse: () => hookline.clock.advance(MINUTE),
        }
      );
    }
    return { webhook, peek };
  },

  SQS: async (org: Tenant, settings) =>
    atAws(
      org,
      settings,
      await aws.newQueue(),
      'sqs',
      ({
        input: {
          Entries: [entry],
        },
      }) => ({
        text: entry.MessageBody,
        headers: headersOfAttributes(entry.MessageAttributes),
      }),
    ),

  EventBridge: async (org: Tenant, settings) =>
    atAws(
      org,
      settings,
      await aws.newBus(),
      'events',
      ({
        input: {
          Entries: [entry],
        },
      }) => ({
        id: JSON.parse(entry.Detail).id,
        text: entry.Detail,
        headers: { 'webhook-event-type': entry.DetailType },
      }),
    ),

  S3: async (org: Tenant, settings) =>
    atAws(org, settings, await aws.newBucket(), 's3', ({ body, headers }) => ({
      text: String(body),
      headers: Object.fromEntries(
        Object.entries(headers).map(([name, value]) => [name.replace('x-amz-meta-', ''), value]),
      ),
    })),

  async RabbitMQ(org: Tenant, settings) {
    const exchange = await newExchange(broker);
    async function peek() {
      const [message] = await exchange.take(1);
      if (!message) return undefined;
      const { messageId: id, contentType, headers } = message.properties;
      return {
        id,
        text: String(message.content),
        headers: { ...headers, 'content-type': contentType },
        accept: () => holder.confirm(id),
        refuse: () => holder.hangUp(id),
      };
    }
    return {
      webhook: await registerService(org, { ...exchange.settingsWith({ url: holder.origin }), ...settings }),
      peek,
    };
  },
};

describe.each(Object.entries(destinations))('%s', (kind, register) => {
  /** EventBridge has no place for headers. */
  function expectHeaders(message, secret: string, headers = {}) {
    if (kind === 'EventBridge') return;
    expect(message.headers).toMatchObject(headers);
    expectSigned(message, secret);
  }

  async function open(settings = {}) {
    const org = await hookline.newOrg();
    const { webhook, peek } = await register(org, settings);
    const next = () => until(peek);
    async function take() {
      const message = await next();
      await message.accept();
      return message;
    }
    return { org, webhook, path: `/v1/webhooks/${webhook.id}`, peek, next, take };
  }

  test('a message is the exact envelope, signed, and counted before it leaves', async () => {
    const hasSvix = kind === 'HTTP' || kind === 'pull';
    const { org, webhook, path, next } = await open(hasSvix ? { signatures: ['svix'] } : {});
    const { secret: newer } = await org.ok('POST', `${path}/rotate-secret`);
    const data = '{ "id": 1152921506151679042, "note": "caf\\u00e9 😀" }';
    const { event } = await org.ok('POST', '/v1/events', `{"type":"invoice.paid","data":${data}}`);
    const message = await next();
    expect(message.text).toBe(
      `{"id":"${event.id}","type":"invoice.paid","timestamp":"${event.timestamp}","data":${data}}`,
    );
    const headers = { 'content-type': 'application/json', ...(hasSvix && { 'svix-id': event.id }) };
    for (const secret of [webhook.secret, newer]) expectHeaders(message, secret, headers);
    expect(await org.deliveries(webhook)).toMatchObject([{ status: 'pending', attemptCount: 1 }]);

    await message.accept();
    const { status, attempts } = await org.delivery(webhook, event);
    expect([status, attempts]).toMatchObject(['delivered', [{ number: 1, series: 1, format: 'envelope' }]]);
    expect(attempts[0].error).toBeUndefined();
    await until(async () =>
      (await org.ok('GET', `${path}/stats`)).buckets.some(({ succeeded }) => succeeded === 1),
    );
  });

  test('types, filters and channels choose what it gets, and the format what that looks like', async () => {
    const { org, webhook, take } = await open({
      eventTypes: ['a.*'],
      filter: { n: { gte: 2 } },
      channels: ['eu'],
      format: 'raw',
    });
    for (const [type, n, channel] of [
      ['b.c', 2, 'eu'],
      ['a.b', 1, 'eu'],
      ['a.b', 2, 'us'],
      ['a.b', 3, 'eu'],
    ])
      await org.emit(type, { n }, { channels: [channel] });
    expect(await take()).toMatchObject({ text: '{"n":3}', headers: { 'webhook-event-type': 'a.b' } });
    expect(await org.deliveries(webhook)).toHaveLength(1);
  });

  test('a failed attempt follows the schedule, the last ends the delivery, and a replay starts again', async () => {
    const { org, webhook, path, peek, next, take } = await open();
    const event = await org.emit();
    (await next()).refuse();
    const waiting = await org.attempted(webhook, event);
    expect(new Date(waiting.nextAttemptAt) - hookline.clock.now()).toBeGreaterThan(50 * MINUTE);
    expect(await peek()).toBeUndefined();

    await org.ok('POST', `/v1/deliveries/${waiting.id}/retry`);
    (await next()).refuse();
    expect(await org.delivery(webhook, event)).toMatchObject({
      status: 'failed',
      attemptCount: 2,
      lastError: expect.any(String),
    });
    await org.ok('POST', `${path}/replay`);
    expect((await take()).id).toBe(event.id);
    const { attempts } = await org.delivery(webhook, event);
    expect(attempts.map(({ series, number }) => `${series}.${number}`)).toEqual(['1.1', '1.2', '2.1']);
  });

  test('an ordered endpoint has one message out, and a retry holds back the rest', async () => {
    const { org, webhook, peek, next, take } = await open({ ordered: true });
    const ids = await org.emitMany(3);
    const first = await next();
    expect(await peek()).toBeUndefined();
    first.refuse();
    const waiting = await org.attempted(webhook, first);
    expect(await peek()).toBeUndefined();
    await org.ok('POST', `/v1/deliveries/${waiting.id}/retry`);
    expect([first, await take(), await take(), await take()].map(({ id }) => id)).toEqual([ids[0], ...ids]);
  });

  test('with order by key a retry holds back its own key alone, until it is skipped', async () => {
    const { org, webhook, peek, next, take } = await open({ orderedByKey: true });
    const [, behind] = await org.emitKeyed(['a', 'a']);
    const first = await next();
    first.refuse();
    const waiting = await org.attempted(webhook, first);
    const [other] = await org.emitKeyed(['b']);
    expect((await take()).id).toBe(other);
    expect(await peek()).toBeUndefined();
    await org.ok('POST', `/v1/deliveries/${waiting.id}/skip`);
    expect((await take()).id).toBe(behind);
  });

  test('a CloudEvent is signed like an envelope', async () => {
    const { org, webhook, take } = await open({ format: 'cloudevents' });
    const { id } = await org.emit('a', [1]);
    const message = await take();
    expect(JSON.parse(message.text)).toMatchObject({ id, source: `/orgs/${org.orgId}`, data: [1] });
    expectHeaders(message, webhook.secret, { 'content-type': 'application/cloudevents+json' });
  });

  test('a pause and a time to deliver at make it wait, and spend nothing', async () => {
    const { org, webhook, path, peek, take } = await open();
    await org.ok('POST', `${path}/pause`);
    const now = await org.emit();
    const later = await org.emit(
      'a',
      {},
      { deliverAt: new Date(hookline.clock.now().getTime() + 10 * MINUTE) },
    );
    expect(await peek()).toBeUndefined();
    await org.ok('POST', `${path}/resume`);
    expect((await take()).id).toBe(now.id);
    expect(await peek()).toBeUndefined();
    await org.delivery(webhook, now);
    hookline.clock.advanceTo(later.deliverAt);
    expect((await take()).id).toBe(later.id);
    await org.drained(webhook);
    expect(await org.deliveries(webhook)).toMatchObject([{ attemptCount: 1 }, { attemptCount: 1 }]);
  });

  test('a cancellation ends what waits, and lets what is out finish', async () => {
    const { org, webhook, peek, next } = await open({ ordered: true });
    const [accepted, waiting, refused] = (await org.emitMany(3)).map((id) => ({ id }));
    const cancel = ({ id }) => org.ok('POST', `/v1/events/${id}/cancel`);
    const first = await next();
    await Promise.all([accepted, waiting].map(cancel));
    await first.accept();
    const last = await next();
    await cancel(refused);
    last.refuse();
    await org.drained(webhook);
    const cancelled = { status: 'failed', lastError: 'The event was cancelled' };
    expect(await org.deliveries(webhook)).toMatchObject([
      { ...cancelled, attemptCount: 1 },
      { ...cancelled, attemptCount: 0 },
      { status: 'delivered' },
    ]);
    expect(await peek()).toBeUndefined();
  });

  test.each([
    ['POST', '/disable', 'The endpoint was disabled'],
    ['DELETE', '', 'The endpoint was deleted'],
  ])('after %s %s what waits ends', async (method, suffix, lastError) => {
    const { org, webhook, path, next } = await open();
    const event = await org.emit();
    (await next()).refuse();
    const { id, nextAttemptAt } = await org.attempted(webhook, event);
    await org.ok(method, path + suffix);
    hookline.clock.advanceTo(nextAttemptAt);
    await poll(async () => (await org.ok('GET', `/v1/deliveries/${id}`)).lastError).toBe(lastError);
  });

  test('an event that it skipped can be sent to it alone, once', async () => {
    const { org, webhook, path, take } = await open({ eventTypes: ['wanted'] });
    const [{ id: eventId }] = [await org.emit('other'), await org.emit('other')];
    expectError(await org.post(`${path}/replay`, { eventId }), 404, 'not_found');
    expectError(await org.post(`${path}/replay`, { includeMissed: true }), 400, 'validation_failed');
    const calls = [1, 2, 3].map(() => org.ok('POST', `${path}/replay`, { eventId, includeMissed: true }));
    expect((await Promise.all(calls)).map(({ replayed }) => replayed).sort()).toEqual([0, 0, 1]);
    expect((await take()).id).toBe(eventId);
    expect(await org.deliveries(webhook)).toHaveLength(1);
  });

  test('a test arrives, marked, and makes no delivery', async () => {
    const { org, webhook, path, take } = await open();
    const [result, message] = await Promise.all([org.ok('POST', `${path}/test`), take()]);
    expect(result).toMatchObject({ success: true, eventId: message.id });
    expect(JSON.parse(message.text).test).toBe(true);
    expectHeaders(message, webhook.secret, { 'webhook-test': 'true' });
    expect(await org.deliveries(webhook)).toEqual([]);
  });

  test('a transform makes the body that is signed, from the envelope as the endpoint would get it', async () => {
    const transform =
      'const transform = (event) => ({ body: `{ "was": ${JSON.stringify(event.data)} }`, headers: { "Content-Type": "text/plain" } })';
    const { org, webhook, path, take } = await open({ transform });
    const { event } = await org.ok('POST', '/v1/events', '{"type":"a","data":{"id":1152921506151679042}}');
    const message = await take();
    expect(message.text).toBe('{ "was": {"id":1152921506151679042} }');
    expectHeaders(message, webhook.secret, { 'content-type': 'text/plain' });
    expect((await org.delivery(webhook, event)).attempts).toMatchObject([{ format: 'transformed' }]);
    await org.ok('PATCH', path, { thin: true });
    await org.emit('a', { secret: 1 });
    expect((await take()).text).toBe('{ "was": {} }');
  });

  test("a transform's failure is an attempt, which alone has its message, until the event is erased", async () => {
    const transform =
      'function transform({ data }) {\n  if (data.name) throw new Error(data.name);\n  return { body: data };\n}';
    const { org, webhook, take } = await open({ transform });
    const stream = grpc.stream(org.token, 'streamAttempts');
    await stream.next();
    const name = `Person of ${org.orgId}`;
    const [bad] = [await org.emit('a', { name }), await org.emit('a', { isGood: true })];
    expect((await take()).text).toBe('{"isGood":true}');
    expect(await org.attempted(webhook, bad)).toMatchObject({
      status: 'pending',
      lastError: 'The transform failed',
      attempts: [{ error: `The transform failed on line 2: Error: ${name}` }],
    });
    const streamed = [await stream.nextWith('attempt'), await stream.nextWith('attempt')];
    stream.cancel();
    expect(JSON.stringify(streamed) + hookline.logLines.join()).not.toContain(name);

    const { attempts } = await hookline.db.collection('deliveries').findOne({ eventId: bad.id });
    const sealed = Buffer.from(attempts[0].sealedTransformError.buffer);
    await org.ok('DELETE', `/v1/events/${bad.id}`);
    expect((await org.delivery(webhook, bad)).attempts).toMatchObject([{ error: 'The transform failed' }]);
    expect(await collectionsHolding(hookline.db, [name, sealed])).toEqual([]);
  });
});

describe('batches', () => {
  async function open(settings = {}) {
    const org = await hookline.newOrg();
    const { webhook, peek } = await destinations.HTTP(org, {
      batch: { maxEvents: 3, maxWaitMs: 0 },
      ...settings,
    });
    async function next() {
      const batch = await until(peek);
      return { ...batch, ids: JSON.parse(batch.text).map(({ id }) => id) };
    }
    return { org, webhook, path: `/v1/webhooks/${webhook.id}`, next };
  }

  test('are counted before they leave, leave out what is cancelled or skipped, and each event has its own series', async () => {
    const { org, webhook, path, next } = await open();
    await org.ok('POST', `${path}/pause`);
    const [a, cancelled, skipped, b] = await org.emitMany(4);
    await org.ok('POST', `/v1/events/${cancelled}/cancel`);
    await org.ok(
      'POST',
      `/v1/deliveries/${(await org.deliveries(webhook, `eventId=${skipped}`))[0].id}/skip`,
    );
    await org.ok('POST', `${path}/resume`);
    const first = await next();
    expect(first.ids.sort()).toEqual([a, b]);
    expect(await org.deliveries(webhook, 'status=pending')).toMatchObject([
      { attemptCount: 1 },
      { attemptCount: 1 },
    ]);
    first.refuse();

    const [ofA, ofB] = [await org.attempted(webhook, { id: a }), await org.attempted(webhook, { id: b })];
    expect(ofA.nextAttemptAt).toBe(ofB.nextAttemptAt);
    await org.ok('POST', `/v1/deliveries/${ofA.id}/retry`);
    const retried = await next();
    retried.accept();
    expect(retried.ids).toEqual([a]);
    expect((await org.delivery(webhook, { id: a })).attempts).toMatchObject([
      { batchId: first.id },
      { batchId: retried.id },
    ]);
  });

  test('of events that are waiting go singly once the option is cleared', async () => {
    const { org, webhook, path } = await open({ batch: { maxEvents: 3, maxWaitMs: 60_000 } });
    const [inbox, ids] = [hookline.receiver.inbox(), await org.emitMany(2)];
    await org.ok('PATCH', path, { batch: null, url: inbox.url });
    await org.drained(webhook);
    expect(inbox.ids.sort()).toEqual(ids);
  });
});
