import { randomUUID } from 'node:crypto';
import { Metadata } from '@grpc/grpc-js';
import { describe, expect, test } from '@jest/globals';
import { routes } from '../../src/gateway/routes.js';
import { DAY, MINUTE } from '../../src/rules/time.js';
import { collectionsHolding } from '../support/database.js';
import { expectError, expectInvalid, expectSigned, times } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { Rest } from '../support/rest.js';

const hookline = useHookline({
  skipsWaits: true,
  env: { HOOKLINE_RETRY_SCHEDULE: '1ms', HOOKLINE_ORG_GRACE: '1d' },
});

/** A call that can be made again with the same key, and if need be by another caller or with another body. */
function keyed(caller, method, path, body?) {
  const headers = { 'idempotency-key': randomUUID() };
  return (other = {}) => (other.caller ?? caller).send(method, path, other.body ?? body, headers);
}

const newUrl = () => hookline.receiver.inbox().url;
const webhooksOf = async (org) => (await org.ok('GET', '/v1/webhooks')).webhooks;
const expectConflict = (answer) => expectError(answer, 409, 'idempotency_conflict');

async function newType() {
  return (await hookline.admin.ok('POST', '/v1/event-types', { name: randomUUID() })).name;
}

describe('a repeat gets the first answer and changes nothing', () => {
  // Each gives the caller, the id in the path and the body. `undo` reverses the change, which a repeat must not redo.
  const cases = {
    CreateOrg: ({ admin }) => [admin, '', {}],
    UpdateOrg: ({ admin, org }) => [admin, org.orgId, { name: 'New' }],
    DeleteOrg: ({ admin, org }) => [admin, org.orgId],
    RestoreOrg: async ({ admin, org }) => [
      admin,
      org.orgId,
      { deletionId: await admin.deleteOrg(org.orgId) },
    ],
    PurgeDeletedOrg: async ({ admin, org }) => [admin, await admin.deleteOrg(org.orgId)],
    CreateKey: ({ admin }) => [admin, '', { scopes: ['event:emit'] }],
    UpdateKey: ({ admin, org }) => [admin, org.keyId, { scopes: ['event:emit'] }],
    RevokeKey: ({ admin, org }) => [admin, org.keyId],
    CreatePortalLink: ({ org }) => [org, '', {}],
    CreateConsoleLink: ({ admin }) => [admin, '', {}],
    DeleteConsoleLinks: ({ admin }) => [admin, ''],
    RotateWebhookPullToken: async ({ org }) => [org, (await org.registerPull()).webhook.id, {}],
    CreateEventType: ({ admin }) => [admin, '', { name: randomUUID() }],
    async UpdateEventType({ admin }) {
      const name = await newType();
      const undo = () => admin.ok('PATCH', `/v1/event-types/${name}`, { example: 1 });
      return [admin, name, { description: 'New' }, undo];
    },
    DeleteEventType: async ({ admin }) => [admin, await newType()],
    CreateWebhook: ({ org }) => [org, '', { url: newUrl() }],
    UpdateWebhook: ({ org, webhook }) => [org, webhook.id, { description: 'New' }],
    DeleteWebhook: ({ org, webhook }) => [org, webhook.id],
    EnableWebhook: ({ org, webhook }) => [org, webhook.id, {}],
    DisableWebhook: ({ org, webhook }) => [
      org,
      webhook.id,
      {},
      () => org.ok('POST', `/v1/webhooks/${webhook.id}/enable`),
    ],
    RotateWebhookSecret: ({ org, webhook }) => [org, webhook.id, {}],
    TestWebhook: ({ org, webhook }) => [org, webhook.id, {}],
    async ReplayWebhook({ org, webhook, inbox }) {
      inbox.answer = 500;
      await org.delivery(webhook, await org.emit());
      inbox.answer = 200;
      return [org, webhook.id, {}, () => org.drained(webhook)];
    },
    RecoverWebhook: ({ org, webhook }) => [org, webhook.id, { since: new Date(0) }],
    RollKey: ({ admin, org }) => [admin, org.keyId, {}],
    PauseWebhook: ({ org, webhook }) => [
      org,
      webhook.id,
      {},
      () => org.ok('POST', `/v1/webhooks/${webhook.id}/resume`),
    ],
    ResumeWebhook: ({ org, webhook }) => [org, webhook.id, {}],
    PauseOrg: ({ admin, org }) => [
      admin,
      org.orgId,
      {},
      () => admin.ok('POST', `/v1/orgs/${org.orgId}/resume`),
    ],
    ResumeOrg: ({ admin, org }) => [admin, org.orgId, {}],
    PauseSending: ({ admin }) => [admin, '', {}, () => admin.ok('POST', '/v1/sending/resume')],
    ResumeSending: ({ admin }) => [admin, '', {}],
    CancelEvent: async ({ org }) => [org, (await org.emit()).id, {}],
    async EraseEvent({ org, webhook }) {
      const event = await org.emit();
      await org.delivery(webhook, event);
      return [org, event.id];
    },
    async RetryDelivery({ org, webhook, inbox }) {
      inbox.answer = (_request, response) => void response.writeHead(503, { 'retry-after': '3600' }).end();
      const { id } = await org.attempted(webhook, await org.emit());
      return [org, id, {}, () => org.drained(webhook)];
    },
    async SkipDelivery({ org, webhook }) {
      const later = await org.emit(
        'a',
        {},
        { deliverAt: new Date(hookline.clock.now().getTime() + 3_600_000) },
      );
      return [org, (await org.delivery(webhook, later, () => true)).id, {}];
    },
    CreateOperation: ({ org }) => [org, '', { action: 'enable' }],
    StopOperation: async ({ org }) => [org, (await org.operate('enable', {})).id, {}],
  };

  const changes = routes.filter(({ verb, rpc }) => verb !== 'GET' && !/Emit|Messages|Preview/.test(rpc.name));
  test.each(changes.map((route) => [route.rpc.name, route]))('of %s', async (name, { verb, template }) => {
    const endpoint = await hookline.newEndpoint();
    const [caller, id, body, undo] = await cases[name]({ admin: hookline.admin, ...endpoint });
    const call = keyed(caller, verb, template.replace(/{\w+}/, id), body);
    const first = await call();
    await undo?.();
    const sent = endpoint.inbox.requests.length;
    const repeat = await call();
    expect(first.status).toBeLessThan(300);
    expect([repeat.status, repeat.text]).toEqual([first.status, first.text]);
    expect(endpoint.inbox.requests).toHaveLength(sent);
  });
});

