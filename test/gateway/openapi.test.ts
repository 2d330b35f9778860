import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { routes } from '../../src/gateway/routes.js';
import { packageRoot } from '../../src/support/package-root.js';
import { createCertificate } from '../support/certificates.js';
import { useHookline } from '../support/harness.js';
import { ALL_SCOPES, Rest } from '../support/rest.js';
import { until } from '../support/until.js';

const hookline = useHookline({ skipsWaits: true, env: { HOOKLINE_ORG_GRACE: '1d' } });
let document;
let ajv: Ajv2020;

beforeAll(async () => {
  document = await new Rest(hookline.httpUrl).ok('GET', '/openapi.json');
  // Closed here, so that a field which the document does not mention fails.
  const { schemas } = structuredClone(document.components);
  for (const name in schemas) schemas[name].additionalProperties = false;
  ajv = addFormats(new Ajv2020({ allowUnionTypes: true, keywords: ['components'] }));
  ajv.addSchema({ components: { schemas } }, 'api');
});

function problems({ content }, value: unknown) {
  const validate = ajv.compile({ $ref: `api${content['application/json'].schema.$ref}` });
  return validate(value) ? [] : validate.errors;
}

const operationOf = ({ template, verb }) => document.paths[template][verb.toLowerCase()];

test('the document is valid OpenAPI 3.1 and needs no key', async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
});

test("it carries the contract's comments, rules and permissions under their REST names", () => {
  expect(document.paths['/v1/events'].post).toMatchObject({
    'x-permission': 'emit',
    description: expect.stringMatching(/^Stores an event.*`event:emit`/s),
    parameters: [
      { in: 'query', name: 'orgId' },
      { in: 'header', name: 'Idempotency-Key', schema: { maxLength: 255 } },
    ],
  });
  const { EmitEventRequest, CreateKeyRequest, Delivery } = document.components.schemas;
  expect(Object.keys(EmitEventRequest.properties)).toEqual([
    'orgId',
    'type',
    'data',
    'timestamp',
    'idempotencyKey',
    'tags',
    'channels',
    'deliverAt',
    'orderingKey',
  ]);
  expect(EmitEventRequest.required).toEqual(['type', 'data']);
  expect(CreateKeyRequest.properties.scopes).toMatchObject({
    minItems: 1,
    items: { enum: [...ALL_SCOPES, 'org:create', 'admin'] },
  });
  expect(Delivery.properties.status.enum).toEqual(['pending', 'delivered', 'failed']);
  expect(JSON.stringify(document)).toContain('`nextPageToken` of the page before');
  expect(JSON.stringify(document)).not.toMatch(/[a-z]Json\b|_json|updateMask|givenMask|"description":""/);
});

test('every route answers a caller without a key with the documented 401', async () => {
  for (const route of routes) {
    const answer = await new Rest(hookline.httpUrl).send(route.verb, route.template.replace(/\{\w+\}/, 'x'));
    const documented =
      document.components.responses[operationOf(route).responses[401].$ref.split('/').at(-1)];
    expect([route.rpc.name, answer.status, problems(documented, answer.body)]).toEqual([
      route.rpc.name,
      401,
      [],
    ]);
  }
});

