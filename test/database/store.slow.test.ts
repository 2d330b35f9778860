import { describe, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { DAY, MINUTE } from '../../src/rules/time.js';
import { Jobs } from '../../src/store/coordination/jobs.js';
import { migrate } from '../../src/store/migrations/migrate.js';
import { ENCRYPTION_KEY, keyring, testEnvironment } from '../support/environment.js';
import { expectSigned, times } from '../support/expectations.js';
import { useHookline } from '../support/harness.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { MAIN, spawnHookline } from '../support/process.js';
import { until } from '../support/until.js';

const hookline = useHookline({ hasUpkeep: true, env: { HOOKLINE_RETRY_SCHEDULE: '1ms' } });

test('every query of the main flows uses an index and has a limit on the server', async () => {
  const { db, clock, admin } = hookline;
  await db.createCollection('system.profile', { capped: true, size: 2 ** 25 });
  const due = times(2000, (n) => ({ _id: `crowd ${n}`, name: 'crowd', nextRunAt: new Date(n) }));
  await db.collection('jobs').insertMany(due);
  await db.command({ profile: 2 });
  expect((await new Jobs(db).lock('crowd', clock.now(), MINUTE))._id).toBe('crowd 0');
  const { org, webhook } = await hookline.newEndpoint(({ text }) => (text.includes('"n":0') ? 500 : 200), {
    ordered: true,
  });
  const plain = await org.register(hookline.receiver.inbox(500), { maxConcurrency: 2 });
  await admin.ok('PATCH', `/v1/orgs/${org.orgId}`, { settings: { emitsPerSecond: 100, retention: '80d' } });
  const keyed = await org.register(hookline.receiver.inbox(), {
    orderedByKey: true,
    batch: { maxEvents: 2 },
  });
  const [eventId] = await org.emitKeyed(['a', 'a', 'b']);
  await org.post('/v1/events', { type: 'a', data: {}, idempotencyKey: 'k', tags: ['t'] });
  await Promise.all([org.drained(webhook), org.drained(plain), org.drained(keyed)]);
  const path = `/v1/webhooks/${webhook.id}`;
  for (const read of [
    '/v1/events',
    '/v1/events?type=a',
    '/v1/events?type=invoice.*',
    '/v1/events?tag=t',
    '/v1/events?idempotencyKey=k',
    `/v1/events/${eventId}/deliveries`,
    '/v1/operations',
    ...['', `keyId=${org.keyId}`, `resourceId=${webhook.id}`].map((query) => `/v1/audit?${query}`),
    '/v1/webhooks',
    '/v1/usage',
    '/v1/event-types',
    `${path}/stats`,
  ])
    await org.ok('GET', read);
  for (const query of ['', 'status=failed', `eventId=${eventId}`, 'statusCode=500'])
    await org.deliveries(webhook, query);
  for (const read of [
    ...[
      'orgs',
      'usage',
      'keys',
      `keys?orgId=${org.orgId}`,
      'events?tag=t',
      'operations',
      'audit',
      `audit?keyId=${org.keyId}`,
    ],
    ...['failing', 'disabled', 'backlogged'].map((state) => `troubled-webhooks?state=${state}`),
  ])
    await admin.ok('GET', `/v1/${read}`);
  await Promise.all([
    admin.operate('erase', { tag: 't' }),
    admin.operate('resend', { since: new Date(0) }, { includeMissed: true }),
    org.operate('enable', {}),
  ]);
  await org.post(`${path}/rotate-secret`, {}, { 'idempotency-key': 'k' });
  await org.ok('POST', `${path}/replay`);
  const { id } = await org.ok('POST', `${path}/recover`, { since: new Date(0), includeMissed: true });
  await poll(async () => (await org.ok('GET', `/v1/recoveries/${id}`)).status).toBe('completed');
  await org.drained(webhook);
  await admin.ok('DELETE', `/v1/keys/${org.keyId}`);
  clock.advance(100 * DAY);
  await until(async () =>
    (await db.collection('deliveries').distinct('orgId')).every((orgId) => orgId !== org.orgId),
  );
  await admin.ok('DELETE', `/v1/orgs/${org.orgId}`);
  await db.command({ profile: 0 });

  const plans = await db
    .collection('system.profile')
    .find({ planSummary: { $exists: true } })
    .toArray();
  // These hold a row for each process or for each recent signal, and are read whole.
  const small = /\.(processes|holds|signals)$/;
  const scans = plans.filter(
    ({ ns, planSummary, hasSortStage }) => !small.test(ns) && (/COLLSCAN/.test(planSummary) || hasSortStage),
  );
  expect(plans.length).toBeGreaterThan(100);
  const ofJobs = plans.filter(({ ns }) => ns.endsWith('.jobs'));
  expect(Math.max(...ofJobs.map(({ keysExamined }) => keysExamined))).toBeLessThan(20);
  expect(scans.map(({ command }) => command)).toEqual([]);
  expect(
    plans.filter(({ command }) => JSON.stringify(command).includes('$first')).at(-1).planSummary,
  ).toMatch('DISTINCT_SCAN');

  // A `getMore` runs under its cursor's limit. Of an update or a delete the profiler shows only the statement.
  const commands = await db
    .collection('system.profile')
    .find({ appName: /^hookline/, op: { $in: ['query', 'insert', 'command'] } })
    .map(({ command }) => command)
    .toArray();
  const isExempt = (command) => command.$truncated ?? command.killCursors ?? command.abortTransaction;
  expect(commands.length).toBeGreaterThan(100);
  expect(commands.filter((command) => !isExempt(command) && !(command.maxTimeMS <= MINUTE))).toEqual([]);
});

describe('the schema version', () => {
  test('is raised by running each newer migration once, in order, and says who may still start', async () => {
    const client = new MongoClient(freshDatabaseUri());
    const start = (...migrations) => migrate(client.db(), keyring, migrations);
    const ran = [];
    const [first, rolling, breaking] = [1, 1, 3].map((oldestAllowed, index) => ({
      run: async () => void ran.push(index + 1),
      oldestAllowed,
    }));
    const run = () => Promise.reject(new Error('Interrupted'));
    await expect(start(first, { ...rolling, run })).rejects.toThrow('Interrupted');
    for (let starts = 0; starts < 2; starts++) await start(first, rolling);
    await start(first);
    expect(ran).toEqual([1, 2]);

    await expect(start(first, rolling, { ...breaking, run })).rejects.toThrow('Interrupted');
    await expect(start(first, rolling)).rejects.toThrow(
      'knows schema version 3, and this one knows only up to 2',
    );
    await start(first, rolling, breaking);
    expect(ran).toEqual([1, 2, 3]);
    await client.close();
  });

  test('of a later Hookline stops the start only if that one says so', async () => {
    const raise = ($inc) => hookline.db.collection('installation').updateOne({ _id: 'schema' }, { $inc });
    await raise({ version: 1 });
    await (await hookline.startPeer()).stop();
    await raise({ oldestAllowed: 1 });
    await expect(hookline.startPeer()).rejects.toThrow('Run a newer Hookline');
    await raise({ version: -1, oldestAllowed: -1 });
  });
});

describe('the encryption key', () => {
  const NEW_KEY = Buffer.alloc(32, 'new').toString('base64');

  test('that is wrong or missing stops the start', async () => {
    const start = (key) => hookline.startPeer({ env: { HOOKLINE_ENCRYPTION_KEY: key } });
    await expect(start(NEW_KEY)).rejects.toThrow('HOOKLINE_ENCRYPTION_KEY is not the key');
    await expect(start('')).rejects.toThrow('HOOKLINE_ENCRYPTION_KEY is required');
  });

  test('is changed by `hookline rekey` while a server runs', async () => {
    const { org, inbox, webhook } = await hookline.newEndpoint(200, { headers: { 'X-Token': 'kept' } });
    const earlier = await org.emit('a', 'from before');
    await org.delivery(webhook, earlier);
    const storedEvents = () => hookline.db.collection('events').find().toArray();
    const before = await storedEvents();
    const both = { HOOKLINE_ENCRYPTION_KEY: NEW_KEY, HOOKLINE_OTHER_ENCRYPTION_KEYS: ENCRYPTION_KEY };
    const serving = await hookline.startPeer({ env: both });
    const rekey = spawnHookline(
      { ...testEnvironment(hookline.uri), ...both },
      { command: [process.execPath, MAIN, 'rekey'] },
    );
    expect([await rekey.exited, rekey.output()]).toEqual([
      0,
      expect.stringMatching(/Re-encrypted the keys of [1-9]\d* orgs and the secrets of 1 endpoint/),
    ]);
    expect(await storedEvents()).toEqual(before);
    await org.delivery(webhook, await org.at(serving.httpUrl).emit()).finally(serving.stop);

    await expect(hookline.startPeer()).rejects.toThrow('HOOKLINE_ENCRYPTION_KEY is not the key');
    const newOnly = await hookline.startPeer({ env: { HOOKLINE_ENCRYPTION_KEY: NEW_KEY } });
    expect((await org.at(newOnly.httpUrl).ok('GET', `/v1/events/${earlier.id}`)).data).toBe('from before');
    await org.delivery(webhook, await org.at(newOnly.httpUrl).emit()).finally(newOnly.stop);
    expect(inbox.requests).toHaveLength(3);
    for (const request of inbox.requests) {
      expectSigned(request, webhook.secret);
      expect(request.headers['x-token']).toBe('kept');
    }
  });
});
