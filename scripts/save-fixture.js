// Writes test/fixtures/schema-N.json for the newest schema version: a small database as this build stores it, with what
// the API answers. Run it after each change to what is stored, until that version is released.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { BSON, MongoClient } from 'mongodb';
import { readSettings } from '../dist/src/app/settings/settings.js';
import { startService } from '../dist/src/app/start-service.js';
import { embeddedUri } from '../dist/src/app/embedded/index.js';
import { MIGRATIONS } from '../dist/src/store/migrations/migrate.js';
import { createLog } from '../dist/src/support/telemetry/log.js';

const version = MIGRATIONS.length;
const adminKey = 'an-admin-key-that-is-only-for-a-fixture';
// The one that the tests use.
const encryptionKey = Buffer.alloc(32, 'tests').toString('base64');

const bodies = [];
const receiver = createServer(async (request, response) => {
  const body = await text(request);
  bodies.push(body);
  response.writeHead(request.url === '/gone' ? 410 : body.includes('voided') ? 503 : 200).end();
});
await once(receiver.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${receiver.address().port}`;
const broker = `amqps://127.0.0.1:${receiver.address().port}`;

async function until(check) {
  while (!(await check())) await setTimeout(100);
}

/** An org with settings of its own, whose endpoint takes batches by key and has a delivery parked. */
async function fillLargeOrg(call, db, scopes) {
  const settings = { maxEndpoints: 50, retrySchedule: '1h,1h', retention: '7d', emitsPerSecond: 100 };
  const { id: orgId } = await call(adminKey, '/v1/orgs', { id: 'large', settings });
  const { token } = await call(adminKey, '/v1/keys', { orgId, scopes });
  const options = { orderedByKey: true, format: 'cloudevents', batch: { maxEvents: 3, maxWaitMs: 60_000 } };
  const { webhook } = await call(token, '/v1/webhooks', { url: `${origin}/large`, ...options });
  const events = ['order.voided', 'order.noted', 'order.paid'].map((type) => ({
    type,
    data: {},
    orderingKey: 'order-1',
  }));
  await call(token, '/v1/events/batch', { events });
  const parked = { endpointId: webhook.id, nextAttemptAt: { $gt: new Date('2900') } };
  await until(async () => (await db.collection('deliveries').countDocuments(parked)) === 2);
  const [last, middle, head] = (await call(token, `/v1/webhooks/${webhook.id}/deliveries`)).deliveries;
  await call(token, `/v1/deliveries/${middle.id}/skip`, {});
  await until(() => db.collection('usage').findOne({ orgId: { $regex: 'large$' } }));

  const reads = {};
  for (const path of [
    'caller',
    'webhooks',
    'events',
    'usage',
    ...[head, middle, last].map(({ id }) => `deliveries/${id}`),
  ])
    reads[`/v1/${path}`] = await call(token, `/v1/${path}`);
  return { token, reads, skip: `/v1/deliveries/${head.id}/skip`, parkedId: last.eventId };
}

/** A deleted org in its grace. It has a queue, events that share a dictionary, and an operator's read in its trail. */
async function fillReviewedOrg(call, db, scopes) {
  const { id: orgId, externalId } = await call(adminKey, '/v1/orgs', { id: 'reviewed' });
  const { token } = await call(adminKey, '/v1/keys', { orgId, scopes });
  const rabbitmq = { url: broker, username: 'shop', password: 'a password', exchange: 'events' };
  await call(token, '/v1/webhooks', { destination: { rabbitmq }, eventTypes: ['none'] });
  const data = {
    accountHolder: 'A',
    accountNumber: '1',
    billingAddress: { firstLine: 'B', postalCode: 'C' },
  };
  const events = Array(20).fill({ type: 'account.opened', data });
  await call(token, '/v1/events/batch', { events });
  await until(() => db.collection('dictionaries').findOne());
  const operator = await call(adminKey, '/v1/keys', { name: 'On call', scopes: ['admin'] });
  const [read] = (await call(operator.token, `/v1/events?orgId=${orgId}&pageSize=1`)).events;
  const { token: hiddenToken } = await call(adminKey, '/v1/keys', { orgId, scopes, hideData: true });

  const reads = [];
  for (const reader of [token, hiddenToken])
    for (const path of ['/v1/webhooks', '/v1/events?pageSize=2', `/v1/audit?resourceId=${read.id}`])
      reads.push({ token: reader, path, body: await call(reader, path) });
  await call(operator.token, `/v1/orgs/${orgId}`, undefined, {}, 'DELETE');
  return { operatorToken: operator.token, restore: `/v1/orgs/${orgId}/restore`, externalId, reads };
}

async function fill(httpUrl, db) {
  async function call(token, path, body, headers, method = body === undefined ? 'GET' : 'POST') {
    const response = await fetch(httpUrl + path, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  }

  const { id: orgId } = await call(adminKey, '/v1/orgs', { id: 'acme', name: 'Acme' });
  const scopes = ['webhook:manage', 'webhook:read', 'event:emit', 'event:manage'];
  const { key, token } = await call(adminKey, '/v1/keys', { orgId, name: 'Backend', scopes });
  const large = await fillLargeOrg(call, db, scopes);
  const reviewed = await fillReviewedOrg(call, db, scopes);
  await call(adminKey, `/v1/keys/${key.id}/roll`, {});
  await call(adminKey, '/v1/event-types', {
    name: 'invoice.paid',
    schema: { type: 'object' },
    example: { total: 1 },
    validation: 'warn',
  });
  const { webhook, secret } = await call(token, '/v1/webhooks', {
    url: `${origin}/hook`,
    eventTypes: ['invoice.*'],
    filter: { total: { gte: 1 } },
    headers: { 'X-Token': `from version ${version}` },
    signatures: ['ed25519', 'github'],
    maxConcurrency: 4,
    rateLimit: 50,
    ordered: true,
    timeoutSeconds: 30,
  });
  const { webhook: gone } = await call(token, '/v1/webhooks', {
    url: `${origin}/gone`,
    thin: true,
    contactEmail: 'oncall@example.com',
  });
  const path = `/v1/webhooks/${webhook.id}`;
  const keyedCall = { path: `${path}/rotate-secret`, headers: { 'idempotency-key': 'rotation-2' } };
  const secrets = [secret, (await call(token, keyedCall.path, {})).secret];
  keyedCall.answer = await call(token, keyedCall.path, {}, keyedCall.headers);
  secrets.push(keyedCall.answer.secret);

  const keyedEmit =
    '{"type":"invoice.paid","idempotencyKey":"invoice-1","data":{"total":1.10,"id":1152921506151679042}}';
  const { event: paid } = await call(token, '/v1/events', keyedEmit);
  await until(() => db.collection('events').findOne({ type: 'hookline.endpoint.disabled' }));
  const test = await call(token, `${path}/test`, { eventType: 'invoice.paid' });
  const recovery = await call(token, `${path}/recover`, { since: paid.createdAt, includeMissed: true });
  await until(() => db.collection('operations').findOne({ status: 'completed' }));
  await until(() => db.collection('deliveries').findOne({ endpointId: webhook.id, status: 'delivered' }));
  await call(token, `${path}/replay`, { eventId: paid.id });
  await until(() =>
    db.collection('deliveries').findOne({ endpointId: webhook.id, series: 2, status: 'delivered' }),
  );
  await call(token, '/v1/portal-links', { actor: 'user 7' });
  const { webhook: paused } = await call(token, '/v1/webhooks', {
    url: `${origin}/paused`,
    eventTypes: ['order.*'],
    keepResponses: true,
    uid: 'orders',
    metadata: { team: 'Shop' },
    channels: ['eu'],
    format: 'raw',
    customSignature: { header: 'X-Shop-Signature' },
    secret: 'a secret in plain text',
  });
  for (const verb of ['disable', 'enable', 'pause'])
    await call(token, `/v1/webhooks/${paused.id}/${verb}`, {});
  const withdrawn = [];
  for (const action of ['cancel', 'erase']) {
    withdrawn.push(
      (await call(token, '/v1/events', { type: 'order.placed', data: {}, tags: [action], channels: ['eu'] }))
        .event,
    );
    await call(token, '/v1/operations', { action, filter: { tag: action } });
  }
  await until(async () => !(await db.collection('operations').findOne({ status: 'running' })));
  await call(adminKey, '/v1/operations', {
    action: 'cancel',
    dryRun: true,
    filter: { eventType: 'invoice.*' },
  });
  await call(adminKey, '/v1/console-links', { actor: 'on call' });
  await call(token, '/v1/webhooks', {
    url: `${origin}/oauth`,
    eventTypes: ['none'],
    auth: {
      oauth2: {
        tokenUrl: `${origin}/token`,
        clientId: 'acme',
        clientSecret: 'a client secret',
        resource: 'api://hooks',
      },
    },
    tls: { ca: rootCertificates.find((pem) => new Date(new X509Certificate(pem).validTo) > new Date()) },
    successCodes: [409],
  });
  await until(() => db.collection('deliveries').findOne({ endpointId: gone.id, status: 'failed' }));
  await call(token, `/v1/webhooks/${gone.id}/enable`, {});
  await call(token, '/v1/operations', {
    action: 'resend',
    filter: { webhookId: gone.id, since: paid.createdAt },
  });
  await until(
    async () =>
      (await db.collection('deliveries').findOne({ resentBy: { $exists: true }, status: 'failed' })) &&
      !(await db.collection('operations').findOne({ status: 'running' })),
  );
  const transform = 'function transform({ data }) { return { body: data.name.trim() } }';
  const pulled = await call(token, '/v1/webhooks', { pull: true, eventTypes: ['user.*'], transform });
  const users = [];
  for (const data of [{ name: 'A' }, {}])
    users.push((await call(token, '/v1/events', { type: 'user.created', data })).event);
  const pullPath = `/v1/webhooks/${pulled.webhook.id}`;
  const { messages } = await call(pulled.pullToken, `${pullPath}/pull`, {});
  const handedOut = { token: pulled.pullToken, path: `${pullPath}/ack`, receipt: messages[0].receipt };
  const later = {
    type: 'order.placed',
    data: {},
    channels: ['eu'],
    deliverAt: new Date(Date.now() + 86_400_000),
  };
  const { event: scheduled } = await call(token, '/v1/events', later);
  for (const subject of ['sending', `orgs/${orgId}`])
    for (const verb of ['pause', 'resume']) await call(adminKey, `/v1/${subject}/${verb}`, {});
  const { event } = await call(
    token,
    '/v1/events',
    '{"type":"invoice.voided","data":{ "total": 2, "note": "caf\\u00e9" }}',
  );
  await until(() => db.collection('stats').findOne({ endpointId: webhook.id, failed: 1 }));

  const { deliveries } = await call(token, `${path}/deliveries`);
  const reads = [
    ...[
      'caller',
      'webhooks',
      'events',
      'event-types',
      'operations',
      'audit',
      'events?tag=cancel',
      ...[...withdrawn, ...users, scheduled].map(({ id }) => `events/${id}/deliveries`),
      `events/${test.eventId}`,
      `recoveries/${recovery.id}`,
    ].map((name) => `/v1/${name}`),
    `${path}/deliveries`,
    ...deliveries.map(({ id }) => `/v1/deliveries/${id}`),
  ];
  const answers = {};
  for (const read of reads) answers[read] = await call(token, read);
  const waiting = { id: event.id, body: bodies.at(-1) };
  return {
    orgId,
    token,
    webhook: { id: webhook.id },
    secrets,
    keyedEmit,
    keyedCall,
    handedOut,
    waiting,
    answers,
    large,
    reviewed,
  };
}

async function dump(db) {
  const collections = {};
  for (const { name } of await db.listCollections({ type: 'collection' }).toArray()) {
    // It holds the definitions of views, which the migrations make.
    if (name === 'system.views') continue;
    const rows = await db.collection(name).find().toArray();
    // Signals are only wake-ups, in a capped collection that cannot be emptied to load them.
    if (rows.length > 0 && name !== 'signals') collections[name] = rows;
  }
  return collections;
}

const dataDir = await mkdtemp(join(tmpdir(), 'hookline-fixture-'));
function start(env) {
  const settings = readSettings({
    HOOKLINE_GRPC_PORT: '0',
    HOOKLINE_HTTP_PORT: '0',
    HOOKLINE_ADMIN_KEY: adminKey,
    HOOKLINE_ENCRYPTION_KEY: encryptionKey,
    HOOKLINE_ALLOW_DESTINATIONS: `${origin},${broker}`,
    HOOKLINE_DESTINATION_KINDS: 'rabbitmq',
    HOOKLINE_ORG_GRACE: '7d',
    ...env,
  });
  return startService(settings, { log: createLog('warn') });
}
const worker = await start({ HOOKLINE_DATA_DIR: dataDir, HOOKLINE_MONGOD: process.env.HOOKLINE_MONGOD });
const uri = await embeddedUri(dataDir);
// The calls go to a process that is no worker, so that the fixture has parcels.
const service = await start({ MONGODB_URI: uri, HOOKLINE_ROLES: 'api,gateway' });
const client = new MongoClient(uri);
try {
  const about = `A database as schema version ${version} wrote it, with what the API answered then.`;
  const filled = await fill(service.httpUrl, client.db());
  const fixture = { about, savedAt: new Date(), ...filled, collections: await dump(client.db()) };
  const file = join(import.meta.dirname, `../test/fixtures/schema-${version}.json`);
  await writeFile(file, `${BSON.EJSON.stringify(fixture, null, 2)}\n`);
} finally {
  await client.close();
  await service.stop();
  await worker.stop();
  await rm(dataDir, { recursive: true, force: true });
}
process.exit(0);