test("every route's real request and answer match the document", async () => {
  const called = new Set<string>();
  async function call(caller: Rest, rpc: string, id = '', body?: object) {
    const route = routes.find((known) => known.rpc.name === rpc)!;
    const { requestBody, responses } = operationOf(route);
    const answer = await caller.send(route.verb, route.template.replace(/\{\w+\}/, id), body);
    expect({ rpc, status: answer.status, text: answer.text }).toMatchObject({ rpc, status: route.status });
    if (body) expect([rpc, problems(requestBody, body)]).toEqual([rpc, []]);
    const documented = responses[answer.status];
    if (documented.content) expect([rpc, problems(documented, answer.body)]).toEqual([rpc, []]);
    else expect(answer.text).toBe('');
    called.add(rpc);
    return answer.body;
  }
  const { admin } = hookline;
  const type = 'invoice.paid';

  await call(admin, 'CreateOrg', '', { id: 'auth0|acme', name: 'Acme' });
  const orgPath = encodeURIComponent('auth0|acme');
  await call(admin, 'GetOrg', orgPath);
  await call(admin, 'UpdateOrg', orgPath, { name: 'Acme Ltd' });
  await call(admin, 'ListOrgs');
  const keySettings = { orgId: 'auth0|acme', scopes: ALL_SCOPES, expiresAt: '2999-01-01T00:00:00+02:00' };
  const { key, token } = await call(admin, 'CreateKey', '', keySettings);
  await call(admin, 'UpdateKey', key.id, { scopes: ALL_SCOPES });
  await call(admin, 'RollKey', key.id, { overlapSeconds: 600 });
  await call(admin, 'ListKeys');
  await call(admin, 'CreateEventType', '', {
    name: type,
    schema: { type: 'object' },
    example: { amount: 1 },
  });
  await call(admin, 'UpdateEventType', type, { description: 'Paid', schema: null });
  await call(admin, 'GetEventType', type);
  await call(admin, 'ListEventTypes');

  const org = new Rest(hookline.httpUrl, token);
  await call(org, 'GetCaller');
  await call(org, 'CreatePortalLink', '', { ttlSeconds: 60, theme: 'dark', accentColor: '#0a7d55' });
  await call(admin, 'CreateConsoleLink', '', { actor: 'On call', ttlSeconds: 60, readOnly: true });
  await call(admin, 'DeleteConsoleLinks');
  const { cert, key: clientKey } = await createCertificate(['client.example.com']);
  const { webhook } = await call(org, 'CreateWebhook', '', {
    url: hookline.receiver.inbox().url,
    eventTypes: ['invoice.*'],
    headers: { 'X-Team': 'billing' },
    filter: { amount: { gte: 1 } },
    signatures: ['ed25519'],
    contactEmail: 'ops@example.com',
    rateLimit: 100,
    format: 'raw',
    metadata: { team: 'Billing' },
    customSignature: { header: 'X-Acme', algorithm: 'sha512' },
    auth: { basic: { username: 'acme', password: 'hush' } },
    tls: { clientCertificate: cert, clientKey },
    successCodes: [409],
  });
  const { id } = webhook;
  await call(org, 'UpdateWebhook', id, { rateLimit: null, maxConcurrency: 2 });
  await call(org, 'RotateWebhookSecret', id, { overlapSeconds: 60 });
  await call(org, 'DisableWebhook', id);
  await call(org, 'GetWebhook', id);
  await call(org, 'EnableWebhook', id);
  await call(org, 'ListWebhooks');
  await call(org, 'TestWebhook', id, { eventType: type });

  const { event } = await call(org, 'EmitEvent', '', { type, data: { amount: 5 }, idempotencyKey: 'a' });
  const events = [
    { type: 'other', data: null },
    { type, data: {}, idempotencyKey: 'a' },
  ];
  await call(org, 'BatchEmitEvents', '', { events });
  await call(org, 'GetEvent', event.id);
  await call(org, 'ListEvents');
  const delivered = `/v1/webhooks/${id}/deliveries?status=delivered`;
  const delivery = await until(async () => (await org.ok('GET', delivered)).deliveries[0]);
  await call(org, 'ListDeliveries', id);
  await call(org, 'GetDelivery', delivery.id);
  await call(org, 'GetWebhookStats', id);
  await call(org, 'ReplayWebhook', id, { eventId: event.id });
  const recovery = await call(org, 'RecoverWebhook', id, { since: event.createdAt, includeMissed: true });
  await call(org, 'GetRecovery', recovery.id);

  const transform = 'function transform({ type }) { return { body: { type } } }';
  await call(org, 'PreviewTransform', '', { transform, eventType: type });
  const pulled = (await call(org, 'CreateWebhook', '', { pull: true, transform })).webhook;
  const consumer = new Rest(
    hookline.httpUrl,
    (await call(org, 'RotateWebhookPullToken', pulled.id)).pullToken,
  );
  await call(org, 'ReplayWebhook', pulled.id, { eventId: event.id, includeMissed: true });
  const { messages } = await call(consumer, 'PullMessages', pulled.id, { max: 1, waitSeconds: 30 });
  await call(consumer, 'AckMessages', pulled.id, { receipts: [messages[0].receipt] });
  await call(org, 'ListEventDeliveries', event.id);
  await call(org, 'DeleteWebhook', pulled.id);

  const failing = await org.ok('POST', '/v1/webhooks', {
    url: hookline.receiver.inbox(500).url,
    eventTypes: ['wrong'],
  });
  const wrong = (await org.ok('POST', '/v1/events', { type: 'wrong', data: {}, tags: ['a'] })).event;
  await until(async () => (await org.ok('GET', `/v1/webhooks/${failing.webhook.id}`)).failingSince);
  await call(org, 'RetryDelivery', (await call(org, 'ListEventDeliveries', wrong.id)).deliveries[0].id);
  const deliverAt = new Date(hookline.clock.now().getTime() + 3_600_000);
  const later = (await org.ok('POST', '/v1/events', { type: 'wrong', data: {}, deliverAt })).event;
  await call(org, 'SkipDelivery', (await call(org, 'ListEventDeliveries', later.id)).deliveries[0].id);
  await call(org, 'ListUsage');
  const pause = { until: '2999-01-01T00:00:00Z' };
  await Promise.all([
    call(org, 'PauseWebhook', id, pause),
    call(admin, 'PauseOrg', orgPath, pause),
    call(admin, 'PauseSending', '', pause),
    call(org, 'CancelEvent', wrong.id),
    call(org, 'EraseEvent', event.id),
  ]);
  for (const rpc of ['ListTroubledWebhooks', 'GetOverview', 'ResumeSending']) await call(admin, rpc);
  await call(admin, 'ResumeOrg', orgPath);
  await call(org, 'ResumeWebhook', id);
  const operation = await call(org, 'CreateOperation', '', { action: 'erase', filter: { tag: 'a' } });
  for (const rpc of ['GetOperation', 'StopOperation', 'ListOperations', 'ListAuditEntries'])
    await call(org, rpc, operation.id);

  await call(org, 'DeleteWebhook', id);
  await call(admin, 'DeleteEventType', type);
  await call(admin, 'RevokeKey', key.id);
  await call(admin, 'DeleteOrg', orgPath);
  await call(admin, 'RestoreOrg', orgPath, {});
  await call(admin, 'PurgeDeletedOrg', await admin.deleteOrg('auth0|acme'));
  expect([...called].sort()).toEqual(routes.map(({ rpc }) => rpc.name).sort());
});

test('the reference lists every route with its RPC', () => {
  const reference = readFileSync(join(packageRoot, 'docs/api.md'), 'utf8').replace(/\s+/g, ' ');
  for (const { verb, template, rpc } of routes) {
    expect(reference).toContain(`- \`${verb} ${template}\` (\`${rpc.name}\`)`);
  }
});
