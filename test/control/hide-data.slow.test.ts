import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { isRead } from '../../src/contract/annotations.js';
import { methods } from '../../src/contract/descriptors.js';
import { webhookOptions } from '../../src/contract/gen/webhook-options.js';
import { commandFor } from '../cli/command.js';
import { expectError } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { usePublicFront } from '../support/public-front.js';
import { Rest } from '../support/rest.js';

const { network, urlOf } = await usePublicFront(() => hookline.receiver.origin);
const hookline = useHookline({ network, skipsWaits: true, env: { HOOKLINE_RETRY_SCHEDULE: '1d' } });

const MARK = 'DE02120300000000202051';
// Apart, since a URL's query is blanked in what its receiver answers.
const URL_MARK = 'b1n-7f3a9c';
const transform = 'function transform(event) { throw new Error(event.data.iban) }';

let grpc, org, event, echoing, scripted, deliveries, key, operator;

beforeAll(async () => {
  grpc = connectGrpc(hookline.grpcAddress);
  org = await hookline.newOrg();
  const echo = ({ text }, response) => void response.writeHead(400).end(text);
  const url = urlOf(hookline.receiver.inbox(echo));
  // The URL stands for a page that shows what was sent to it.
  echoing = await org.register(
    { url: `${url}?bin=${URL_MARK}` },
    { keepResponses: true, filter: { iban: { oneOf: [MARK] } } },
  );
  scripted = await org.register(hookline.receiver.inbox(), { transform });
  event = await org.emit('payment.made', { iban: MARK }, { idempotencyKey: 'payment-1' });
  deliveries = [await org.attempted(echoing, event), await org.attempted(scripted, event)];
  key = await hookline.admin.newKey(org.orgId, { hideData: true });
  operator = await hookline.admin.newOperator({ hideData: true });
});
afterAll(() => grpc.close());

/** The names of the reads that give the mark to a token, for any of the org's resources. */
async function readsWithMark(token: string): Promise<string[]> {
  const names = new Set<string>();
  for (const method of methods.filter((each) => isRead(each) && each.methodKind === 'unary')) {
    const resources = method.input.field.id ? [event, echoing, ...deliveries] : [];
    for (const { id } of [{ id: '' }, ...resources]) {
      const fields = { orgId: org.orgId, id, transform, eventId: method.input.field.transform && event.id };
      const answer = await grpc.call(token, method.localName, fields).catch((error) => error.message);
      if ([MARK, URL_MARK].some((mark) => JSON.stringify(answer).includes(mark))) names.add(method.name);
    }
  }
  return [...names].sort();
}

