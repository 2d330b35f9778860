import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { after, HOUR, MINUTE } from '../../src/rules/time.js';
import { expectError, expectInvalid } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { usePublicFront } from '../support/public-front.js';
import { Rest } from '../support/rest.js';

const { network, urlOf } = await usePublicFront(() => hookline.receiver.origin);
const hookline = useHookline({ network, skipsWaits: true, env: { HOOKLINE_RETRY_SCHEDULE: '1d' } });

let grpc;
beforeAll(() => void (grpc = connectGrpc(hookline.grpcAddress)));
afterAll(() => grpc.close());

describe('a key with the scope admin', () => {
  test('has no org and no other scope', async () => {
    const { orgId, keyId } = await hookline.newOrg();
    const { admin } = hookline;
    expectInvalid(await admin.post('/v1/keys', { orgId, scopes: ['admin'] }), 'body.scopes');
    expectInvalid(await admin.post('/v1/keys', { scopes: ['admin', 'webhook:manage'] }), 'body.scopes');
    expectInvalid(await admin.patch(`/v1/keys/${keyId}`, { scopes: ['admin'] }), 'body.scopes');
  });

  test('makes and changes no such key, not even itself', async () => {
    const [ada, other] = [await hookline.admin.newOperator(), await hookline.admin.newOperator()];
    const service = await ada.newServiceKey();
    const refused = [
      await ada.post('/v1/keys', { scopes: ['admin'] }),
      await ada.patch(`/v1/keys/${service.keyId}`, { scopes: ['admin'] }),
    ];
    for (const path of [ada, other].map(({ keyId }) => `/v1/keys/${keyId}`))
      refused.push(
        await ada.patch(path, { scopes: ['webhook:read'] }),
        await ada.post(`${path}/roll`),
        await ada.delete(path),
      );
    for (const answer of refused) expectError(answer, 403, 'forbidden');
    await ada.ok('DELETE', `/v1/keys/${service.keyId}`);
  });

  test('acts as the operator, under its name', async () => {
    const ada = await hookline.admin.newOperator({ name: 'Ada' });
    const { org, webhook } = await hookline.newEndpoint();
    expect(await ada.ok('GET', '/v1/caller')).toMatchObject({ keyId: ada.keyId, name: 'Ada' });
    await ada.ok('POST', `/v1/webhooks/${webhook.id}/pause`, { orgId: org.orgId });
    expectError(await org.post(`/v1/webhooks/${webhook.id}/resume`), 403, 'forbidden');
    expect((await hookline.admin.ok('GET', `/v1/audit?keyId=${ada.keyId}`)).entries).toMatchObject([
      { action: 'webhook.pause', actor: { kind: 'admin', keyId: ada.keyId, label: 'Ada' } },
    ]);
  });

  test('and its console link enable endpoints under their own keys, or one that they name', async () => {
    const ada = await hookline.admin.newOperator();
    const { org, webhook } = await hookline.newEndpoint();
    const heir = await ada.newKey(org.orgId);
    for (const [caller, keyId] of [
      [await ada.newConsoleLink(), undefined],
      [ada, heir.keyId],
    ]) {
      await org.ok('POST', `/v1/webhooks/${webhook.id}/disable`);
      await caller.operate('enable', { webhookId: webhook.id, disabledReason: 'manual' }, { keyId });
      expect(await org.webhook(webhook)).toMatchObject({ status: 'active', keyId: keyId ?? org.keyId });
    }
  });

  test.each([
    ['is revoked', (path) => hookline.admin.ok('DELETE', path)],
    ['is rolled with no overlap', (path) => hookline.admin.ok('POST', `${path}/roll`, { overlapSeconds: 0 })],
    ['loses its scope', (path) => hookline.admin.ok('PATCH', path, { scopes: ['webhook:read'] })],
    ['expires', () => hookline.clock.advance(10 * MINUTE)],
  ])('ends its console links when it %s', async (_how, end) => {
    const expiresAt = after(hookline.clock.now(), 10 * MINUTE);
    const ada = await hookline.admin.newOperator({ expiresAt });
    const link = await ada.newConsoleLink();
    expect(link.expiresAt).toBe(expiresAt.toISOString());
    await link.ok('GET', '/v1/orgs');
    await end(`/v1/keys/${ada.keyId}`);
    expectError(await link.get('/v1/orgs'), 401, 'unauthenticated');
  });

  test('keeps its console links through a roll with an overlap', async () => {
    const ada = await hookline.admin.newOperator();
    const link = await ada.newConsoleLink();
    await hookline.admin.ok('POST', `/v1/keys/${ada.keyId}/roll`, { overlapSeconds: 60 });
    hookline.clock.advance(HOUR / 2);
    expectError(await ada.get('/v1/orgs'), 401, 'unauthenticated');
    expect(await link.ok('GET', '/v1/caller')).toMatchObject({ keyId: ada.keyId, actor: 'Ada' });
  });

  test('lets its console link change an org’s settings, and not its name', async () => {
    const link = await (await hookline.admin.newOperator()).newConsoleLink();
    const path = `/v1/orgs/${(await hookline.newOrg()).orgId}`;
    const settings = { emitsPerSecond: 5 };
    expect(await link.ok('PATCH', path, { settings })).toMatchObject({ settings });
    expectError(await link.patch(path, { settings, name: 'Other' }), 403, 'forbidden');
  });
});

