import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { collectionsHolding } from '../support/database.js';
import { expectError, times } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';
import { deferred } from '../support/until.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1h' } });

let grpc;
beforeAll(() => void (grpc = connectGrpc(hookline.grpcAddress)));
afterAll(() => grpc.close());

const CANCELLED = { status: 'failed', lastError: 'The event was cancelled' };
const cancel = (org, { id }) => org.ok('POST', `/v1/events/${id}/cancel`);

describe('cancelling an event', () => {
  test.concurrent(
    'ends its waiting deliveries, unannounced, and lets the next of an ordered endpoint go',
    async () => {
      const operator = await hookline.admin.newKey('_hookline');
      await operator.register(hookline.receiver.inbox());
      const { org, inbox, webhook } = await hookline.newEndpoint(
        ({ text }) => (text.includes('wrong') ? 500 : 200),
        { ordered: true },
      );
      const [wrong, next] = [await org.emit('a', 'wrong'), await org.emit()];
      await org.attempted(webhook, wrong);
      const { cancelledAt, data } = await cancel(org, wrong);
      expect([cancelledAt, data]).toEqual([expect.any(String), undefined]);
      expect(await org.deliveries(webhook, 'status=failed')).toMatchObject([
        { ...CANCELLED, attemptCount: 1 },
      ]);
      expect((await org.delivery(webhook, next)).status).toBe('delivered');
      expect(inbox.ids).toEqual([wrong.id, next.id]);
      expect(await org.ok('GET', `/v1/events/${wrong.id}`)).toMatchObject({ cancelledAt, data: 'wrong' });
      expect((await cancel(org, wrong)).cancelledAt).toBe(cancelledAt);
      const unannounced = { eventId: wrong.id, unannounced: true };
      expect(await hookline.db.collection('deliveries').countDocuments(unannounced)).toBe(0);
      expect(
        (await operator.ok('GET', '/v1/events?type=hookline.delivery.failed')).events.filter(
          ({ data }) => data.eventId === wrong.id,
        ),
      ).toEqual([]);
    },
  );

  test.concurrent.each([
    [200, {}, { status: 'delivered' }],
    [500, {}, { ...CANCELLED, lastStatusCode: 500 }],
    [200, { maxConcurrency: 1 }, { status: 'delivered' }],
    [500, { maxConcurrency: 1 }, { ...CANCELLED, lastStatusCode: 500 }],
  ])('lets an open attempt finish: %d with %j', async (status, settings, ending) => {
    const answer = deferred<number>();
    const { org, inbox, webhook } = await hookline.newEndpoint(() => answer.promise, settings);
    const event = await org.emit();
    await inbox.request();
    await cancel(org, event);
    expect(await org.deliveries(webhook)).toMatchObject([{ status: 'pending' }]);
    answer.resolve(status);
    const delivery = await org.delivery(webhook, event);
    expect(delivery).toMatchObject({ ...ending, attempts: [{ statusCode: status }] });
    expect(delivery.nextAttemptAt).toBeUndefined();
  });

  test.concurrent(
    'keeps it out of every replay, retry, recovery and resend, and out of their counts',
    async () => {
      const { org, inbox, webhook } = await hookline.newEndpoint(500);
      const path = `/v1/webhooks/${webhook.id}`;
      const since = hookline.clock.now();
      const [failed, kept] = [await org.emit(), await org.emit()];
      for (const event of [failed, kept])
        await org.post(`/v1/deliveries/${(await org.attempted(webhook, event)).id}/retry`);
      await org.drained(webhook);
      inbox.answer = 200;
      const delivered = await org.emit();
      await org.drained(webhook);
      await org.ok('POST', `${path}/disable`);
      const missed = await org.emit();
      await org.ok('POST', `${path}/enable`);
      await Promise.all([failed, delivered, missed].map((event) => cancel(org, event)));
      const sent = inbox.requests.length;

      const { id, lastError } = await org.delivery(webhook, failed);
      expect(lastError).toBe('The endpoint answered 500');
      expectError(await org.post(`/v1/deliveries/${id}/retry`), 409, 'event_cancelled');
      for (const { id: eventId } of [failed, delivered])
        expectError(await org.post(`${path}/replay`, { eventId }), 409, 'event_cancelled');
      expect((await org.operate('resend', { since }, { includeMissed: true, dryRun: true })).matched).toBe(1);
      expect(await org.ok('POST', `${path}/replay`)).toEqual({ replayed: 1, hasMore: false });
      await org.drained(webhook);
      for (const [includeMissed, total] of [
        [false, 0],
        [true, 1],
      ]) {
        const recovery = await org.ok('POST', `${path}/recover`, { since, includeMissed });
        const read = () => org.ok('GET', `/v1/recoveries/${recovery.id}`);
        await poll(async () => (await read()).status).toBe('completed');
        expect(await read()).toMatchObject({ total, replayed: 0, created: 0 });
      }
      expect(inbox.ids.slice(sent)).toEqual([kept.id]);
    },
  );

  test.concurrent('ends a delivery that was made again just as it was cancelled', async () => {
    const { org, inbox, webhook } = await hookline.newEndpoint();
    const event = await org.emit();
    const { id } = await org.delivery(webhook, event);
    await cancel(org, event);
    const replayed = { status: 'pending', series: 2, attemptCount: 0, nextAttemptAt: hookline.clock.now() };
    await hookline.db.collection('deliveries').updateOne({ _id: id }, { $set: replayed });
    await org.ok('POST', `/v1/webhooks/${webhook.id}/resume`);
    expect(await org.delivery(webhook, event)).toMatchObject(CANCELLED);
    expect(inbox.requests).toHaveLength(1);
  });

  test.concurrent('or erasing it keeps it out of a stream that goes back before that', async () => {
    const org = await hookline.newOrg();
    const live = grpc.stream(org.token, 'streamEvents');
    const { cursor } = await live.next().finally(live.cancel);
    const [cancelled, erased, kept] = [await org.emit(), await org.emit(), await org.emit()];
    await Promise.all([cancel(org, cancelled), org.ok('DELETE', `/v1/events/${erased.id}`)]);
    const stream = grpc.stream(org.token, 'streamEvents', { cursor });
    expect((await stream.nextWith('event').finally(stream.cancel)).event.id).toBe(kept.id);
  });
});