describe('a caller with hideData', () => {
  test('finds the data in no read, of all those that give it to the admin key', async () => {
    const giving = `GetDelivery GetEvent GetWebhook ListAuditEntries ListEventDeliveries ListEvents ListTroubledWebhooks
      ListWebhooks PreviewTransform`;
    expect(await readsWithMark(hookline.adminKey)).toEqual(giving.split(/\s+/));
    const callers = [
      key,
      operator,
      await org.newLink({ hideData: true }),
      await hookline.admin.newConsoleLink({ hideData: true }),
      // These inherit it.
      await key.newLink({ hideData: false }),
      await operator.newConsoleLink(),
      await operator.newKey(org.orgId, { hideData: false }),
    ];
    for (const caller of callers) {
      expect((await caller.ok('GET', '/v1/caller')).hideData).toBe(true);
      expect(await readsWithMark(caller.token)).toEqual([]);
    }
    expect((await org.ok('GET', `/v1/audit?keyId=${operator.keyId}`)).entries).toMatchObject([
      { action: 'key.create' },
    ]);
  });

  test('reads all else of an event, its deliveries and a filter', async () => {
    expect(await key.ok('GET', `/v1/events/${event.id}`)).toEqual({
      ...event,
      data: undefined,
      dataHidden: true,
    });
    const echoed = `/v1/deliveries/${deliveries[0].id}`;
    expect((await org.ok('GET', echoed)).attempts[0].responseBody).toContain(MARK);
    expect((await key.ok('GET', echoed)).attempts[0]).toEqual({
      ...deliveries[0].attempts[0],
      responseBody: undefined,
    });
    const { attempts } = await key.ok('GET', `/v1/deliveries/${deliveries[1].id}`);
    expect(attempts).toMatchObject([{ error: 'The transform failed' }]);
    expect((await key.webhook(echoing)).filter).toEqual({ iban: '[redacted]' });
  });

  test('gets none in the answer to a change, a repeated one or a test', async () => {
    const calls = [
      `/v1/webhooks/${echoing.id}/resume`,
      `/v1/webhooks/${echoing.id}/rotate-secret`,
      `/v1/deliveries/${deliveries[0].id}/retry`,
      `/v1/deliveries/${deliveries[1].id}/retry`,
    ];
    for (const path of [...calls, ...calls]) {
      const { status, text } = await key.post(path, {}, { 'idempotency-key': path });
      expect([status, text]).toEqual([200, expect.not.stringContaining(MARK)]);
    }
    const path = `/v1/webhooks/${echoing.id}/test`;
    expect(await org.ok('POST', path)).toHaveProperty('responseBody');
    expect(await key.ok('POST', path)).not.toHaveProperty('responseBody');
  });

  test('follows attempts, which hold none', async () => {
    const stream = grpc.stream(key.token, 'streamAttempts', { webhookId: scripted.id });
    await stream.next();
    await org.emit('payment.made', { iban: MARK });
    expect(JSON.stringify(await stream.nextWith('attempt').finally(stream.cancel))).not.toContain(MARK);
  });

  test('cannot tell a right guess at the data from a wrong one by repeating an emit', async () => {
    const guess = (iban) => ({ type: event.type, data: { iban }, idempotencyKey: event.idempotencyKey });
    expectError(await org.post('/v1/events', guess('wrong')), 409, 'idempotency_conflict');
    const [right, wrong] = [
      await key.post('/v1/events', guess(MARK)),
      await key.post('/v1/events', guess('wrong')),
    ];
    expect([wrong.status, wrong.text]).toEqual([202, right.text]);
    const { results } = await key.ok('POST', '/v1/events/batch', { events: [guess(MARK), guess('wrong')] });
    expect(results[1]).toEqual(results[0]);
  });

  test('changes exactly those options that do not decide what an endpoint gets or where', async () => {
    const { id } = await org.register(hookline.receiver.inbox(), { eventTypes: ['none'] });
    const allowed = [];
    for (const { name } of webhookOptions.filter(({ name }) => name !== 'pull'))
      if ((await key.patch(`/v1/webhooks/${id}`, { [name]: null })).status !== 403) allowed.push(name);
    const harmless = `contactEmail description keepResponses maxConcurrency metadata ordered orderedByKey rateLimit
      successCodes timeoutSeconds`;
    expect(allowed.sort()).toEqual(harmless.split(/\s+/));
    // With no mask, the fields that are set count.
    await expect(grpc.call(key.token, 'updateWebhook', { id, thin: false })).rejects.toThrow(
      'A key or link with hideData cannot change thin',
    );
    expect(await key.ok('PATCH', `/v1/webhooks/${id}`, { rateLimit: 5 })).toMatchObject({ rateLimit: 5 });
  });

  test('sends an endpoint nothing that was not meant for it, and enables none in bulk', async () => {
    const [since, includeMissed, webhookId] = [event.createdAt, true, echoing.id];
    const resend = { action: 'resend', dryRun: true, includeMissed };
    for (const [path, body] of [
      [`/v1/webhooks/${webhookId}/replay`, { eventId: event.id, includeMissed }],
      [`/v1/webhooks/${webhookId}/recover`, { since, includeMissed }],
      ['/v1/operations', { ...resend, filter: { since, webhookId } }],
      ['/v1/operations', { action: 'enable' }],
    ])
      expectError(await key.post(path, body), 403, 'forbidden');
    await key.ok('POST', '/v1/operations', { ...resend, filter: { since } });
    await key.ok('POST', `/v1/webhooks/${webhookId}/recover`, { since });
    await key.ok('POST', '/v1/transforms/preview', { transform, eventType: event.type });
  });

  test('sets no schema, which would show which events satisfy it', async () => {
    const schema = { properties: { iban: { pattern: '^DE0' } } };
    expectError(await operator.post('/v1/event-types', { name: 'guessed', schema }), 403, 'forbidden');
    await operator.ok('POST', '/v1/event-types', { name: 'guessed' });
    for (const change of [{ schema }, { validation: 'warn' }])
      expectError(await operator.patch('/v1/event-types/guessed', change), 403, 'forbidden');
    await operator.ok('PATCH', '/v1/event-types/guessed', { description: 'A guess' });
  });

  test('rolls, changes and revokes only keys that have it too, and they keep it', async () => {
    const path = `/v1/keys/${org.keyId}`;
    expectError(await operator.post(`${path}/roll`), 403, 'forbidden');
    expectError(await operator.patch(path, { scopes: ['webhook:read'] }), 403, 'forbidden');
    expectError(await operator.delete(path), 403, 'forbidden');

    const own = `/v1/keys/${(await operator.newKey(org.orgId)).keyId}`;
    await operator.ok('PATCH', own, { scopes: ['webhook:read'] });
    const rolled = new Rest(hookline.httpUrl, (await operator.ok('POST', `${own}/roll`)).token);
    expect((await rolled.ok('GET', `/v1/events/${event.id}`)).dataHidden).toBe(true);
    await operator.ok('DELETE', own);
  });
});

test('the command makes such keys and links, and exports with none', async () => {
  const admin = commandFor(hookline.grpcAddress, hookline.adminKey);
  const [made] = await admin.json('keys', 'create', '--scope', 'admin', '--name', 'Bo', '--hide-data');
  expect(made.key).toMatchObject({ scopes: ['admin'], name: 'Bo', hideData: true });
  const links = [
    ...(await admin.json('console', '--hide-data')),
    ...(await commandFor(hookline.grpcAddress, org.token).json('portal-link', '--hide-data')),
  ];
  for (const { url } of links)
    expect((await grpc.call(url.split('#')[1], 'getCaller')).caller.hideData).toBe(true);
  const { stderr } = await commandFor(hookline.grpcAddress, made.token).run('export');
  expect(stderr).toContain('Exporting needs a key without hideData');
});
