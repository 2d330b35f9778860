import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { permissionOf } from '../../src/contract/annotations.js';
import { methods } from '../../src/contract/descriptors.js';
import { after, HOUR, MINUTE } from '../../src/rules/time.js';
import { expectError } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { Rest } from '../support/rest.js';

const hookline = useHookline();

async function newLink(issuer, request = {}) {
  const { url, expiresAt } = await issuer.ok('POST', '/v1/portal-links', request);
  return Object.assign(new Rest(hookline.httpUrl, new URL(url).hash.slice(1)), { url, expiresAt });
}

describe('every RPC of the contract', () => {
  // Written out, so that a wrong annotation fails as surely as a missing check.
  const mayCall = {
    admin: /Org|Key|EventType|Caller|^(List|Get|Stream)|Emit/,
    manage: /Webhook|Deliver|Recovery|Attempts|^(List|Get|Stream)Event|Caller|PortalLink/,
    link: /Webhook|Deliver|Recovery|Attempts|^(List|Get|Stream)Event|Caller/,
    read: /^(List|Get|Stream)(?!Org|Key)/,
    readOnlyLink: /^(List|Get|Stream)(?!Org|Key)/,
    emit: /Emit|^(List|Get)EventType|Caller/,
  };
  let grpc, tokens, victim, intruder;

  beforeAll(async () => {
    const { admin } = hookline;
    grpc = connectGrpc(hookline.grpcAddress);
    const { org, webhook } = await hookline.newEndpoint();
    const event = await org.emit();
    const delivery = await org.delivery(webhook, event);
    const recovery = await org.ok('POST', `/v1/webhooks/${webhook.id}/recover`, { since: event.createdAt });
    victim = { org, webhook, ids: { Event: event.id, Delivery: delivery.id, Recovery: recovery.id } };

    intruder = await hookline.newOrg();
    const keyWith = async (scope) => (await admin.newKey(intruder.orgId, { scopes: [scope] })).token;
    const revoked = await admin.newKey(intruder.orgId);
    await admin.delete(`/v1/keys/${revoked.keyId}`);
    tokens = {
      revoked: revoked.token,
      admin: hookline.adminKey,
      manage: await keyWith('webhook:manage'),
      read: await keyWith('webhook:read'),
      emit: await keyWith('event:emit'),
      link: (await newLink(intruder)).token,
      readOnlyLink: (await newLink(intruder, { readOnly: true })).token,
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

  describe.each(methods.map((method) => [method.name, method]))('%s', (name, method) => {
    test('refuses no key, an unknown key and a revoked key', async () => {
      for (const token of [undefined, 'hk_unknown', 'hkp_unknown', tokens.revoked]) {
        expect(await codeOf(method, token)).toBe('unauthenticated');
      }
    });

    test('is forbidden to exactly the callers that lack its scope', async () => {
      for (const [kind, allowed] of Object.entries(mayCall)) {
        const isForbidden = (await codeOf(method, tokens[kind], { id: 'x' })) === 'forbidden';
        expect([kind, isForbidden]).toEqual([kind, !allowed.test(name)]);
      }
    });

    if (!method.input.field.orgId || permissionOf(method) === 'admin') return;

    test('finds nothing of another org', async () => {
      const emit = { type: 'a', payload: { $case: 'dataJson', value: '{}' } };
      const id = victim.ids[name.replace('Get', '')] ?? victim.webhook.id;
      const fields = {
        ...emit,
        events: [emit],
        id,
        webhookId: id,
        url: victim.webhook.url,
        since: new Date(0),
      };
      const callers = permissionOf(method) === 'emit' ? [tokens.emit] : [intruder.token];
      if (mayCall.link.test(name)) callers.push(tokens.link);
      for (const token of callers) {
        expect(await codeOf(method, token, { ...fields, orgId: victim.org.orgId })).toBe('not_found');
        if (method.input.field.id ?? method.input.field.webhookId)
          expect(await codeOf(method, token, fields)).toBe('not_found');
      }
      expect(victim.webhook).toMatchObject(await victim.org.webhook(victim.webhook));
    });
  });
});

describe('a portal link', () => {
  test('lasts an hour, and points into the portal', async () => {
    const link = await newLink(await hookline.newOrg());
    expect(link.url).toBe(`${hookline.httpUrl}/portal/#${link.token}`);
    hookline.clock.advance(HOUR - MINUTE);
    expect((await link.get('/v1/webhooks')).status).toBe(200);
    hookline.clock.advance(MINUTE);
    expectError(await link.get('/v1/webhooks'), 401, 'unauthenticated');
  });

  test('of a service key covers only the org that it names', async () => {
    const [org, other] = [await hookline.newOrg(), await hookline.newOrg()];
    const link = await newLink(await hookline.admin.newServiceKey(), { orgId: org.orgId });
    expect((await link.get('/v1/caller')).body.org.id).toBe(org.orgId);
    expectError(await link.get(`/v1/webhooks?orgId=${other.orgId}`), 404, 'not_found');
  });

  test.each([
    ['is revoked', (key) => hookline.admin.delete(`/v1/keys/${key.keyId}`)],
    ['loses its scope', (key) => hookline.admin.patch(`/v1/keys/${key.keyId}`, { scopes: ['webhook:read'] })],
    ['expires', () => hookline.clock.advance(10 * MINUTE)],
  ])('dies when its key %s', async (_how, lapse) => {
    const key = await hookline.newOrg({ expiresAt: after(hookline.clock.now(), 10 * MINUTE) });
    const link = await newLink(key);
    await lapse(key);
    expectError(await link.get('/v1/webhooks'), 401, 'unauthenticated');
  });

  test('binds an endpoint to the issuing key, so that it outlives the link', async () => {
    const org = await hookline.newOrg();
    const link = await newLink(org, { ttlSeconds: 60 });
    const { webhook } = await link.ok('POST', '/v1/webhooks', { url: hookline.receiver.inbox().url });
    expect(webhook.keyId).toBe(org.keyId);
    hookline.clock.advance(MINUTE);
    expectError(await link.get('/v1/webhooks'), 401, 'unauthenticated');
    expect((await org.delivery(webhook, await org.emit())).status).toBe('delivered');
  });

  test('starts with the public URL that the operator set', async () => {
    const peer = await hookline.startPeer({ env: { HOOKLINE_PUBLIC_URL: 'https://example.com/hooks/' } });
    const link = await newLink(await peer.newOrg()).finally(peer.stop);
    expect(link.url).toMatch(/^https:\/\/example.com\/hooks\/portal\/#hkp_/);
  });
});
