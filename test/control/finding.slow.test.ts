import { describe, expect, test } from '@jest/globals';
import { MINUTE } from '../../src/rules/time.js';
import { expectError, expectInvalid, times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1h' } });

const idsOf = (items) => items.map(({ id }) => id);
const search = async (caller, query) =>
  idsOf(await caller.all(`/v1/events?pageSize=2&${new URLSearchParams(query)}`, 'events'));

/** The most rows or index keys that any one query read. */
async function mostReadDuring(work) {
  const { db } = hookline;
  await db.dropCollection('system.profile');
  await db.command({ profile: 2 });
  await work().finally(() => db.command({ profile: 0 }));
  const ns = { $in: ['events', 'endpoints', 'audit'].map((name) => `${db.databaseName}.${name}`) };
  const queries = await db.collection('system.profile').find({ ns, op: 'query' }).toArray();
  expect(queries.length).toBeGreaterThan(0);
  return Math.max(...queries.flatMap(({ keysExamined, docsExamined }) => [keysExamined, docsExamined]));
}

describe('tags', () => {
  test('find an event in its org, and for the admin key in every org, and are not sent', async () => {
    const { admin } = hookline;
    const [{ org, inbox }, other] = [await hookline.newEndpoint(), await hookline.newOrg()];
    const tagged = [];
    for (const type of ['a.x', 'a.y', 'b'])
      tagged.unshift((await org.emit(type, {}, { tags: ['order:1234', 'vip'] })).id);
    const keyed = await org.emit('a.x', {}, { tags: ['order:12345'], idempotencyKey: 'k' });
    const foreign = await other.emit('a.x', {}, { tags: ['order:1234'] });

    expect(await search(org, { tag: 'order:1234' })).toEqual(tagged);
    expect(await search(org, { tag: 'vip', type: 'a.*' })).toEqual(tagged.slice(1));
    expect(await search(org, { idempotencyKey: 'k' })).toEqual([keyed.id]);
    expect(await search(admin, { tag: 'order:1234' })).toEqual([foreign.id, ...tagged]);
    expect((await admin.ok('GET', `/v1/events?id=${foreign.id}`)).events).toEqual([foreign]);
    expect([await search(org, { id: foreign.id }), await search(other, { idempotencyKey: 'k' })]).toEqual([
      [],
      [],
    ]);
    for (const query of ['', 'idempotencyKey=k'])
      expectInvalid(await admin.get(`/v1/events?${query}`), 'query.orgId');
    expectInvalid(await (await admin.newServiceKey()).get('/v1/events?tag=vip'), 'query.orgId');
    expect(JSON.stringify([(await inbox.request()).text, inbox.requests[0].headers])).not.toContain('order:');
  });

  test('are the same with a stray space or in another Unicode form, and stay text', async () => {
    const org = await hookline.newOrg();
    const event = await org.emit('a', {}, { tags: [' Zoe\u0308\n', 'Zoë', '$where', '.*'] });
    expect(event.tags).toEqual(['Zoë', '$where', '.*']);
    for (const tag of ['Zoe\u0308 ', '$where']) expect(await search(org, { tag })).toEqual([event.id]);
    expect(await search(org, { tag: 'Z.*' })).toEqual([]);
  });

  test('have limits, and count as content for an idempotency key in any order', async () => {
    const org = await hookline.newOrg();
    const emit = (tags) => org.post('/v1/events', { type: 'a', data: {}, tags, idempotencyKey: 'k' });
    expectInvalid(await emit(times(11, String)), 'body.tags');
    expectInvalid(await emit(['a', 'x'.repeat(129)]), 'body.tags[1]');
    expectInvalid(await emit([' ']), 'body.tags[0]');
    expect([(await emit(['a', 'b'])).body.duplicate, (await emit(['b', 'a'])).body.duplicate]).toEqual([
      false,
      true,
    ]);
    for (const tags of [['a'], []]) expectError(await emit(tags), 409, 'idempotency_conflict');
  });

  test('are refused as a search until their indexes are built, which a starting process does', async () => {
    const org = await hookline.newOrg();
    const event = await org.emit('a', {}, { tags: ['late'] });
    for (const name of ['byTag', 'byOrgAndTag']) await hookline.db.collection('events').dropIndex(name);
    expectError(await org.get('/v1/events?tag=late'), 503, 'unavailable');
    const peer = await hookline.startPeer();
    await peer.logged('The new indexes are ready').finally(peer.stop);
    expect(await search(org, { tag: 'late' })).toEqual([event.id]);
  });
});

test('an event says what became of it at each endpoint, with the reasons of that time', async () => {
  const { receiver, db } = hookline;
  const org = await hookline.newOrg();
  const inbox = receiver.inbox(400);
  const got = await org.register({ url: `${inbox.url}?token=secret` });
  const otherType = await org.register(receiver.inbox(), { eventTypes: ['refund.*'] });
  const filtered = await org.register(receiver.inbox(), {
    filter: { n: { gte: 1 }, 'shop.id': { exists: true } },
  });
  const disabled = await org.register(receiver.inbox());
  await org.ok('POST', `/v1/webhooks/${disabled.id}/disable`);
  const event = await org.emit('a', { n: 1 });
  const read = () => org.ok('GET', `/v1/events/${event.id}/deliveries`);
  expect((await read()).deliveries).toMatchObject([{ webhookId: got.id, status: 'pending' }]);
  await org.attempted(got, event);

  const added = await org.register(receiver.inbox());
  await org.ok('POST', `/v1/webhooks/${disabled.id}/enable`);
  await org.ok('PATCH', `/v1/webhooks/${filtered.id}`, { filter: null });
  await org.ok('PATCH', `/v1/webhooks/${got.id}`, { url: receiver.inbox().url });
  await org.ok('PATCH', `/v1/webhooks/${otherType.id}`, { eventTypes: null });
  const { deliveries, skipped } = await read();
  expect(deliveries).toMatchObject([{ attempts: [{ statusCode: 400, url: inbox.url }] }]);
  expect(skipped).toEqual([
    { webhookId: added.id, reason: 'not_yet_added' },
    { webhookId: disabled.id, reason: 'disabled' },
    { webhookId: filtered.id, reason: 'filtered', path: 'shop.id' },
    { webhookId: otherType.id, reason: 'not_subscribed' },
  ]);

  // As schema version 1 stored it.
  await db.collection('events').updateOne({ _id: event.id }, { $unset: { skipped: true } });
  expect((await read()).skipped.map(({ reason }) => reason)).toEqual(times(4, () => 'unknown'));
});

test('troubled endpoints of all orgs are listed by state, in pages, and no search reads what is healthy or old', async () => {
  const { admin, clock, db } = hookline;
  const list = async (query, caller = admin) =>
    idsOf(await caller.all(`/v1/troubled-webhooks?pageSize=2&${query}`, 'webhooks'));
  const earlier = await list('');
  const troubled = async (query, caller?) =>
    (await list(query, caller)).filter((id) => !earlier.includes(id));
  const endpoints = [];
  for (const answer of [500, 410, 200, 200, 200, 200]) endpoints.push(await hookline.newEndpoint(answer));
  const [failing, gone, paused, ofPausedOrg, resumed, healthy] = endpoints;
  await Promise.all([
    ...[paused, resumed].map(({ org, webhook }) => org.ok('POST', `/v1/webhooks/${webhook.id}/pause`)),
    admin.ok('POST', `/v1/orgs/${ofPausedOrg.org.orgId}/pause`),
  ]);
  await resumed.org.ok('POST', `/v1/webhooks/${resumed.webhook.id}/resume`);
  for (const { org, webhook } of [failing, gone, healthy]) await org.attempted(webhook, await org.emit());
  await paused.org.emit('a', {}, { tags: ['needle'] });
  expect(await troubled('state=backlogged')).toEqual([]);
  clock.advance(2 * MINUTE);

  const newestFirst = (...chosen) => idsOf(chosen.map(({ webhook }) => webhook)).reverse();
  expect(await troubled('state=failing')).toEqual(newestFirst(failing));
  expect(await troubled('state=disabled')).toEqual(newestFirst(gone));
  expect(await troubled('state=paused')).toEqual(newestFirst(paused, ofPausedOrg));
  expect(await troubled('state=backlogged')).toEqual(newestFirst(paused));
  expect(await troubled('', await admin.newServiceKey(['webhook:read']))).toEqual(
    newestFirst(failing, gone, paused, ofPausedOrg),
  );

  const copies = async (name, filter, fields) => {
    const row = await db.collection(name).findOne(filter);
    await db
      .collection(name)
      .insertMany(
        times(300, (n) => ({ ...row, _id: row._id.slice(0, -4) + String(n).padStart(4, '_'), ...fields(n) })),
      );
  };
  await copies('endpoints', { _id: resumed.webhook.id }, (n) => ({ orgId: `healthy${n}` }));
  await copies('events', { tags: 'needle' }, (n) => ({ tags: ['needle'], orgId: `healthy${n}` }));
  await copies('audit', { resourceId: healthy.webhook.id }, (n) => ({
    orgId: `healthy${n}`,
    resourceId: `wh_${n}`,
  }));
  const mostRead = await mostReadDuring(async () => {
    await list('');
    await search(paused.org, { tag: 'needle' });
    await admin.ok('GET', '/v1/events?tag=needle&pageSize=2');
    for (const query of ['', `keyId=${healthy.org.keyId}`, `resourceId=${healthy.webhook.id}`])
      await healthy.org.ok('GET', `/v1/audit?${query}`);
  });
  expect(mostRead).toBeLessThan(20);
});

test('log lines about an org name it as its callers do', async () => {
  const { admin, logLines } = hookline;
  await admin.ok('POST', '/v1/orgs', { id: 'logged' });
  const org = await admin.newKey('logged');
  const webhook = await org.register(hookline.receiver.inbox(500));
  await org.attempted(webhook, await org.emit());
  await admin.ok('GET', '/v1/webhooks?orgId=logged');
  const lines = logLines.map((line) => JSON.parse(line)).filter(({ orgId }) => orgId === 'logged');
  expect(lines.map(({ method, msg }) => method ?? msg)).toEqual(
    expect.arrayContaining([
      'CreateOrg',
      'CreateKey',
      'CreateWebhook',
      'EmitEvent',
      'Attempt failed',
      'ListWebhooks',
    ]),
  );
});