test('a repeat of ending the console links spares a link that was made since', async () => {
  const endAll = keyed(hookline.admin, 'DELETE', '/v1/console-links');
  await endAll();
  const link = await hookline.admin.newConsoleLink();
  expect([(await endAll()).status, (await link.get('/v1/caller')).status]).toEqual([204, 200]);
});

test('a pull, an acknowledgement and a preview ignore the key', async () => {
  const org = await hookline.newOrg();
  const { webhook, consumer } = await org.registerPull();
  const [pull, ack] = ['pull', 'ack'].map((verb) =>
    keyed(consumer, 'POST', `/v1/webhooks/${webhook.id}/${verb}`),
  );
  const preview = keyed(org, 'POST', '/v1/transforms/preview');
  const transform = 'function transform({ id }) { return { body: id } }';
  for (let round = 0; round < 2; round++) {
    const { id } = await org.emit();
    const [{ receipt, headers }] = (await pull({ body: { waitSeconds: 30 } })).body.messages;
    expect(headers['webhook-id']).toBe(id);
    expect((await ack({ body: { receipts: [receipt] } })).body).toEqual({ acknowledged: 1 });
    expect((await preview({ body: { transform, eventId: id } })).body.body).toBe(id);
  }
});

test('concurrent repeats, in two processes, make one endpoint and all get its secret', async () => {
  const peer = await hookline.startPeer();
  const [org, inbox] = [await hookline.newOrg(), hookline.receiver.inbox()];
  const create = keyed(org, 'POST', '/v1/webhooks', { url: inbox.url });
  const answers = await Promise.all(
    times(6, (n) => create({ caller: n % 2 ? org : org.at(peer.httpUrl) })),
  ).finally(peer.stop);
  expect(answers.map(({ status, text }) => [status, text])).toEqual(times(6, () => [201, answers[0].text]));
  expect(await webhooksOf(org)).toHaveLength(1);
  await org.emit();
  expectSigned(await inbox.request(), answers[0].body.secret);
});

