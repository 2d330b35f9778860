import { describe, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { HOUR, MINUTE } from '../../src/rules/time.js';
import { expectError, expectInvalid } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { deferred, until } from '../support/until.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1ms' } });
const since = new Date().toISOString();

async function recover({ org, webhook }, request) {
  const { status, body } = await org.post(`/v1/webhooks/${webhook.id}/recover`, request);
  expect([status, body.status]).toEqual([202, 'running']);
  const ended = await until(async () => {
    const recovery = await org.ok('GET', `/v1/recoveries/${body.id}`);
    return recovery.status !== 'running' && recovery;
  });
  await org.drained(webhook);
  return ended;
}

describe('a test send', () => {
  test('carries the type’s example, signed, and returns the outcome', async () => {
    await hookline.admin.ok('POST', '/v1/event-types', '{"name":"a.b","example":{"id":1152921506151679042}}');
    const { org, inbox, webhook } = await hookline.newEndpoint(204);
    const { body } = await org.post(`/v1/webhooks/${webhook.id}/test`, { eventType: 'a.b' });
    const [{ id, text, headers }] = inbox.requests;
    expect(body).toEqual({ success: true, statusCode: 204, durationMs: expect.any(Number), eventId: id });
    expect(text).toMatch(/"type":"a.b",.*"data":\{"id":1152921506151679042\}\}$/);
    expect(() => new Webhook(webhook.secret).verify(text, headers)).not.toThrow();
  });

  test('says that it is one, in its id, envelope and headers, as no real event does', async () => {
    const { org, inbox, webhook } = await hookline.newEndpoint();
    await org.ok('POST', `/v1/webhooks/${webhook.id}/test`, { eventType: 'invoice.paid' });
    await org.delivery(webhook, await org.emit('invoice.paid'));
    expect(
      inbox.requests.map(({ id, text, headers }) => [
        id.startsWith('evt_test_'),
        JSON.parse(text).test,
        headers['webhook-test'],
      ]),
    ).toEqual([
      [true, true, 'true'],
      [false, undefined, undefined],
    ]);
  });

  test('to a thin endpoint can be fetched for an hour, by its org alone', async () => {
    await hookline.admin.ok('POST', '/v1/event-types', { name: 'thin.test', example: { n: 1 } });
    const { org, inbox, webhook } = await hookline.newEndpoint(200, { thin: true });
    await org.ok('POST', `/v1/webhooks/${webhook.id}/test`, { eventType: 'thin.test' });
    const { id, timestamp, ...rest } = JSON.parse(inbox.requests[0].text);
    expect(rest).toEqual({ type: 'thin.test', test: true, data: {} });
    hookline.clock.advance(HOUR - MINUTE);
    expect(await org.ok('GET', `/v1/events/${id}`)).toMatchObject({
      id,
      timestamp,
      type: 'thin.test',
      data: { n: 1 },
    });
    expectError(await (await hookline.newOrg()).get(`/v1/events/${id}`), 404, 'not_found');
    expect((await org.ok('GET', '/v1/events')).events).toEqual([]);
    hookline.clock.advance(MINUTE);
    expectError(await org.get(`/v1/events/${id}`), 404, 'not_found');
  });

  test('that fails is not retried, stored or held against the endpoint', async () => {
    const { org, inbox, webhook } = await hookline.newEndpoint(410);
    expect((await org.post(`/v1/webhooks/${webhook.id}/test`)).body).toMatchObject({
      success: false,
      statusCode: 410,
    });
    expect(await org.deliveries(webhook)).toEqual([]);
    expect((await org.webhook(webhook)).status).toBe('active');
    expect(inbox.requests).toHaveLength(1);
  });
});

