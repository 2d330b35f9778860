import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { permissionOf } from '../../src/contract/annotations.js';
import { methods } from '../../src/contract/descriptors.js';
import { after, HOUR, MINUTE } from '../../src/rules/time.js';
import { expectError } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { Rest } from '../support/rest.js';

const hookline = useHookline({ skipsWaits: true });

describe('every RPC of the contract', () => {
  // Written out, so that a wrong annotation fails as surely as a missing check.
  const anyone = 'GetCaller ListEventTypes GetEventType';
  const operationReads = 'ListOperations GetOperation';
  const reads = `${anyone} ${operationReads} ListEvents GetEvent ListEventDeliveries StreamEvents ListWebhooks GetWebhook
    GetRecovery GetWebhookStats ListDeliveries GetDelivery StreamAttempts ListAuditEntries ListUsage`;
  const steering =
    'DisableWebhook PauseWebhook ResumeWebhook ReplayWebhook RecoverWebhook RetryDelivery SkipDelivery';
  const operating = 'CreateOperation StopOperation';
  const managing = `${reads} ${steering} ${operating} PreviewTransform CreateWebhook UpdateWebhook DeleteWebhook EnableWebhook
    RotateWebhookSecret RotateWebhookPullToken TestWebhook`;
  const emitting = 'EmitEvent BatchEmitEvents';
  const cancelling = `CancelEvent EraseEvent ${operating}`;
  const readsOfAllOrgs = `${reads} ListOrgs GetOrg ListTroubledWebhooks GetOverview`;
  const pausing = 'PauseWebhook ResumeWebhook PauseOrg ResumeOrg PauseSending ResumeSending';
  const steeringAllOrgs = `${readsOfAllOrgs} ${pausing} ${cancelling} RetryDelivery SkipDelivery`;
  const administering = `${reads} ${steering} ${emitting} ${cancelling} CreateOrg ListOrgs GetOrg UpdateOrg DeleteOrg RestoreOrg
    PurgeDeletedOrg PauseOrg ResumeOrg CreateKey ListKeys UpdateKey RollKey RevokeKey CreateEventType UpdateEventType
    DeleteEventType PauseSending ResumeSending GetOverview ListTroubledWebhooks PreviewTransform CreateConsoleLink
    DeleteConsoleLinks`;
  const withoutData = (names) =>
    names.replace(/\b(StreamEvents|CreateWebhook|EnableWebhook|RotateWebhookPullToken)\b/g, '');
  const callable = {
    // The console links come before the admin key, whose call of DeleteConsoleLinks ends them.
    console: steeringAllOrgs,
    hiddenConsole: withoutData(steeringAllOrgs),
    operatorsConsole: `${steeringAllOrgs} UpdateOrg RestoreOrg`,
    operatorsReadOnlyConsole: readsOfAllOrgs,
    readOnlyConsole: readsOfAllOrgs,
    pull: 'PullMessages AckMessages',
    admin: administering,
    operator: administering,
    hiddenOperator: withoutData(administering),
    hiddenKey: withoutData(`${managing} ${emitting} ${cancelling} CreatePortalLink`),
    hiddenLink: withoutData(managing),
    manage: `${managing} CreatePortalLink`,
    link: managing,
    read: reads,
    readOnlyLink: reads,
    serviceRead: `${reads} ListTroubledWebhooks`,
    createOrg: `${anyone} CreateOrg`,
    emit: `${anyone} ${emitting}`,
    cancel: `${anyone} ${operationReads} ${cancelling}`,
  };
  const mayCall = (kind, name) => callable[kind].split(/\s+/).includes(name);
  let grpc, tokens, victim, intruder, operator;

  const newConsoleTokens = async () => ({
    console: (await hookline.admin.newConsoleLink()).token,
    readOnlyConsole: (await hookline.admin.newConsoleLink({ readOnly: true })).token,
    hiddenConsole: (await hookline.admin.newConsoleLink({ hideData: true })).token,
    operatorsConsole: (await operator.newConsoleLink()).token,
    operatorsReadOnlyConsole: (await operator.newConsoleLink({ readOnly: true })).token,
  });

  beforeAll(async () => {
    const { admin } = hookline;
    grpc = connectGrpc(hookline.grpcAddress);
    const { org, webhook } = await hookline.newEndpoint();
    const event = await org.emit();
    const delivery = await org.delivery(webhook, event);
    const recovery = await org.ok('POST', `/v1/webhooks/${webhook.id}/recover`, { since: event.createdAt });
    const operation = await org.operate('enable', {});
    const ids = { Event: event.id, Delivery: delivery.id, Recovery: recovery.id, Operation: operation.id };
    victim = { org, webhook, ids };

    intruder = await hookline.newOrg();
    const keyWith = async (scope) => (await admin.newKey(intruder.orgId, { scopes: [scope] })).token;
    const revoked = await admin.newKey(intruder.orgId);
    await admin.delete(`/v1/keys/${revoked.keyId}`);
    operator = await admin.newOperator();
    tokens = {
      revoked: revoked.token,
      admin: hookline.adminKey,
      operator: operator.token,
      hiddenOperator: (await admin.newOperator({ hideData: true })).token,
      hiddenKey: (await admin.newKey(intruder.orgId, { hideData: true })).token,
      hiddenLink: (await intruder.newLink({ hideData: true })).token,
      manage: await keyWith('webhook:manage'),
      read: await keyWith('webhook:read'),
      emit: await keyWith('event:emit'),
      cancel: await keyWith('event:manage'),
      createOrg: (await admin.newServiceKey(['org:create'])).token,
      serviceRead: (await admin.newServiceKey(['webhook:read'])).token,
      link: (await intruder.newLink()).token,
      readOnlyLink: (await intruder.newLink({ readOnly: true })).token,
      pull: (await intruder.registerPull()).consumer.token,
      ...(await newConsoleTokens()),
    };
  });
  afterAll(() => grpc.close());

  async function codeOf(method, token, fields = {}) {
    const stream = method.methodKind === 'server_streaming' && grpc.stream(token, method.localName, fields);
    const answer = stream ? stream.next().finally(stream.cancel) : grpc.call(token, method.localName, fields);
    return answer.then(
      (response) => response.results?.[0].error?.code ?? 'ok',
      (error) => error.code,
    );
  }

  test.each(['pull', 'ack'])(
    'a pull token finds no other endpoint to %s at, in its org or another',
    async (verb) => {
      const consumer = new Rest(hookline.httpUrl, tokens.pull);
      for (const org of [intruder, victim.org]) {
        const { webhook } = await org.registerPull();
        expectError(await consumer.post(`/v1/webhooks/${webhook.id}/${verb}`), 404, 'not_found');
      }
    },
  );

  describe.each(methods.map((method) => [method.name, method]))('%s', (name, method) => {
    test('refuses no key, an unknown key and a revoked key', async () => {
      const unknown = ['hk_unknown', 'hkp_unknown', 'hkc_unknown', `${tokens.pull}0`];
      for (const token of [undefined, ...unknown, tokens.revoked]) {
        expect(await codeOf(method, token)).toBe('unauthenticated');
      }
    });

    test('is forbidden to exactly the callers that lack its scope', async () => {
      for (const kind of Object.keys(callable)) {
        // A time in the past keeps the admin key's pause from taking effect.
        const code = await codeOf(method, tokens[kind], { id: 'x', until: new Date(0) });
        const verdict = ['forbidden', 'unauthenticated'].includes(code) ? code : 'admitted';
        expect([kind, verdict]).toEqual([kind, mayCall(kind, name) ? 'admitted' : 'forbidden']);
      }
      if (name === 'DeleteConsoleLinks') Object.assign(tokens, await newConsoleTokens());
    });

    if (!method.input.field.orgId || permissionOf(method) === 'admin') return;

    test('finds nothing of another org', async () => {
      const emit = { type: 'a', payload: { $case: 'dataJson', value: '{}' } };
      const id = victim.ids[/Event|Delivery|Recovery|Operation/.exec(name)?.[0]] ?? victim.webhook.id;
      const fields = {
        ...emit,
        events: [emit],
        id,
        webhookId: id,
        url: victim.webhook.url,
        since: new Date(0),
        eventId: victim.ids.Event,
        transform: 'function transform(event) { return { body: event } }',
        action: 'OPERATION_ACTION_ENABLE',
      };
      const callers = permissionOf(method) === 'emit' ? [tokens.emit] : [intruder.token];
      if (mayCall('link', name)) callers.push(tokens.link);
      for (const token of callers) {
        expect(await codeOf(method, token, { ...fields, orgId: victim.org.orgId })).toBe('not_found');
        if (name === 'ListEvents') expect((await grpc.call(token, 'listEvents', { id })).events).toEqual([]);
        else if (['id', 'webhookId', 'eventId'].some((field) => method.input.field[field]))
          expect(await codeOf(method, token, fields)).toBe('not_found');
      }
      expect(victim.webhook).toMatchObject(await victim.org.webhook(victim.webhook));
    });
  });
});