test('other content is a conflict, and the same content in another order is not', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const update = keyed(org, 'PATCH', `/v1/webhooks/${webhook.id}`, {
    thin: true,
    headers: { A: '1', B: '2' },
  });
  const first = await update();
  expect((await update({ body: { headers: { B: '2', A: '1' }, thin: true, orgId: org.orgId } })).text).toBe(
    first.text,
  );
  expectConflict(await update({ body: { thin: true, headers: { A: '1', B: '3' } } }));
  expectConflict(await update({ body: { thin: true, headers: { A: '1', B: '2' }, filter: null } }));
});

test('an answer belongs to the exact token, org and method', async () => {
  const { admin } = hookline;
  const [org, other] = [await hookline.newOrg(), await hookline.newOrg()];
  const { url } = await org.ok('POST', '/v1/portal-links');
  const link = new Rest(hookline.httpUrl, new URL(url).hash.slice(1));
  const service = await admin.newServiceKey();
  const headers = { 'idempotency-key': 'shared' };
  const body = { url: newUrl() };
  const secrets = [];
  for (const [caller, { orgId }] of [
    [org, org],
    [link, org],
    [await admin.newKey(org.orgId), org],
    [service, org],
    [service, other],
  ])
    secrets.push((await caller.post('/v1/webhooks', { ...body, orgId }, headers)).body.secret);
  expect(new Set(secrets.filter(Boolean)).size).toBe(5);
  expect((await org.post('/v1/portal-links', {}, headers)).status).toBe(201);
});

test('a repeat is authorised again', async () => {
  const org = await hookline.newOrg();
  const create = keyed(org, 'POST', '/v1/webhooks', { url: newUrl() });
  await create();
  await hookline.admin.ok('PATCH', `/v1/keys/${org.keyId}`, { scopes: ['webhook:read'] });
  expectError(await create(), 403, 'forbidden');
  await hookline.admin.ok('DELETE', `/v1/keys/${org.keyId}`);
  expectError(await create(), 401, 'unauthenticated');
});

test('only a success is kept', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const path = `/v1/webhooks/${webhook.id}`;
  const send = keyed(org, 'POST', `${path}/replay`);
  await org.ok('POST', `${path}/disable`);
  expectError(await send(), 409, 'endpoint_disabled');
  await org.ok('POST', `${path}/enable`);
  expect((await send()).body).toMatchObject({ replayed: 0 });
});

test('a kept answer is encrypted', async () => {
  const org = await hookline.newOrg();
  const { secret } = (await keyed(org, 'POST', '/v1/webhooks', { url: newUrl() })()).body;
  const { token } = (await keyed(hookline.admin, 'POST', '/v1/keys', { scopes: ['event:emit'] })()).body;
  const inBase64 = (text) =>
    times(3, (shift) => Buffer.from(text.slice(shift, shift + 30)).toString('base64'));
  expect(
    await collectionsHolding(
      hookline.db,
      [secret, token].flatMap((text) => [text, ...inBase64(text)]),
    ),
  ).toEqual([]);
});

