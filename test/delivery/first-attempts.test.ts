// An event stands for its first attempts until their results give them rows.
import { afterAll, expect, test } from '@jest/globals';
import { createIdMaker } from '../../src/rules/ids.js';
import { after, HOUR, MINUTE, SECOND } from '../../src/rules/time.js';
import { takeDatabase } from '../support/database-pool.js';
import { useHookline } from '../support/harness.js';
import { startHoldingProxy } from '../support/holding-proxy.js';
import { poll } from '../support/poll.js';
import { deferred, until } from '../support/until.js';

const uri = await takeDatabase();
const proxy = await startHoldingProxy(uri);
// With so few beats, no attempt counts as slow and gets its row early.
const hookline = useHookline({ uri: proxy.uri, tuning: { beatMs: HOUR } });
afterAll(() => proxy.close());

const rowsOf = ({ id }) => hookline.db.collection('deliveries').countDocuments({ endpointId: id });

async function withOpenAttempt() {
  const answer = deferred<number>();
  const { org, inbox, webhook } = await hookline.newEndpoint(() => answer.promise);
  const event = await org.emit();
  await inbox.request();
  return { org, inbox, webhook, event, answer: answer.resolve, path: `/v1/webhooks/${webhook.id}` };
}

test('one that is under way reads as pending in every way, and no read gives it a row', async () => {
  const { org, inbox, webhook, event, answer, path } = await withOpenAttempt();
  const [pending] = await org.deliveries(webhook);
  expect(pending).toMatchObject({ eventId: event.id, status: 'pending', attemptCount: 1 });
  expect(await org.ok('GET', `/v1/deliveries/${pending.id}`)).toMatchObject(pending);
  expect((await (await hookline.newOrg()).get(`/v1/deliveries/${pending.id}`)).status).toBe(404);
  expect((await org.ok('GET', `${path}/stats`)).backlog).toBe(1);
  expect(await org.ok('POST', `${path}/replay`, { eventId: event.id })).toMatchObject({ replayed: 0 });

  const later = new Date(Date.parse(event.createdAt) + 1).toISOString();
  const finding = ['status=pending', `eventId=${event.id}`, 'eventType=invoice.*', `until=${later}`];
  const missing = ['status=failed', 'statusCode=200', 'eventType=other', `since=${later}`];
  for (const query of finding)
    expect([query, await org.deliveries(webhook, query)]).toEqual([query, [pending]]);
  for (const query of missing) expect([query, await org.deliveries(webhook, query)]).toEqual([query, []]);
  expect(await rowsOf(webhook)).toBe(0);

  inbox.answer = 200;
  const ended = await org.delivery(webhook, await org.emit());
  const first = await org.ok('GET', `${path}/deliveries?pageSize=1`);
  const second = await org.ok('GET', `${path}/deliveries?pageSize=1&pageToken=${first.nextPageToken}`);
  expect([...first.deliveries, ...second.deliveries].map(({ id }) => id)).toEqual([ended.id, pending.id]);

  answer(200);
  const { id, createdAt } = pending;
  expect(await org.delivery(webhook, event)).toMatchObject({
    id,
    createdAt,
    status: 'delivered',
    attemptCount: 1,
  });
});

test('it leaves at once though the event also waits at an ordered endpoint, whose mark renews its id', async () => {
  const answer = deferred<number>();
  const { org, inbox, webhook } = await hookline.newEndpoint(() => answer.promise);
  const orderedInbox = hookline.receiver.inbox(200);
  const ordered = await org.register(orderedInbox, { ordered: true });
  const first = await org.emit();
  // As if a process whose clock runs ahead had stored an event.
  const mark = createIdMaker()('evt', after(hookline.clock.now(), SECOND));
  await hookline.db.collection('orderMarks').updateOne({ _id: ordered.id }, { $set: { eventId: mark } });
  const second = await org.emit();
  expect(second.id > mark).toBe(true);
  hookline.clock.advance(2 * SECOND);

  await org.drained(ordered);
  await poll(() => inbox.ids).toEqual([first.id, second.id]);
  expect(await rowsOf(webhook)).toBe(0);
  answer.resolve(200);
  expect((await org.delivery(webhook, second)).attempts).toMatchObject([{ number: 1, statusCode: 200 }]);
  expect(orderedInbox.ids).toEqual([first.id, second.id]);
});

