import { expect, test } from '@jest/globals';
import { expectError, expectInvalid } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { deferred } from '../support/until.js';

const hookline = useHookline({ skipsWaits: true, env: { HOOKLINE_RETRY_SCHEDULE: '1ms,1ms,1ms,1ms,1ms' } });

const replay = ({ org, webhook }, body?) => org.post(`/v1/webhooks/${webhook.id}/replay`, body);

test('gives a failed delivery a fresh series of six, and keeps the earlier attempts', async () => {
  const endpoint = await hookline.newEndpoint(500);
  const { org, inbox, webhook } = endpoint;
  const event = await org.emit();
  await org.delivery(webhook, event);
  expect((await replay(endpoint)).body).toEqual({ replayed: 1, hasMore: false });
  const delivery = await org.attempted(webhook, event, 12);
  expect(delivery).toMatchObject({ status: 'failed', attemptCount: 6 });
  expect(delivery.attempts.map(({ series, number }) => `${series}.${number}`).join(' ')).toBe(
    '1.1 1.2 1.3 1.4 1.5 1.6 2.1 2.2 2.3 2.4 2.5 2.6',
  );
  expect(new Set(inbox.requests.map(({ text }) => text)).size).toBe(1);
});

test('with an eventId sends a delivered event again, each time it is asked', async () => {
  const endpoint = await hookline.newEndpoint();
  const { org, inbox, webhook } = endpoint;
  const event = await org.emit();
  await org.delivery(webhook, event);
  expect((await replay(endpoint)).body.replayed).toBe(0);
  for (const count of [2, 3]) {
    expect((await replay(endpoint, { eventId: event.id })).body.replayed).toBe(1);
    expect(await org.attempted(webhook, event, count)).toMatchObject({
      status: 'delivered',
      attemptCount: 1,
    });
  }
  expect(inbox.ids).toEqual([event.id, event.id, event.id]);
});

test('a delivery whose replays fail says in a list that it had arrived, and one that never arrived does not', async () => {
  const endpoint = await hookline.newEndpoint();
  const { org, inbox, webhook } = endpoint;
  const arrived = await org.emit();
  const [{ startedAt }] = (await org.delivery(webhook, arrived)).attempts;
  inbox.answer = 500;
  const refused = await org.emit();
  await org.delivery(webhook, refused);
  await replay(endpoint, { eventId: arrived.id });
  const [, { startedAt: replayedAt }] = (await org.attempted(webhook, arrived, 7)).attempts;
  await replay(endpoint);
  await Promise.all([org.attempted(webhook, arrived, 13), org.attempted(webhook, refused, 12)]);

  const [never, once] = (await org.ok('GET', `/v1/webhooks/${webhook.id}/deliveries`)).deliveries;
  expect(never).not.toHaveProperty('previouslyDeliveredAt');
  expect(once.status).toBe('failed');
  const moments = [startedAt, once.previouslyDeliveredAt, replayedAt].map(Date.parse);
  expect(moments[1]).toBeGreaterThanOrEqual(moments[0]);
  expect(moments[1]).toBeLessThanOrEqual(moments[2]);
});

test('leaves a pending delivery alone', async () => {
  const answer = deferred<number>();
  const endpoint = await hookline.newEndpoint(() => answer.promise);
  const event = await endpoint.org.emit();
  await endpoint.inbox.request();
  expect((await replay(endpoint, { eventId: event.id })).body).toEqual({ replayed: 0, hasMore: false });
  answer.resolve(200);
  expect((await endpoint.org.delivery(endpoint.webhook, event)).attempts).toHaveLength(1);
});

test('without an eventId takes the oldest 100 failed deliveries', async () => {
  const endpoint = await hookline.newEndpoint();
  const { org, inbox, webhook } = endpoint;
  const ids = await org.emitMany(103);
  await org.drained(webhook);
  await hookline.db
    .collection('deliveries')
    .updateMany({ endpointId: webhook.id }, { $set: { status: 'failed' } });

  expect((await replay(endpoint)).body).toEqual({ replayed: 100, hasMore: true });
  await org.drained(webhook);
  expect(inbox.ids.slice(103).sort()).toEqual(ids.slice(0, 100));
  expect((await replay(endpoint)).body).toEqual({ replayed: 3, hasMore: false });
});

test('is refused for an event with no delivery here, and at a disabled endpoint', async () => {
  const endpoint = await hookline.newEndpoint(200, { eventTypes: ['a'] });
  const { org, webhook } = endpoint;
  expectError(await replay(endpoint, { eventId: (await org.emit('b')).id }), 404, 'not_found');
  expectError(await replay(endpoint, { eventId: 'nonsense' }), 404, 'not_found');
  // An empty variable in a script must not turn into "replay everything".
  expectInvalid(await replay(endpoint, { eventId: '' }), 'body.eventId');
  await org.post(`/v1/webhooks/${webhook.id}/disable`);
  expectError(await replay(endpoint), 409, 'endpoint_disabled');
});

test('deliveries can be searched by status, event, type, status code and time', async () => {
  const { org, webhook } = await hookline.newEndpoint(({ text }) => (text.includes('"bad"') ? 422 : 200));
  const events = [await org.emit('good'), await org.emit('bad'), await org.emit('good')];
  await org.drained(webhook);
  const search = async (query) =>
    (await org.deliveries(webhook, query)).map((d) => events.findIndex((e) => e.id === d.eventId));
  expect(await search('')).toEqual([2, 1, 0]);
  expect(await search('status=failed')).toEqual([1]);
  expect(await search('eventType=good')).toEqual([2, 0]);
  expect(await search('statusCode=422')).toEqual([1]);
  expect(await search(`eventId=${events[2].id}`)).toEqual([2]);
  expect(await search(`since=${events[1].createdAt}&until=${events[2].createdAt}`)).toEqual([1]);
  expectInvalid(await org.get(`/v1/webhooks/${webhook.id}/deliveries?status=lost`), 'query.status');
});