describe('an answer goes, and a repeat is then a conflict,', () => {
  test('when its secret is replaced', async () => {
    const org = await hookline.newOrg();
    const create = keyed(org, 'POST', '/v1/webhooks', { url: newUrl() });
    const path = `/v1/webhooks/${(await create()).body.webhook.id}`;
    const update = keyed(org, 'PATCH', path, { thin: true });
    const updated = await update();
    const [rotate, rotateAgain] = times(2, () => keyed(org, 'POST', `${path}/rotate-secret`));
    await rotate();
    const latest = await rotateAgain();
    expectConflict(await create());
    expectConflict(await rotate());
    expect([(await update()).text, (await rotateAgain()).text]).toEqual([updated.text, latest.text]);
  });

  test('when its pull token is replaced, or its console link ended', async () => {
    const org = await hookline.newOrg();
    const create = keyed(org, 'POST', '/v1/webhooks', { pull: true });
    const path = `/v1/webhooks/${(await create()).body.webhook.id}/rotate-pull-token`;
    const [rotate, link] = [keyed(org, 'POST', path), keyed(hookline.admin, 'POST', '/v1/console-links')];
    expect([(await rotate()).status, (await link()).status]).toEqual([200, 201]);
    await org.ok('POST', path);
    await hookline.admin.ok('DELETE', '/v1/console-links');
    for (const call of [create, rotate, link]) expectConflict(await call());
  });

  test('when its endpoint, key or event type is deleted', async () => {
    const { admin } = hookline;
    for (const [caller, path, body, idOf] of [
      [await hookline.newOrg(), '/v1/webhooks', { url: newUrl() }, ({ webhook }) => webhook.id],
      [admin, '/v1/keys', { scopes: ['event:emit'] }, ({ key }) => key.id],
      [admin, '/v1/event-types', { name: 'short.lived' }, ({ name }) => name],
    ]) {
      const create = keyed(caller, 'POST', path, body);
      await caller.ok('DELETE', `${path}/${idOf((await create()).body)}`);
      expectConflict(await create());
    }
  });

  test('when its org is deleted, also once another has the id', async () => {
    const { admin } = hookline;
    const calls = [
      keyed(admin, 'POST', '/v1/orgs', { id: 'twice' }),
      keyed(admin, 'POST', '/v1/keys', { orgId: 'twice', scopes: ['event:emit'] }),
      keyed(await admin.newServiceKey(), 'POST', '/v1/webhooks', { orgId: 'twice', url: newUrl() }),
    ];
    for (const call of calls) expect((await call()).status).toBe(201);
    const remove = keyed(admin, 'DELETE', '/v1/orgs/twice');
    await remove();
    for (const call of calls) expectConflict(await call());
    await admin.ok('POST', '/v1/orgs', { id: 'twice' });
    for (const call of calls) expectConflict(await call());
    expect([(await remove()).status, (await admin.get('/v1/orgs/twice')).status]).toEqual([204, 200]);
  });
});

test('a key that cannot be one is refused, and a read ignores it', async () => {
  const org = await hookline.newOrg();
  for (const key of ['k'.repeat(256), 'clé']) {
    const headers = { 'idempotency-key': key };
    expectInvalid(await org.post('/v1/webhooks', { url: newUrl() }, headers), 'header.Idempotency-Key');
    expect((await org.send('GET', '/v1/webhooks', undefined, headers)).body.webhooks).toEqual([]);
  }
});

test('over gRPC the key is metadata, which an emit takes as its field', async () => {
  const org = await hookline.newOrg();
  const grpc = connectGrpc(hookline.grpcAddress);
  const call = (name, fields) => {
    const metadata = new Metadata();
    metadata.set('idempotency-key', 'k');
    return grpc.call(org.token, name, fields, metadata);
  };
  const request = { url: newUrl() };
  const created = await call('createWebhook', request);
  expect(await call('createWebhook', request)).toEqual(created);
  expect((await org.post('/v1/webhooks', request, { 'idempotency-key': 'k' })).body.secret).toBe(
    created.secret,
  );

  const emit = { type: 'a', payload: { $case: 'dataJson', value: '{}' } };
  expect((await call('emitEvent', emit)).event.idempotencyKey).toBe('k');
  expect((await call('emitEvent', emit)).duplicate).toBe(true);
  const refusal = { details: [{ path: 'idempotency-key' }] };
  await expect(call('emitEvent', { ...emit, idempotencyKey: 'other' })).rejects.toMatchObject(refusal);
  await expect(call('batchEmitEvents', { events: [emit] })).rejects.toMatchObject(refusal);
  grpc.close();
});

test('a key is free again after a day', async () => {
  const org = await hookline.newOrg();
  const create = keyed(org, 'POST', '/v1/webhooks', { url: newUrl() });
  const first = await create();
  hookline.clock.advance(DAY - MINUTE);
  expect((await create()).text).toBe(first.text);
  hookline.clock.advance(MINUTE);
  expect((await create()).status).toBe(201);
  expect(await webhooksOf(org)).toHaveLength(2);
});