test('a group of results ends those of cancelled events, and retries the others', async () => {
  const answer = deferred<number>();
  const { org, inbox, webhook } = await hookline.newEndpoint(() => answer.promise, { maxConcurrency: 12 });
  const events = times(12, (n) => ({ type: n % 2 ? 'wrong' : 'right', data: n }));
  await org.ok('POST', '/v1/events/batch', { events });
  await inbox.request(12);
  await org.operate('cancel', { eventType: 'wrong' });
  answer.resolve(500);
  await poll(() => org.deliveries(webhook, 'statusCode=500')).toHaveLength(12);
  expect(await org.deliveries(webhook, 'eventType=wrong')).toMatchObject(times(6, () => CANCELLED));
  expect(await org.deliveries(webhook, 'eventType=right')).toMatchObject(
    times(6, () => ({ status: 'pending' })),
  );
});

describe('erasing an event', () => {
  const ways = {
    'by its id': (org, { id }) => org.ok('DELETE', `/v1/events/${id}`),
    'by its tag, in all orgs': (_org, { tags }) => hookline.admin.operate('erase', { tag: tags[0] }),
  };

  test.each(Object.entries(ways))(
    '%s leaves its data and tags in no collection and no log line',
    async (way, erase) => {
      const { db, logLines } = hookline;
      const { org, webhook } = await hookline.newEndpoint(500);
      const [name, tag] = [`Person ${way}`, `user:${way}`];
      const emit = { type: 'a', data: { name }, tags: [tag], idempotencyKey: 'first' };
      const { event } = await org.ok('POST', '/v1/events', emit);
      const bystander = await org.emit('a', 'stays', { tags: ['other'] });
      await org.attempted(webhook, event);
      const cancelling = () => org.post(`/v1/events/${event.id}/cancel`, {}, { 'idempotency-key': 'k' });
      expect((await cancelling()).body.tags).toEqual([tag]);
      await hookline.admin.operate('erase', { tag }, { dryRun: true });
      const { sealed, digest } = await db
        .collection('events')
        .findOne({ _id: event.id }, { promoteBuffers: true });
      for (const trace of [sealed, tag, digest])
        expect(await collectionsHolding(db, [trace])).toEqual(['events']);

      await erase(org, event);
      expect(await collectionsHolding(db, [name, sealed, tag, digest])).toEqual([]);
      expect(logLines.filter((line) => line.includes(name) || line.includes(tag))).toEqual([]);
      expectError(await cancelling(), 409, 'idempotency_conflict');
      const erased = await org.ok('GET', `/v1/events/${event.id}`);
      expect(erased).toEqual({
        ...event,
        data: undefined,
        tags: [],
        cancelledAt: expect.any(String),
        erasedAt: expect.any(String),
      });
      expect((await org.ok('GET', '/v1/events')).events).toEqual([bystander, erased]);
      expect(await org.delivery(webhook, event)).toMatchObject(CANCELLED);
      for (const repeat of [emit, { ...emit, data: 'other' }])
        expect(await org.ok('POST', '/v1/events', repeat)).toEqual({
          event: erased,
          deliveryCount: 1,
          duplicate: true,
          warnings: [],
        });
    },
  );
});