describe('a portal link', () => {
  test('lasts an hour, and points into the portal', async () => {
    const link = await (await hookline.newOrg()).newLink();
    expect(link.url).toBe(`${hookline.httpUrl}/portal/#${link.token}`);
    hookline.clock.advance(HOUR - MINUTE);
    expect((await link.get('/v1/webhooks')).status).toBe(200);
    hookline.clock.advance(MINUTE);
    expectError(await link.get('/v1/webhooks'), 401, 'unauthenticated');
  });

  test('of a service key covers only the org that it names', async () => {
    const [org, other] = [await hookline.newOrg(), await hookline.newOrg()];
    const link = await (await hookline.admin.newServiceKey()).newLink({ orgId: org.orgId });
    expect((await link.get('/v1/caller')).body.org.id).toBe(org.orgId);
    expectError(await link.get(`/v1/webhooks?orgId=${other.orgId}`), 404, 'not_found');
  });

  test.each([
    ['is revoked', (key) => hookline.admin.delete(`/v1/keys/${key.keyId}`)],
    ['loses its scope', (key) => hookline.admin.patch(`/v1/keys/${key.keyId}`, { scopes: ['webhook:read'] })],
    ['expires', () => hookline.clock.advance(10 * MINUTE)],
  ])('dies when its key %s', async (_how, lapse) => {
    const key = await hookline.newOrg({ expiresAt: after(hookline.clock.now(), 10 * MINUTE) });
    const link = await key.newLink();
    await lapse(key);
    expectError(await link.get('/v1/webhooks'), 401, 'unauthenticated');
  });

  test('binds an endpoint to the issuing key, so that it outlives the link', async () => {
    const org = await hookline.newOrg();
    const link = await org.newLink({ ttlSeconds: 60 });
    const { webhook } = await link.ok('POST', '/v1/webhooks', { url: hookline.receiver.inbox().url });
    expect(webhook.keyId).toBe(org.keyId);
    hookline.clock.advance(MINUTE);
    expectError(await link.get('/v1/webhooks'), 401, 'unauthenticated');
    expect((await org.delivery(webhook, await org.emit())).status).toBe('delivered');
  });

  test('starts with the public URL that the operator set', async () => {
    const peer = await hookline.startPeer({ env: { HOOKLINE_PUBLIC_URL: 'https://example.com/hooks/' } });
    const link = await (await peer.newOrg()).newLink().finally(peer.stop);
    expect(link.url).toMatch(/^https:\/\/example.com\/hooks\/portal\/#hkp_/);
  });
});