describe('a recovery', () => {
  test('sends again what failed in its range, and nothing else', async () => {
    const endpoint = await hookline.newEndpoint(({ text }) => (text.includes('"bad"') ? 500 : 200));
    const { org, inbox, webhook } = endpoint;
    const events = [];
    for (const type of ['bad', 'bad', 'good', 'bad']) {
      events.push(await org.emit(type));
      await org.drained(webhook);
    }
    inbox.answer = 200;
    inbox.requests.length = 0;
    const recovery = await recover(endpoint, { since: events[1].createdAt, until: events[3].createdAt });
    expect(recovery).toMatchObject({ status: 'completed', total: 1, scanned: 1, replayed: 1, created: 0 });
    expect(inbox.ids).toEqual([events[1].id]);
  });

  test.each([false, true])(
    'takes what failed in its range though stored before it (includeMissed: %s)',
    async (includeMissed) => {
      const endpoint = await hookline.newEndpoint(500);
      const { org, inbox, webhook } = endpoint;
      await org.delivery(webhook, await org.emit());
      const [inside, later] = [deferred<number>(), deferred<number>()];
      inbox.answer = ({ text }) => (text.includes('"inside"') ? inside : later).promise;
      const [straddling, outlasting] = [await org.emit('inside'), await org.emit('later')];
      hookline.clock.advance(1000);
      const since = hookline.clock.now();
      inside.resolve(500);
      await org.delivery(webhook, straddling);
      const range = { since, until: hookline.clock.now(), includeMissed };
      later.resolve(500);
      await org.delivery(webhook, outlasting);

      inbox.answer = 200;
      inbox.requests.length = 0;
      expect(await recover(endpoint, range)).toMatchObject({ total: 1, scanned: 1, replayed: 1, created: 0 });
      expect(inbox.ids).toEqual([straddling.id]);
    },
  );

  test('with includeMissed covers events from before the endpoint and from while it was disabled', async () => {
    const org = await hookline.newOrg();
    const inbox = hookline.receiver.inbox(500);
    const early = await org.emit('a', { n: 1 });
    const webhook = await org.register(inbox, { eventTypes: ['a'], filter: { n: { gt: 0 } } });
    const failed = await org.emit('a', { n: 1 });
    await org.drained(webhook);
    await org.post(`/v1/webhooks/${webhook.id}/disable`);
    const missed = await org.emit('a', { n: 1 });
    await Promise.all([org.emit('a', { n: 0 }), org.emit('b', { n: 1 })]);
    expectError(await org.post(`/v1/webhooks/${webhook.id}/recover`, { since }), 409, 'endpoint_disabled');
    await org.post(`/v1/webhooks/${webhook.id}/enable`);

    inbox.answer = 200;
    inbox.requests.length = 0;
    const recovery = await recover({ org, webhook }, { since, includeMissed: true });
    expect(recovery).toMatchObject({ total: 5, scanned: 5, replayed: 1, created: 2 });
    expect(inbox.ids.sort()).toEqual([early.id, failed.id, missed.id]);
  });

  test('has no cap, and two at once make no duplicate deliveries', async () => {
    const org = await hookline.newOrg();
    const ids = await org.emitMany(620);
    const inbox = hookline.receiver.inbox();
    const endpoint = { org, webhook: await org.register(inbox) };
    const both = await Promise.all([1, 2].map(() => recover(endpoint, { since, includeMissed: true })));
    expect(both[0].created + both[1].created).toBe(620);
    expect(inbox.ids.sort()).toEqual(ids);

    await hookline.db
      .collection('deliveries')
      .updateMany({ orgId: org.orgId }, { $set: { status: 'failed' } });
    expect(await recover(endpoint, { since })).toMatchObject({ replayed: 620 });
    expect(inbox.requests).toHaveLength(1240);
  });

  test('needs a range that makes sense', async () => {
    const { org, webhook } = await hookline.newEndpoint();
    const path = `/v1/webhooks/${webhook.id}/recover`;
    expectInvalid(await org.post(path, {}), 'body.since');
    expectInvalid(await org.post(path, { since, until: since }), 'body.until');
    expectInvalid(await org.post(path, { since: '2999-01-01T00:00:00Z' }), 'body.since');
  });
});