test('a recovery does not take it for a missed event', async () => {
  const { org, inbox, webhook, answer, path } = await withOpenAttempt();
  const { id } = await org.ok('POST', `${path}/recover`, { since: new Date(0), includeMissed: true });
  const read = () => org.ok('GET', `/v1/recoveries/${id}`);
  await poll(async () => (await read()).status).toBe('completed');
  expect(await read()).toMatchObject({ scanned: 1, created: 0 });
  answer(200);
  await org.drained(webhook);
  expect(inbox.requests).toHaveLength(1);
});

test('it counts against a limit that is set meanwhile, in another worker too', async () => {
  const { org, inbox, webhook, answer, path } = await withOpenAttempt();
  const peer = await hookline.startPeer();
  const atPeer = org.at(peer.httpUrl);
  await atPeer.ok('PATCH', path, { maxConcurrency: 2 });
  await atPeer.emitMany(3);
  await inbox.request(2);
  expect((await org.deliveries(webhook)).filter(({ attemptCount }) => attemptCount > 0)).toHaveLength(2);
  answer(200);
  await org.drained(webhook).finally(peer.stop);
  expect([inbox.requests.length, inbox.mostOpen]).toEqual([4, 2]);
});

test('nothing is acknowledged or sent before the insert, and then not to an endpoint disabled meanwhile', async () => {
  const { org, inbox, webhook } = await hookline.newEndpoint();
  const held = proxy.holdNext('insert', 'held.up');
  let isAcknowledged = false;
  const emitting = org.emit('held.up').finally(() => (isAcknowledged = true));
  const release = await held;
  const heldAt = performance.now();
  await org.ok('POST', `/v1/webhooks/${webhook.id}/disable`);
  await until(() => performance.now() > heldAt + SECOND);
  expect(isAcknowledged).toBe(false);
  release();
  expect(await org.delivery(webhook, await emitting)).toMatchObject({
    lastError: 'The endpoint was disabled',
  });
  expect(inbox.requests).toEqual([]);
});

test('a repeated emit gives it a row, on which its result still lands once', async () => {
  const answer = deferred<number>();
  const { org, inbox, webhook } = await hookline.newEndpoint(() => answer.promise);
  const emit = () => org.ok('POST', '/v1/events', { type: 'a', data: {}, idempotencyKey: 'k' });
  const { event } = await emit();
  expect(await emit()).toMatchObject({ duplicate: true, deliveryCount: 1 });
  expect(await rowsOf(webhook)).toBe(1);
  answer.resolve(200);
  expect((await org.delivery(webhook, event)).attempts).toMatchObject([{ number: 1, statusCode: 200 }]);
  expect(inbox.requests).toHaveLength(1);
});

test('a result that the database refuses fails alone, and loudly', async () => {
  const answers = deferred();
  const { org, inbox, webhook } = await hookline.newEndpoint(({ text }) =>
    answers.promise.then(() => (text.includes('"n":2') ? 299 : 200)),
  );
  await hookline.db.command({ collMod: 'deliveries', validator: { lastStatusCode: { $ne: 299 } } });
  const ids = await org.emitMany(6);
  await inbox.request(6);
  answers.resolve();
  await poll(() => org.deliveries(webhook, 'status=delivered')).toHaveLength(5);
  const [refused] = await org.deliveries(webhook, 'status=pending');
  expect(refused.eventId).toBe(ids[2]);
  await hookline.logged('"level":"error"', refused.id);
  expect((await org.delivery(webhook, await org.emit())).status).toBe('delivered');
});

test('a result that comes after its org has been purged leaves no row', async () => {
  const { org, webhook, answer } = await withOpenAttempt();
  await hookline.admin.ok('DELETE', `/v1/orgs/${org.orgId}`);
  hookline.clock.advance(3 * MINUTE);
  await hookline.runChore('purge');
  await poll(() => hookline.db.collection('purges').countDocuments()).toBe(0);
  answer(201);
  await hookline.logged(webhook.id, '"statusCode":201');
  // Results are written in turn, so that one has been dealt with once a later one has.
  const other = await hookline.newEndpoint();
  await other.org.delivery(other.webhook, await other.org.emit());
  expect(await rowsOf(webhook)).toBe(0);
});

test("a small emit does not wait for the insert of another org's large one", async () => {
  const [large, small] = [await hookline.newOrg(), await hookline.newOrg()];
  const held = proxy.holdNext('insert', 'very.large');
  const storing = large.emit('very.large', 'x'.repeat(40_000));
  const letGo = await held;
  await small.emit();
  expect((await large.ok('GET', '/v1/events')).events).toEqual([]);
  letGo();
  expect(await storing).toMatchObject({ type: 'very.large' });
});
