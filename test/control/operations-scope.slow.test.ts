// What bulk work takes, whom it leaves alone, and what it reports.
import { afterAll, expect, test } from '@jest/globals';
import { MINUTE } from '../../src/rules/time.js';
import { commandFor } from '../cli/command.js';
import { expectError, expectInvalid, times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';
import { startReceiver } from '../support/receiver.js';

const SHARED = 'shared.example.com';
const receiver = await startReceiver();
const atShared = (url: string) => url.replace('127.0.0.1', SHARED);
const hookline = useHookline({
  receiver,
  allow: [atShared(receiver.origin)],
  env: { HOOKLINE_RETRY_SCHEDULE: '1h' },
  network: { resolver: async () => ({ addresses: ['127.0.0.1'], ttlSeconds: 0 }) },
});
afterAll(() => receiver.close());

function fromNowOn() {
  hookline.clock.advance(MINUTE);
  return hookline.clock.now();
}

const turn = ({ org, webhook }, verb: string) => org.ok('POST', `/v1/webhooks/${webhook.id}/${verb}`);

/** What the database was asked meanwhile. */
async function profiled(work: () => Promise<unknown>) {
  const { db } = hookline;
  await db.dropCollection('system.profile');
  await db.command({ profile: 2 });
  await work().finally(() => db.command({ profile: 0 }));
  return db.collection('system.profile').find().toArray();
}

/** Emits an event and uses up its two attempts. */
async function emitAndFail({ org, webhook }, type?: string) {
  const event = await org.emit(type);
  await org.ok('POST', `/v1/deliveries/${(await org.attempted(webhook, event)).id}/retry`);
  await org.delivery(webhook, event);
  return event;
}

test('`includeMissed` adds what was skipped as disabled, and with a `webhookId` all that a recovery would', async () => {
  const since = fromNowOn();
  const [org, inbox] = [await hookline.newOrg(), receiver.inbox()];
  const early = await org.emit('invoice.paid');
  const webhook = await org.register(inbox, { eventTypes: ['invoice.*'] });
  const order = await org.emit('order.placed');
  await turn({ org, webhook }, 'disable');
  const missed = await org.emit('invoice.paid');
  const resend = (filter) => org.operate('resend', filter, { includeMissed: true });
  await turn({ org, webhook }, 'enable');
  await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { eventTypes: ['invoice.*', 'order.*'] });

  await resend({ since });
  await org.drained(webhook);
  expect(inbox.ids).toEqual([missed.id]);
  const own = { since, webhookId: webhook.id };
  await turn({ org, webhook }, 'disable');
  expect(await resend(own)).toMatchObject({ matched: 2, done: 0, skipped: 2 });
  await turn({ org, webhook }, 'enable');
  await resend(own);
  await org.drained(webhook);
  expect(inbox.ids.slice(1).sort()).toEqual([early.id, order.id]);
});

test('an ordered endpoint gets its failed and its missed events in their order', async () => {
  const since = fromNowOn();
  const endpoint = await hookline.newEndpoint(500, { ordered: true });
  const { org, webhook, inbox } = endpoint;
  const events = [await emitAndFail(endpoint)];
  await turn(endpoint, 'disable');
  events.push(await org.emit());
  await turn(endpoint, 'enable');
  events.push(await emitAndFail(endpoint));
  Object.assign(inbox, { answer: 200 }).requests.length = 0;
  expect(await org.operate('resend', { since }, { includeMissed: true })).toMatchObject({
    matched: 3,
    done: 3,
  });
  await org.drained(webhook);
  expect(inbox.ids).toEqual(events.map(({ id }) => id));
});

test('a search for missed events goes on past the endpoints and the bytes that one batch reads', async () => {
  const since = fromNowOn();
  const orgs = await Promise.all(times(2, () => hookline.newOrg()));
  const endpoints = [];
  for (const org of orgs)
    for (const inbox of times(11, () => receiver.inbox()))
      endpoints.push({ org, webhook: await org.register(inbox) });
  for (const endpoint of endpoints) await turn(endpoint, 'disable');
  for (const org of orgs) await org.emit('small');
  const between = hookline.clock.now();
  for (const data of times(3, () => 'x'.repeat(1e6))) await orgs[0].emit('large', data);
  await hookline.admin.operate('enable', { since, disabledReason: 'manual' });
  const count = async (filter) =>
    (await hookline.admin.operate('resend', filter, { includeMissed: true, dryRun: true })).matched;
  expect([await count({ since, until: between }), await count({ since })]).toEqual([22, 55]);
});

