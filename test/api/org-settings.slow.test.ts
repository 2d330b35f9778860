import { expect, test } from '@jest/globals';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/rules/time.js';
import { expectError, expectInvalid, times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';

const hookline = useHookline({ skipsWaits: true });

const patch = ({ orgId }, settings) => hookline.admin.patch(`/v1/orgs/${orgId}`, { settings });

async function orgWith(settings) {
  const org = await hookline.newOrg();
  expect((await patch(org, settings)).status).toBe(200);
  return org;
}

const usageOf = async (org, query = '') => (await org.ok('GET', `/v1/usage?${query}`)).days;

test('settings change one by one, null restores a default, and the caller shows those in force', async () => {
  const { admin } = hookline;
  const made = await admin.ok('POST', '/v1/orgs', {
    id: 'large',
    settings: { maxEndpoints: 50, retention: '168h' },
  });
  expect(made.settings).toEqual({ maxEndpoints: 50, retention: '168h' });
  const org = await admin.newKey('large');
  const inForce = async () => (await org.ok('GET', '/v1/caller')).settings;
  const { body } = await patch(org, { retrySchedule: ' standard ', emitsPerSecond: 5, maxEndpoints: null });
  expect(body).toMatchObject({ name: 'large' });
  expect(body.settings).toEqual({ retention: '168h', retrySchedule: 'standard', emitsPerSecond: 5 });
  expect(await inForce()).toEqual({ ...body.settings, maxEndpoints: 20 });
  expect((await admin.ok('PATCH', '/v1/orgs/large', { name: 'Large' })).settings).toEqual(body.settings);
  expect((await patch(org, null)).body.settings).toBeUndefined();
  expect(await inForce()).toEqual({ maxEndpoints: 20, retrySchedule: '1m,5m,30m,2h,12h', retention: '90d' });
  const { entries } = await admin.ok('GET', '/v1/audit?resourceId=large');
  expect(entries[0].changes).toContainEqual({ field: 'settings.emitsPerSecond', before: 5 });

  const maker = await admin.newServiceKey(['org:create']);
  expectError(await maker.post('/v1/orgs', { settings: { maxEndpoints: 1000 } }), 403, 'forbidden');
});

test('a setting that cannot work is refused with the reason', async () => {
  const org = await orgWith({ retention: '2d' });
  for (const [settings, name, reason] of [
    [{ retention: '12h' }, 'retention', 'a whole series of attempts, which can take 17h'],
    [{ retrySchedule: 'standard' }, 'retention', 'can take 84h'],
    [{ retention: null, retrySchedule: '50d,50d' }, 'retrySchedule', 'longer than the retention of 90d'],
    [{ retention: '91d' }, 'retention', "no longer than the installation's, 90d"],
    [{ retention: '7' }, 'retention', 'with a unit'],
    [{ retrySchedule: '' }, 'retrySchedule', 'comma-separated'],
    [{ maxEndpoints: 0 }, 'maxEndpoints', '1000'],
    [{ emitsPerSecond: 0 }, 'emitsPerSecond', '1'],
  ]) {
    const answer = await patch(org, settings);
    expectInvalid(answer, `body.settings.${name}`);
    expect(answer.body.error.message).toContain(reason);
  }
});

test('a wide org is routed by its endpoints as they are now, and an event reads only those that it matches', async () => {
  const org = await orgWith({ maxEndpoints: 30 });
  const inbox = hookline.receiver.inbox();
  const wanting = (n) =>
    [{ eventTypes: [`t${n}.*`] }, { channels: [`c${n}`] }, { filter: { n: { oneOf: [n] } } }][n % 3];
  const webhooks = [];
  for (let n = 0; n < 30; n++) webhooks.push(await org.register(inbox, wanting(n)));
  expectError(await org.post('/v1/webhooks', { url: inbox.url }), 409, 'limit_reached');
  const emit = () => org.emit('t0.a', { n: 2 }, { channels: ['c1'] });
  const trace = ({ id }) => org.ok('GET', `/v1/events/${id}/deliveries`);
  const reached = async (event) =>
    (await trace(event)).deliveries
      .map(({ webhookId }) => webhooks.findIndex(({ id }) => id === webhookId))
      .sort();

  const first = await emit();
  expect(await reached(first)).toEqual([0, 1, 2]);
  await hookline.db.command({ profile: 2 });
  await emit();
  await hookline.db.command({ profile: 0 });
  const reads = await hookline.db
    .collection('system.profile')
    .find({ ns: /endpoints$/, op: 'query' })
    .toArray();
  expect(Math.max(...reads.map(({ docsExamined }) => docsExamined))).toBe(3);

  await org.ok('PATCH', `/v1/webhooks/${webhooks[3].id}`, { eventTypes: ['t0.a'] });
  await org.ok('POST', `/v1/webhooks/${webhooks[0].id}/disable`);
  const whileDisabled = await emit();
  expect(await reached(whileDisabled)).toEqual([1, 2, 3]);
  const reasonAt = async (event, n) =>
    (await trace(event)).skipped.find(({ webhookId }) => webhookId === webhooks[n].id).reason;
  expect(await Promise.all([3, 4, 5, 6].map((n) => reasonAt(first, n)))).toEqual([
    'unknown',
    'channel',
    'filtered',
    'not_subscribed',
  ]);
  await org.ok('POST', `/v1/webhooks/${webhooks[0].id}/enable`);
  expect(await reasonAt(whileDisabled, 0)).toBe('disabled');
  expect(await org.operate('resend', { since: new Date(0) }, { includeMissed: true })).toMatchObject({
    done: 1,
  });
  expect(await usageOf(org)).toMatchObject([{ events: 3, deliveries: 10 }]);

  await patch(org, { maxEndpoints: 1 });
  expect(await reached(await emit())).toEqual([0, 1, 2, 3]);
  await org.ok('POST', `/v1/webhooks/${webhooks[0].id}/enable`);
});

test('a retry schedule applies from the next failure', async () => {
  const { org, webhook } = await hookline.newEndpoint(500);
  const event = await org.emit();
  const { id, nextAttemptAt } = await org.attempted(webhook, event);
  await patch(org, { retrySchedule: '1ms,1ms' });
  expect((await org.attempted(webhook, event)).nextAttemptAt).toBe(nextAttemptAt);
  await org.ok('POST', `/v1/deliveries/${id}/retry`);
  expect(await org.delivery(webhook, event)).toMatchObject({ status: 'failed', attemptCount: 3 });
});

test('emitsPerSecond allows ten seconds’ worth at once across processes, and still answers a repeat', async () => {
  const peer = await hookline.startPeer({ env: { HOOKLINE_ROLES: 'api,gateway' } });
  const [org, other] = [await orgWith({ emitsPerSecond: 1 }), await hookline.newOrg()];
  await org.register(hookline.receiver.inbox());
  const repeated = { type: 'a', data: {}, idempotencyKey: 'first' };
  const startedAt = hookline.clock.now();
  await org.ok('POST', '/v1/events', repeated);
  const events = times(20, () => ({ type: 'a', data: {} }));
  const answers = await Promise.all(
    [org, org.at(peer.httpUrl)].map((each) => each.ok('POST', '/v1/events/batch', { events })),
  );
  await peer.stop();
  const refused = answers.flatMap(({ results }) => results.flatMap(({ error }) => error ?? []));
  expect(41 - refused.length).toBeGreaterThanOrEqual(10);
  expect(41 - refused.length).toBeLessThanOrEqual(10 + (hookline.clock.now() - startedAt) / SECOND);
  expect(refused[0]).toMatchObject({
    code: 'overloaded',
    message: expect.stringContaining('emitsPerSecond of 1'),
  });
  expect((await org.ok('POST', '/v1/events', repeated)).duplicate).toBe(true);
  expect(await other.emitMany(30)).toHaveLength(30);
  hookline.clock.advance(10 * SECOND);
  await poll(async () => (await org.post('/v1/events', events[0])).status).toBe(202);
});

test('usage counts each event once, by day, through repeats and erasure, and the overview names the busiest', async () => {
  const { clock, admin } = hookline;
  const { org } = await hookline.newEndpoint();
  await org.register(hookline.receiver.inbox());
  clock.advance(DAY - (clock.now().getTime() % DAY) + HOUR);
  const [firstDay, emit] = [clock.now(), { type: 'a', data: 'é', idempotencyKey: 'once' }];
  const { event } = await org.ok('POST', '/v1/events', emit);
  await org.ok('POST', '/v1/events', emit);
  await org.ok('DELETE', `/v1/events/${event.id}`);
  const first = { orgId: org.orgId, day: event.createdAt.slice(0, 10), events: 1, deliveries: 2, bytes: 4 };
  expect(await usageOf(org)).toEqual([first]);

  clock.advance(DAY);
  await org.emitMany(2);
  clock.advance(3 * MINUTE);
  await hookline.runChore('usage');
  await org.emit();
  const second = {
    ...first,
    day: clock.now().toISOString().slice(0, 10),
    events: 3,
    deliveries: 6,
    bytes: 16,
  };
  expect(await hookline.db.collection('usage').countDocuments({ orgId: org.orgId })).toBe(2);
  expect(await org.all('/v1/usage?pageSize=1', 'days')).toEqual([second, first]);
  expect(await usageOf(org, `until=${second.day}T00:00:00Z`)).toEqual([first]);
  expect(await usageOf(admin, `since=${firstDay.toISOString()}`)).toEqual([second, first]);
  expect(await usageOf(await hookline.newOrg())).toEqual([]);
  expectError(await org.get('/v1/usage?orgId=large'), 404, 'not_found');
  await poll(async () => (await admin.ok('GET', '/v1/overview')).busiestOrgs).toEqual([
    { orgId: org.orgId, orgName: 'Acme', events: 3, deliveries: 6 },
  ]);
});

test('an org’s retention removes its events alone, ends what waits, and leaves its usage', async () => {
  const { clock, db } = hookline;
  const [org, other] = [await orgWith({ retention: '1d' }), await hookline.newOrg()];
  const webhook = await org.register(hookline.receiver.inbox());
  await org.ok('POST', `/v1/webhooks/${webhook.id}/pause`);
  const tooLate = { type: 'a', data: {}, deliverAt: new Date(clock.now().getTime() + 12 * HOUR) };
  expectInvalid(await org.post('/v1/events', tooLate), 'body.deliverAt');
  const [old, ofOther] = [await org.emit(), await other.emit()];
  clock.advance(20 * HOUR);
  const young = await org.emit();
  const usage = await usageOf(org);
  clock.advance(7 * HOUR);
  await poll(() => db.collection('events').distinct('_id', { orgId: org.orgId })).toEqual([young.id]);
  expect((await org.delivery(webhook, old)).lastError).toBe('The event is past retention');
  expect((await org.webhook(webhook)).missedSince).toBeUndefined();

  clock.advance(8 * DAY);
  await poll(() => db.collection('deliveries').distinct('eventId', { orgId: org.orgId })).toEqual([young.id]);
  await hookline.runChore('usage');
  expect(await usageOf(org)).toEqual(usage);
  await other.ok('GET', `/v1/events/${ofOther.id}`);
  await patch(org, { retention: null });
  clock.advance(DAY);
  await poll(() => db.collection('jobs').countDocuments({ 'data.orgId': org.orgId })).toBe(0);
});
