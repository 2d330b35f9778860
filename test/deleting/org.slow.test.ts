import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { MINUTE } from '../../src/rules/time.js';
import { COLLECTIONS } from '../../src/store/collections.js';
import { collectionsHolding } from '../support/database.js';
import { expectError } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { startHoldingProxy } from '../support/holding-proxy.js';
import { poll } from '../support/poll.js';
import { until } from '../support/until.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1ms' } });

// A second process, whose commands to the database can be held back.
let proxy, slow, grpc;
beforeAll(async () => {
  proxy = await startHoldingProxy(hookline.uri);
  slow = await hookline.startPeer({ uri: proxy.uri, env: { HOOKLINE_ROLES: 'api,gateway' } });
  grpc = connectGrpc(hookline.grpcAddress);
});
afterAll(async () => {
  grpc.close();
  await slow.stop();
  proxy.close();
});

async function createOrg(id) {
  await hookline.admin.ok('POST', '/v1/orgs', { id });
  return hookline.admin.newKey(id);
}

async function replace({ orgId }) {
  await hookline.admin.ok('DELETE', `/v1/orgs/${orgId}`);
  return createOrg(orgId);
}

async function finishPurges() {
  hookline.clock.advance(3 * MINUTE);
  await hookline.runChore('purge');
  await poll(() => hookline.db.collection('purges').countDocuments()).toBe(0);
}

describe('an org with the id of a deleted one', () => {
  test.each([
    ['streamEvents', 'event', (message) => message.event.id],
    ['streamAttempts', 'attempt', (message) => message.delivery.eventId],
  ])('gets nothing of it from %s, whoever’s the cursor is', async (name, field, eventIdOf) => {
    const [first, bystander] = [await createOrg(name), await hookline.newOrg()];
    const cursors = [];
    for (const { token } of [first, bystander]) {
      const stream = grpc.stream(token, name);
      cursors.push((await stream.next()).cursor);
      stream.cancel();
    }
    await first.delivery(await first.register(hookline.receiver.inbox()), await first.emit('secret'));

    const second = await replace(first);
    await second.register(hookline.receiver.inbox());
    const own = await second.emit();
    expect(own.orgId).toBe(name);
    for (const cursor of cursors) {
      const stream = grpc.stream(second.token, name, { cursor });
      expect(eventIdOf(await stream.nextWith(field).finally(stream.cancel))).toBe(own.id);
    }
  });

  test('gets nothing of an emit that was being stored at the deletion', async () => {
    const first = await createOrg('storing');
    await first.register(hookline.receiver.inbox());
    const emit = { type: 'a', data: 'the predecessor’s', idempotencyKey: 'the same key' };
    const held = proxy.holdNext('insert', emit.idempotencyKey);
    const emitting = first.at(slow.httpUrl).ok('POST', '/v1/events', emit);
    const release = await held;
    const second = await replace(first);
    release();
    const { event } = await emitting;
    const { _id: straggler } = await until(() =>
      hookline.db.collection('deliveries').findOne({ eventId: event.id }),
    );

    expect((await second.get('/v1/events')).body.events).toEqual([]);
    expectError(await second.get(`/v1/events/${event.id}`), 404, 'not_found');
    expectError(await second.get(`/v1/deliveries/${straggler}`), 404, 'not_found');
    const own = await second.ok('POST', '/v1/events', { ...emit, data: 'its own' });
    expect(own.duplicate).toBe(false);
    await finishPurges();
    expect(await collectionsHolding(hookline.db, [event.id, straggler])).toEqual([]);
    expect((await second.get('/v1/events')).body.events).toEqual([own.event]);
  });

  test('is not sent an emit that was only let in before the deletion', async () => {
    const first = await createOrg('admitted');
    const held = proxy.holdNext('find', 'endpoints', 'admitted');
    const emitting = first.at(slow.httpUrl).post('/v1/events', { type: 'a', data: {} });
    const release = await held;
    const second = await replace(first);
    await second.register(hookline.receiver.inbox());
    release();
    expectError(await emitting, 404, 'not_found');
    expect((await second.get('/v1/events')).body.events).toEqual([]);
  });

  test('is the one that a service key reaches by that id', async () => {
    const service = await hookline.admin.newServiceKey();
    const first = await createOrg('served');
    await service.ok('POST', '/v1/events', { orgId: 'served', type: 'a', data: {} });
    const second = await replace(first);
    const { webhook } = await service.ok('POST', '/v1/webhooks', {
      orgId: 'served',
      url: hookline.receiver.inbox().url,
    });
    const { event } = await service.ok('POST', '/v1/events', { orgId: 'served', type: 'a', data: {} });
    expect([webhook.orgId, event.orgId]).toEqual(['served', 'served']);
    expect((await second.delivery(webhook, event)).status).toBe('delivered');
    expect((await service.get('/v1/events?orgId=served')).body.events).toEqual([event]);
    expect((await hookline.admin.get('/v1/keys?orgId=served')).body.keys).toMatchObject([
      { id: second.keyId, orgId: 'served' },
    ]);
    await hookline.admin.ok('DELETE', '/v1/orgs/served');
    expectError(await service.post('/v1/events', { orgId: 'served', type: 'a', data: {} }), 404, 'not_found');
  });
});

