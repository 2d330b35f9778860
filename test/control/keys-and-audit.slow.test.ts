import { beforeAll, describe, expect, test } from '@jest/globals';
import { routes } from '../../src/gateway/routes.js';
import { after, DAY, HOUR, MINUTE, startOfMinute } from '../../src/rules/time.js';
import { collectionsHolding } from '../support/database.js';
import { expectError, expectInvalid, times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';
import { Rest } from '../support/rest.js';
import { until } from '../support/until.js';

const hookline = useHookline({ env: { HOOKLINE_RETRY_SCHEDULE: '1h', HOOKLINE_ORG_GRACE: '1d' } });

let alarms;
beforeAll(async () => {
  alarms = hookline.receiver.inbox();
  await (await hookline.admin.newKey('_hookline')).register(alarms);
});
const heard = (type) =>
  alarms.requests.map(({ text }) => JSON.parse(text)).filter((event) => event.type === type);

const worksAs = async (callers) =>
  Promise.all(callers.map(async (caller) => (await caller.get('/v1/caller')).status === 200));
const keyOf = async ({ keyId }) =>
  (await hookline.admin.all('/v1/keys?pageSize=250', 'keys')).find(({ id }) => id === keyId);
const trailOf = (caller, query = {}) =>
  caller.all(`/v1/audit?pageSize=3&${new URLSearchParams(query)}`, 'entries');

async function roll({ keyId }, body = {}) {
  return new Rest(hookline.httpUrl, (await hookline.admin.ok('POST', `/v1/keys/${keyId}/roll`, body)).token);
}

describe('rolling a key', () => {
  test('keeps its endpoints and links, and each earlier token until its own overlap ends', async () => {
    const { org, webhook } = await hookline.newEndpoint();
    const link = await org.newLink({ ttlSeconds: 604_800 });
    const [second, third] = [await roll(org), await roll(org, { overlapSeconds: 3600 })];
    const callers = [org, second, third, link];
    expect(await worksAs(callers)).toEqual([true, true, true, true]);
    expect(
      (await keyOf(org)).previousTokenExpiresAt > after(hookline.clock.now(), 23 * HOUR).toISOString(),
    ).toBe(true);
    hookline.clock.advance(HOUR);
    expect(await worksAs(callers)).toEqual([true, false, true, true]);
    hookline.clock.advance(DAY);
    expect(await worksAs(callers)).toEqual([false, false, true, true]);
    expect(await third.ok('GET', `/v1/webhooks/${webhook.id}`)).toMatchObject({
      status: 'active',
      keyId: org.keyId,
    });
  });

  test('with no overlap ends every earlier token, its links and the kept answer that held a token', async () => {
    const { admin } = hookline;
    const org = await hookline.newOrg();
    const link = await org.newLink();
    const keyedRoll = () => admin.post(`/v1/keys/${org.keyId}/roll`, {}, { 'idempotency-key': 'k' });
    const earlier = [org, link, new Rest(hookline.httpUrl, (await keyedRoll()).body.token)];
    for (let rolls = 1; rolls < 4; rolls++) earlier.push(await roll(org));
    expectError(await admin.post(`/v1/keys/${org.keyId}/roll`), 409, 'limit_reached');
    const fresh = await roll(org, { overlapSeconds: 0 });
    expect(await worksAs([...earlier, fresh, await fresh.newLink()])).toEqual([
      ...earlier.map(() => false),
      true,
      true,
    ]);
    expectError(await keyedRoll(), 409, 'idempotency_conflict');
    await admin.ok('DELETE', `/v1/keys/${org.keyId}`);
    expectError(await admin.post(`/v1/keys/${org.keyId}/roll`), 409, 'wrong_state');
  });
});

test('a revocation shows its effect in a dry run, and can hand the endpoints to a key that covers them', async () => {
  const { admin, receiver } = hookline;
  const [leaked, heir] = [await admin.newServiceKey(), await admin.newServiceKey()];
  const orgs = await Promise.all(times(2, () => hookline.admin.newOrg()));
  const webhooks = [];
  for (const { orgId } of orgs)
    webhooks.push((await leaked.ok('POST', '/v1/webhooks', { orgId, url: receiver.inbox().url })).webhook);
  const ids = webhooks.map(({ id }) => id);
  const revoke = (query) => admin.delete(`/v1/keys/${leaked.keyId}?${query}`);

  expect((await revoke('dryRun=true')).body).toMatchObject({
    key: { webhookCount: 2 },
    disabledWebhookIds: ids,
    transferredWebhookIds: [],
  });
  expect((await revoke(`dryRun=true&transferTo=${heir.keyId}`)).body).toMatchObject({
    disabledWebhookIds: [],
    transferredWebhookIds: ids,
  });
  const [reader, dead] = [await admin.newServiceKey(['webhook:read']), await admin.newServiceKey()];
  await admin.ok('DELETE', `/v1/keys/${dead.keyId}`);
  for (const { keyId } of [leaked, reader, dead, orgs[0], { keyId: 'key_none' }, { keyId: '' }])
    expectInvalid(await revoke(`transferTo=${keyId}`), 'query.transferTo');
  expect(await worksAs([leaked])).toEqual([true]);
  expect(await trailOf(admin, { resourceId: leaked.keyId })).toMatchObject([{ action: 'key.create' }]);

  expect((await revoke(`transferTo=${heir.keyId}`)).body).toMatchObject({
    key: { webhookCount: 0 },
    transferredWebhookIds: ids,
  });
  expect([await worksAs([leaked]), (await keyOf(heir)).webhookCount]).toEqual([[false], 2]);
  expect((await orgs[0].delivery(webhooks[0], await orgs[0].emit())).status).toBe('delivered');
  expect((await admin.ok('DELETE', `/v1/keys/${heir.keyId}`)).disabledWebhookIds).toEqual(ids);
  expect((await orgs[1].webhook(webhooks[1])).disabledReason).toBe('key_revoked');
});

test('a key shows the minute in which it was last used', async () => {
  const org = await hookline.newOrg();
  expect((await keyOf(org)).lastUsedAt).toBeUndefined();
  for (let uses = 0; uses < 2; uses++) {
    const minute = startOfMinute(after(hookline.clock.now(), MINUTE));
    hookline.clock.advanceTo(minute);
    await org.emit();
    await until(async () => (await keyOf(org)).lastUsedAt === minute.toISOString());
  }
});

describe('the operator hears', () => {
  test('once, a week ahead, of a key with endpoints that will expire', async () => {
    const { clock, receiver } = hookline;
    const expiresAt = after(clock.now(), 8 * DAY);
    const [holder, idle] = [
      await hookline.newOrg({ expiresAt, name: 'Billing' }),
      await hookline.newOrg({ expiresAt }),
    ];
    await holder.register(receiver.inbox());
    clock.advance(DAY);
    await hookline.runChore('expiringKeys');
    await poll(() => heard('hookline.key.expiring').length).toBeGreaterThan(0);
    await idle.register(receiver.inbox());
    clock.advance(HOUR);
    await hookline.runChore('expiringKeys');
    await poll(() => heard('hookline.key.expiring').length).toBeGreaterThan(1);
    expect(heard('hookline.key.expiring').map(({ data }) => data)).toEqual([
      {
        orgId: holder.orgId,
        keyId: holder.keyId,
        name: 'Billing',
        expiresAt: expiresAt.toISOString(),
        webhookCount: 1,
      },
      expect.objectContaining({ keyId: idle.keyId }),
    ]);
  });

  test('once of a breaker that opens', async () => {
    const { org, inbox, webhook } = await hookline.newEndpoint(500);
    await org.emitMany(25);
    await poll(() => org.deliveries(webhook, 'statusCode=500')).toHaveLength(25);
    inbox.answer = 200;
    await org.emit();
    await until(
      () => heard('hookline.endpoint.recovered').length > 0 && heard('hookline.endpoint.failing').length > 0,
    );
    expect(heard('hookline.endpoint.failing').map(({ data }) => data)).toEqual([
      { orgId: org.orgId, webhookId: webhook.id, url: inbox.url },
    ]);
  });
});

describe('the audit trail', () => {
  test('names who changed an endpoint, with the values before and after, and no secret', async () => {
    const { admin, receiver, db } = hookline;
    const org = await hookline.newOrg();
    const [first, second] = [receiver.inbox().url, receiver.inbox().url];
    const webhook = await org.register({ url: `${first}?token=hush1` }, { headers: { 'X-Token': 'hush2' } });
    const path = `/v1/webhooks/${webhook.id}`;
    const link = await org.newLink({ actor: 'user <7>' });
    await link.ok(
      'PATCH',
      path,
      `{"url": "${second}", "headers": {"X-Token": "hush3"}, "thin": true, "filter": {"id": {"gte": 1152921506151679042}}}`,
    );
    await org.ok('PATCH', path, { description: 'New', headers: { 'X-Token': '[redacted]' } });
    const { secret } = await org.ok('POST', `${path}/rotate-secret`, { overlapSeconds: 0 });
    await admin.ok('POST', `${path}/disable`, { orgId: org.orgId });
    await org.ok('DELETE', path);

    const trail = await trailOf(org, { resourceId: webhook.id });
    const [deleted, disabled, rotated, described, moved, created] = trail;
    const hidden = { 'X-Token': '[redacted]' };
    expect(trail.map(({ action }) => action.replace('webhook.', '')).join()).toBe(
      'delete,disable,rotate_secret,update,update,create',
    );
    expect(moved).toMatchObject({
      orgId: org.orgId,
      actor: { kind: 'link', keyId: org.keyId, label: 'user <7>' },
    });
    expect(moved.changes).toEqual([
      { field: 'url', before: first, after: second },
      { field: 'headers', before: hidden, after: hidden },
      { field: 'filter', after: { id: { gte: expect.any(Number) } } },
      { field: 'thin', before: false, after: true },
    ]);
    expect((await org.get('/v1/audit')).text).toContain('1152921506151679042');
    expect(described).toMatchObject({
      actor: { kind: 'key', keyId: org.keyId },
      changes: [{ field: 'description', before: '', after: 'New' }],
    });
    expect(rotated.changes).toEqual([{ field: 'secret', before: '[redacted]', after: '[redacted]' }]);
    expect([disabled.actor, disabled.changes[0]]).toEqual([
      { kind: 'admin' },
      { field: 'status', before: 'active', after: 'disabled' },
    ]);
    expect(created.changes).toContainEqual({ field: 'keyId', after: org.keyId });
    expect(deleted.changes).toContainEqual({ field: 'url', before: second });
    expect(await collectionsHolding(db, ['hush', webhook.secret, secret, org.token, link.token])).toEqual([]);

    const actionsOf = async (query) => (await trailOf(admin, query)).map(({ action }) => action);
    expect(await actionsOf({ keyId: org.keyId, until: described.at })).toEqual([
      'webhook.update',
      'portal_link.create',
      'webhook.create',
    ]);
    expect(await actionsOf({ orgId: org.orgId, since: disabled.at })).toEqual([
      'webhook.delete',
      'webhook.disable',
    ]);
    expect(await trailOf(await hookline.newOrg(), { resourceId: webhook.id })).toEqual([]);
    expectInvalid(await (await admin.newServiceKey()).get('/v1/audit'), 'query.orgId');
  });

  test('has an entry for every call that changes something', async () => {
    const { admin, clock } = hookline;
    clock.advance(MINUTE);
    const since = clock.now().toISOString();
    const org = await admin.newOrg();
    const webhook = await org.register(hookline.receiver.inbox(500));
    const event = await org.emit();
    const { id: deliveryId } = await org.attempted(webhook, event);
    const path = `/v1/webhooks/${webhook.id}`;
    await org.newLink();
    await admin.newConsoleLink();
    await admin.ok('DELETE', '/v1/console-links');
    await org.ok('POST', `/v1/webhooks/${(await org.registerPull()).webhook.id}/rotate-pull-token`);
    await org.ok('POST', `/v1/deliveries/${deliveryId}/retry`);
    const later = await org.emit('a', {}, { deliverAt: new Date(clock.now().getTime() + 60 * MINUTE) });
    await org.ok('POST', `/v1/deliveries/${(await org.delivery(webhook, later, () => true)).id}/skip`);
    await org.ok('PATCH', path, { description: 'New' });
    for (const verb of ['rotate-secret', 'replay', 'disable', 'enable'])
      await org.ok('POST', `${path}/${verb}`);
    await org.ok('POST', `${path}/recover`, { since });
    await Promise.all([
      ...[`${path}/%?orgId=${org.orgId}`, `/v1/orgs/${org.orgId}/%`, '/v1/sending/%'].map(async (route) => {
        for (const verb of ['pause', 'resume']) await admin.ok('POST', route.replace('%', verb));
      }),
      org.ok('POST', `/v1/events/${event.id}/cancel`),
      org.ok('DELETE', `/v1/events/${event.id}`),
    ]);
    // An erasure takes over a second, however little it finds.
    const { id } = await org.ok('POST', '/v1/operations', { action: 'erase', filter: { since } });
    await org.ok('POST', `/v1/operations/${id}/stop`);
    await org.ok('DELETE', path);
    await admin.ok('POST', '/v1/event-types', { name: 'audited' });
    await admin.ok('PATCH', '/v1/event-types/audited', { description: 'New' });
    await admin.ok('DELETE', '/v1/event-types/audited');
    await admin.ok('PATCH', `/v1/keys/${org.keyId}`, { scopes: ['event:emit'] });
    await admin.ok('PATCH', `/v1/orgs/${org.orgId}`, { name: 'New' });
    await roll(org);
    await admin.ok('DELETE', `/v1/keys/${org.keyId}`);
    await admin.deleteOrg(org.orgId);
    await admin.ok('POST', `/v1/orgs/${org.orgId}/restore`);
    await admin.ok('DELETE', `/v1/deleted-orgs/${await admin.deleteOrg((await hookline.newOrg()).orgId)}`);

    const changing = routes.filter(({ keepsAnswer, rpc }) => keepsAnswer && rpc.name !== 'TestWebhook');
    const entries = await admin.all(`/v1/audit?since=${since}`, 'entries');
    expect(new Set(entries.map(({ action }) => action)).size).toBe(changing.length);
  });

  test('is written with its change or not at all', async () => {
    const { db } = hookline;
    const { org, webhook } = await hookline.newEndpoint();
    const path = `/v1/webhooks/${webhook.id}`;
    const before = await trailOf(org);
    expectInvalid(await org.patch(path, { url: 'http://example.com' }), 'body.url');
    await db.command({ collMod: 'audit', validator: { action: 'none' } });
    const failed = await org.patch(path, { description: 'Unrecorded' });
    await db.command({ collMod: 'audit', validator: {} });
    expect([failed.status, (await org.webhook(webhook)).description, await trailOf(org)]).toEqual([
      500,
      '',
      before,
    ]);
  });

  test('is kept for a year', async () => {
    const { clock } = hookline;
    const org = await hookline.newOrg();
    clock.advance(2 * DAY);
    await org.newLink();
    clock.advance(364 * DAY);
    await hookline.runChore('retention');
    await poll(() => trailOf(org)).toHaveLength(1);
    expect(await trailOf(org)).toMatchObject([{ action: 'portal_link.create' }]);
  });
});