test('a recovery is an operation, which leaves waiting deliveries to their schedule', async () => {
  const since = fromNowOn();
  const endpoint = await hookline.newEndpoint(500);
  const { org, webhook, inbox } = endpoint;
  await emitAndFail(endpoint);
  await org.attempted(webhook, await org.emit());
  inbox.answer = 200;
  const { id } = await org.ok('POST', `/v1/webhooks/${webhook.id}/recover`, { since });
  const [listed] = (await org.ok('GET', '/v1/operations')).operations;
  expect(await org.ended(listed)).toMatchObject({ action: 'resend', status: 'completed', done: 1 });
  expect(await org.ok('GET', `/v1/recoveries/${id}`)).toMatchObject({ id, status: 'completed', replayed: 1 });
  const other = await org.operate('resend', { since }, { dryRun: true });
  expectError(await org.get(`/v1/recoveries/${other.id.replace('op_', 'rcv_')}`), 404, 'not_found');
  expectError(await org.get(`/v1/recoveries/${listed.id}`), 404, 'not_found');
});

test("an endpoint's operations are listed by its id or uid, and to no other org", async () => {
  const since = fromNowOn();
  const [org, stranger] = [await hookline.newOrg(), await hookline.newOrg()];
  const [own, other] = [
    await org.register(receiver.inbox(), { uid: 'own' }),
    await org.register(receiver.inbox()),
  ];
  const started = [];
  for (const webhookId of [own.id, other.id, undefined, own.id])
    started.push((await org.operate('resend', { since, webhookId })).id);
  const listed = async (caller, name) =>
    (await caller.all(`/v1/operations?webhookId=${name}&pageSize=1`, 'operations')).map(({ id }) => id);
  for (const [caller, name] of [
    [org, own.id],
    [org, 'own'],
    [hookline.admin, own.id],
  ])
    expect(await listed(caller, name)).toEqual([started[3], started[0]]);
  expectError(await stranger.get(`/v1/operations?webhookId=${own.id}`), 404, 'not_found');
});

test('`host` confines enabling, resending and the list of troubled endpoints, and follows an edit', async () => {
  const { admin } = hookline;
  const since = fromNowOn();
  const [failing, manual, bystander] = await Promise.all(times(3, () => hookline.newEndpoint(500)));
  const goneElsewhere = await hookline.newEndpoint(410);
  const gone = { org: await hookline.newOrg(), inbox: receiver.inbox(410), webhook: undefined };
  for (const { org, webhook, inbox } of [failing, manual])
    await org.ok('PATCH', `/v1/webhooks/${webhook.id}`, { url: atShared(inbox.url) });
  gone.webhook = await gone.org.register({ url: atShared(gone.inbox.url) });
  await Promise.all([emitAndFail(failing), emitAndFail(bystander), turn(manual, 'disable')]);
  for (const { org, webhook } of [gone, goneElsewhere]) {
    await org.emit();
    await poll(async () => (await org.webhook(webhook)).status).toBe('disabled');
    await org.emit();
  }

  const troubled = async (query: string) =>
    (await admin.ok('GET', `/v1/troubled-webhooks?${query}`)).webhooks.map(({ id }) => id).sort();
  const idsOf = (...endpoints) => endpoints.map(({ webhook }) => webhook.id).sort();
  await poll(() => troubled('state=failing')).toContain(failing.webhook.id);
  for (const order of ['', '&worstFirst=true'])
    expect(await troubled(`host=Shared.Example.COM.${order}`)).toEqual(idsOf(gone, failing, manual));
  expect(await troubled(`host=${SHARED}&state=disabled`)).toEqual(idsOf(gone, manual));
  expectInvalid(await admin.get(`/v1/troubled-webhooks?host=${SHARED}:8443`), 'query.host');
  for (const [action, host] of [
    ['cancel', SHARED],
    ['enable', `https://${SHARED}/hook`],
  ])
    expectInvalid(await admin.post('/v1/operations', { action, filter: { host } }), 'body.filter.host');

  await Promise.all([turn(failing, 'pause'), turn(bystander, 'pause')]);
  await Promise.all([failing.org.emit(), bystander.org.emit()]);
  hookline.clock.advance(2 * MINUTE);
  for (const query of ['state=paused', 'state=backlogged', 'state=backlogged&worstFirst=true'])
    expect(await troubled(`host=${SHARED}&${query}`)).toEqual(idsOf(failing));

  for (const { inbox } of [gone, failing, bystander]) inbox.answer = 200;
  const filter = { since, host: ' SHARED.example.com ' };
  expect(await admin.operate('enable', filter)).toMatchObject({ filter: { host: SHARED }, done: 1 });
  expect(await troubled(`host=${SHARED}&state=disabled`)).toEqual(idsOf(manual));
  await turn(goneElsewhere, 'enable');
  expect(await admin.operate('resend', filter, { includeMissed: true })).toMatchObject({
    done: 3,
    orgs: [
      { orgId: gone.org.orgId, orgName: 'Acme', matched: 2 },
      { orgId: failing.org.orgId, orgName: 'Acme', matched: 1 },
    ],
  });
  expect(await bystander.org.deliveries(bystander.webhook, 'status=failed')).toHaveLength(1);
  expect((await admin.operate('enable', { ...filter, disabledReason: 'manual' })).done).toBe(1);
});