test('nothing of a deleted org stays in any collection, and nothing of another goes', async () => {
  const { db, receiver, admin } = hookline;
  const operator = await admin.newKey('_hookline');
  const alarms = receiver.inbox();
  const alarm = await operator.register(alarms);

  async function leaveTraces(id) {
    const org = await createOrg(id);
    await admin.ok('PATCH', `/v1/orgs/${id}`, { settings: { emitsPerSecond: 100, retention: '30d' } });
    const keyed = (path, body?) => org.post(path, body, { 'idempotency-key': path });
    const settings = { contactEmail: `${id}@example.com`, ordered: true };
    const { webhook } = (await keyed('/v1/webhooks', { url: receiver.inbox(500).url, ...settings })).body;
    const gone = await org.register(receiver.inbox(410), settings);
    const event = await org.emit('a', { owner: id });
    await org.delivery(webhook, event);
    await keyed('/v1/portal-links');
    await keyed(`/v1/webhooks/${webhook.id}/test`);
    await keyed(`/v1/webhooks/${webhook.id}/recover`, { since: event.createdAt });
    await org.operate('cancel', { tag: id });
    const heard = (type) =>
      alarms.requests.find(({ text }) => text.includes(type) && text.includes(`"${id}"`));
    const news = await until(() => heard('endpoint.disabled') && heard('delivery.failed'));
    await until(() => db.collection('stats').findOne({ endpointId: webhook.id }));
    await until(() => db.collection('busyOrgs').findOne({ orgId: { $regex: id } }));
    await org.drained(webhook);
    const ids = [webhook.id, gone.id, event.id, org.keyId, news.id];
    return { org, webhook, traces: [id, ...ids, `"${gone.url}"`] };
  }
  const [doomed, kept] = await Promise.all([leaveTraces('doomed-org'), leaveTraces('kept-org')]);
  await operator.drained(alarm);
  hookline.clock.advance(3 * MINUTE);
  await hookline.runChore('usage');
  // Jobs and leases come and go.
  const lasting = async () =>
    (await collectionsHolding(db, kept.traces)).filter((name) => !['jobs', 'leases'].includes(name));
  const before = await lasting();

  const held = proxy.holdNext('insert', 'operations');
  const path = `/v1/webhooks/${doomed.webhook.id}/recover`;
  const recovering = doomed.org.at(slow.httpUrl).post(path, { since: new Date(0) });
  const release = await held;
  const deleting = admin.ok('DELETE', '/v1/orgs/doomed-org');
  release();
  await Promise.all([recovering, deleting]);
  await finishPurges();
  const { entries } = await admin.ok('GET', '/v1/audit?resourceId=doomed-org');
  expect(entries).toEqual([
    {
      id: expect.any(String),
      at: expect.any(String),
      actor: { kind: 'admin' },
      action: 'org.delete',
      resourceId: 'doomed-org',
      changes: [],
    },
  ]);
  await db.collection('audit').deleteOne({ _id: entries[0].id });
  expect(await collectionsHolding(db, doomed.traces)).toEqual([]);
  expect(await lasting()).toEqual(before);
  const everywhere =
    'audit busyOrgs deliveries emitAllowances endpoints events keptAnswers keys notices operations orderMarks orgKeys orgs portalLinks stats testSends usage';
  expect(before).toEqual(everywhere.split(' '));
  const stored = (await db.listCollections({ type: 'collection' }).toArray()).map(({ name }) => name);
  expect(stored.filter((name) => !(name in COLLECTIONS))).toEqual([]);
  const { events } = await operator.ok('GET', '/v1/events');
  expect(new Set(events.map(({ data }) => data.orgId))).toEqual(new Set(['kept-org']));
});