describe('a read of events’ data', () => {
  const transform = 'function transform(event) { throw new Error(event.data.iban) }';

  async function newAnsweringEndpoint(settings = {}) {
    const org = await hookline.newOrg();
    const url = urlOf(
      hookline.receiver.inbox((_request, response) => void response.writeHead(400).end('No')),
    );
    return { org, webhook: await org.register({ url }, { keepResponses: true, ...settings }) };
  }

  /** The org's entries of reads, oldest first, as the org itself sees them. */
  async function readsOf(org) {
    const entries = (await org.all('/v1/audit?', 'entries')).filter(({ action }) => action === 'event.read');
    return entries.reverse().map(({ actor, resourceId, changes }) => ({
      actor,
      resourceId,
      ...Object.fromEntries(changes.map(({ field, after }) => [field, after])),
    }));
  }

  test('is audited at every call that gives any, and at no other', async () => {
    const { admin } = hookline;
    const { org, webhook } = await newAnsweringEndpoint({ eventTypes: ['kept'] });
    const scripted = await org.register(hookline.receiver.inbox(), { transform, eventTypes: ['scripted'] });
    const plain = await org.register(hookline.receiver.inbox(), { eventTypes: ['plain'] });
    const events = [
      await org.emit('kept'),
      await org.emit('scripted', { iban: 'DE02' }),
      await org.emit('plain'),
    ];
    const [kept, failed, delivered] = await Promise.all(
      [webhook, scripted, plain].map((endpoint, index) => org.attempted(endpoint, events[index])),
    );
    const { orgId } = org;
    const read = (path) => admin.ok('GET', `${path}${path.includes('?') ? '&' : '?'}orgId=${orgId}`);

    await read(`/v1/deliveries/${delivered.id}`);
    await read(`/v1/webhooks/${webhook.id}/deliveries`);
    await read('/v1/events?type=none');
    await admin.ok('POST', '/v1/transforms/preview', { orgId, transform, eventType: 'plain' });
    const { event: erased } = await admin.ok('POST', '/v1/events', { orgId, type: 'erased', data: {} });
    await org.ok('DELETE', `/v1/events/${erased.id}`);
    await read(`/v1/events/${erased.id}`);
    await org.ok('GET', '/v1/events');
    expect(await readsOf(org)).toEqual([]);

    await read('/v1/events');
    await read(`/v1/events/${events[2].id}`);
    await read(`/v1/deliveries/${kept.id}`);
    await read(`/v1/deliveries/${failed.id}`);
    await read(`/v1/events/${events[0].id}/deliveries`);
    await admin.ok('POST', '/v1/transforms/preview', { orgId, transform, eventId: events[1].id });
    const stream = grpc.stream(admin.token, 'streamEvents', { orgId, eventTypes: ['plain'] });
    await stream.next().finally(stream.cancel);
    const actor = { kind: 'admin' };
    const ofOne = (call, { id }) => ({ actor, call, resourceId: id, eventIds: [id] });
    expect(await readsOf(org)).toEqual([
      { actor, call: 'ListEvents', eventIds: events.map(({ id }) => id).reverse() },
      ofOne('GetEvent', events[2]),
      ofOne('GetDelivery', events[0]),
      ofOne('GetDelivery', events[1]),
      ofOne('ListEventDeliveries', events[0]),
      ofOne('PreviewTransform', events[1]),
      { actor, call: 'StreamEvents', eventTypes: ['plain'] },
    ]);
    expect((await admin.ok('GET', `/v1/audit?resourceId=${events[2].id}`)).entries).toHaveLength(2);
  });

  test('across orgs tells each org of its own events alone', async () => {
    const orgs = [await hookline.newOrg(), await hookline.newOrg()];
    const events = await Promise.all(orgs.map((org) => org.emit('across.orgs')));
    await (
      await hookline.admin.newConsoleLink({ actor: 'on-call' })
    ).ok('GET', '/v1/events?type=across.orgs');
    for (const [index, org] of orgs.entries())
      expect(await readsOf(org)).toMatchObject([
        { actor: { kind: 'console', label: 'on-call' }, eventIds: [events[index].id] },
      ]);
  });

  test('is audited for a key that an operator made or rolled, and for its links', async () => {
    const ada = await hookline.admin.newOperator();
    const { org, webhook } = await newAnsweringEndpoint();
    const path = `/v1/events/${(await org.emit()).id}`;
    const [made, toRoll] = [await ada.newKey(org.orgId), await hookline.admin.newKey(org.orgId)];
    await toRoll.ok('GET', path);
    const rolled = new Rest(hookline.httpUrl, (await ada.ok('POST', `/v1/keys/${toRoll.keyId}/roll`)).token);
    for (const reader of [made, rolled, await made.newLink()]) await reader.ok('GET', path);
    await made.ok('POST', `/v1/webhooks/${webhook.id}/test`);
    const operatorKeyId = ada.keyId;
    expect(await readsOf(org)).toMatchObject([
      { actor: { kind: 'key', keyId: made.keyId }, operatorKeyId },
      { actor: { kind: 'key', keyId: toRoll.keyId }, operatorKeyId },
      { actor: { kind: 'link', keyId: made.keyId }, operatorKeyId },
      { call: 'TestWebhook', operatorKeyId },
    ]);
  });

  test('gives nothing while its entry cannot be written', async () => {
    const org = await hookline.newOrg();
    const { id } = await org.emit('a', { iban: 'DE02' });
    await hookline.db.command({ collMod: 'audit', validator: { action: { $ne: 'event.read' } } });
    const answer = await hookline.admin
      .get(`/v1/events/${id}?orgId=${org.orgId}`)
      .finally(() => hookline.db.command({ collMod: 'audit', validator: {} }));
    expectError(answer, 500, 'internal');
  });
});