test('`enable` leaves what was switched off by hand, and reads no script to find that out', async () => {
  const endpoint = await hookline.newEndpoint(200, {
    transform: `${' '.repeat(60_000)}function transform() {}`,
  });
  await turn(endpoint, 'disable');
  const queries = await profiled(async () =>
    expect((await endpoint.org.operate('enable', {})).matched).toBe(0),
  );
  const sizes = queries
    .filter(({ ns }) => ns.endsWith('.endpoints'))
    .map((query) => query.responseLength ?? 0);
  expect(sizes).not.toEqual([]);
  expect(Math.max(...sizes)).toBeLessThan(10_000);
});

test('a count names the 20 orgs with the most matches, and how many events had arrived', async () => {
  const { admin } = hookline;
  const since = fromNowOn();
  const { org, webhook, inbox } = await hookline.newEndpoint();
  await org.register(receiver.inbox(), { eventTypes: ['wrong.twice'] });
  const [, replayed] = [await org.emit('wrong.twice'), await org.emit('wrong.once')];
  await org.drained(webhook);
  inbox.answer = 500;
  await org.ok('POST', `/v1/webhooks/${webhook.id}/replay`, { eventId: replayed.id });
  await org.attempted(webhook, await org.emit('wrong.once'));
  const [large, ...small] = await Promise.all(times(22, () => hookline.newOrg()));
  await Promise.all(small.map((each) => each.emit('wrong.once')));
  // More than one batch reads.
  await large.emitMany(2001, 'wrong.once');

  const counted = await admin.operate('cancel', { since, eventType: 'wrong.*' }, { dryRun: true });
  expect(counted).toMatchObject({ matched: 2025, alreadyDelivered: 2 });
  expect(counted.orgs.map(({ matched }) => matched)).toEqual([2001, 3, ...times(18, () => 1)]);
  expect(counted.orgs.slice(0, 2).map(({ orgId }) => orgId)).toEqual([large.orgId, org.orgId]);
  expect((await admin.ok('GET', '/v1/operations')).operations[0]).toEqual(counted);
  expect(await org.operate('erase', { since })).toMatchObject({
    alreadyDelivered: 2,
    orgs: [{ orgId: org.orgId, orgName: 'Acme', matched: 3 }],
  });
});

test('`outcome` follows the deliveries that a resend took, and no others, from its index alone', async () => {
  const endpoint = await hookline.newEndpoint(500);
  const { org, webhook, inbox } = endpoint;
  const since = fromNowOn();
  await emitAndFail(endpoint, 'took.arrives');
  const stubborn = await emitAndFail(endpoint, 'took.fails');
  await org.attempted(webhook, await org.emit('took.fails'));
  inbox.answer = ({ text }) => (text.includes('.arrives') ? 200 : 500);
  await org.delivery(webhook, await org.emit('other.arrives'));
  await org.attempted(webhook, await org.emit('other.fails'));

  const filter = { since, eventType: 'took.*' };
  const outcomeOf = async ({ id }) => (await org.ok('GET', `/v1/operations/${id}`)).outcome;
  const first = await org.operate('resend', filter);
  await org.attempted(webhook, stubborn, 3);
  await poll(async () => (await outcomeOf(first)).pending).toBe(1);
  expect(await outcomeOf(first)).toEqual({ delivered: 1, pending: 1, failed: 1 });

  inbox.answer = 200;
  const second = await org.operate('resend', filter);
  await poll(async () => (await outcomeOf(second)).delivered).toBe(2);
  const queries = await profiled(async () =>
    expect((await org.ok('GET', '/v1/operations')).operations.map(({ outcome }) => outcome)).toEqual([
      { delivered: 2, pending: 0, failed: 0 },
      { delivered: 3, pending: 0, failed: 0 },
    ]),
  );
  const counts = queries.filter(({ planSummary }) => planSummary?.includes('resentBy'));
  expect(counts.map(({ docsExamined }) => docsExamined)).toEqual([0, 0]);
  const { stdout } = await commandFor(hookline.grpcAddress, org.token).run('operations', 'wait', first.id);
  expect(stdout).toBe('Queued 3 of 3 deliveries.\nOf those, 3 delivered, 0 pending and 0 failed.\n');
});
