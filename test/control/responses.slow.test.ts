import { afterAll, describe, expect, test } from '@jest/globals';
import { DAY, MINUTE } from '../../src/rules/time.js';
import { collectionsHolding } from '../support/database.js';
import { takeDatabase } from '../support/database-pool.js';
import { ENCRYPTION_KEY, testEnvironment } from '../support/environment.js';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { startHoldingProxy } from '../support/holding-proxy.js';
import { poll } from '../support/poll.js';
import { MAIN, spawnHookline } from '../support/process.js';
import { usePublicFront } from '../support/public-front.js';
import { ALL_SCOPES } from '../support/rest.js';
import { deferred, until } from '../support/until.js';

const WHY = 'The field vat_number is missing';

const { network, urlOf } = await usePublicFront(() => hookline.receiver.origin);
const proxy = await startHoldingProxy(await takeDatabase());
const hookline = useHookline({
  uri: proxy.uri,
  env: { HOOKLINE_RETRY_SCHEDULE: '1ms', HOOKLINE_RETENTION: '10d' },
  network,
});
afterAll(() => proxy.close());

const saying = (status, text) => (_request, response) => void response.writeHead(status).end(text);

async function newEndpoint(answer = saying(400, WHY), { query = '', ...settings } = {}) {
  const org = await hookline.newOrg({ scopes: [...ALL_SCOPES, 'event:manage'] });
  const inbox = hookline.receiver.inbox(answer);
  const url = urlOf(inbox) + query;
  const webhook = await org.register({ url }, { keepResponses: true, ...settings });
  const path = `/v1/webhooks/${webhook.id}`;
  return {
    org,
    inbox,
    webhook,
    path,
    rows: () => hookline.db.collection('responses').find({ endpointId: webhook.id }).toArray(),
    test: async () => (await org.post(`${path}/test`, {}, { 'idempotency-key': 'the same test' })).body,
    /** The delivery of an event, once both its attempts have failed and have their responses. */
    async failure(event?) {
      const hasBoth = (delivery) => bodiesOf(delivery).filter(Boolean).length === 2;
      return org.delivery(webhook, event ?? (await org.emit()), hasBoth);
    },
  };
}

const bodiesOf = ({ attempts }) => attempts.map(({ responseBody }) => responseBody);
const bodiesNow = async (reader, { id }, query = '') =>
  bodiesOf(await reader.ok('GET', `/v1/deliveries/${id}${query}`));
const NONE = [undefined, undefined];

test('a response shows to those who manage the endpoint, and is nowhere else', async () => {
  const { admin, db, logLines, receiver } = hookline;
  const alarms = receiver.inbox();
  await (await admin.newKey('_hookline')).register(alarms);
  const { org, path, rows, failure, test } = await newEndpoint();
  const grpc = connectGrpc(hookline.grpcAddress);
  const stream = grpc.stream(org.token, 'streamAttempts');
  await stream.next();
  const delivery = await failure();
  const streamed = await stream.nextWith('attempt');
  stream.cancel();
  grpc.close();

  const reader = await admin.newKey(org.orgId, { scopes: ['webhook:read'] });
  for (const [caller, expected] of [
    [org, [WHY, WHY]],
    [admin, [WHY, WHY]],
    [reader, NONE],
  ]) {
    const query = `?orgId=${org.orgId}`;
    expect(await bodiesNow(caller, delivery, query)).toEqual(expected);
    const { deliveries } = await caller.ok('GET', `/v1/events/${delivery.eventId}/deliveries${query}`);
    expect(deliveries.map(bodiesOf)).toEqual([expected]);
  }
  expect(await test()).toMatchObject({ success: false, statusCode: 400, responseBody: WHY });

  expect(delivery.lastError).toBe('The endpoint answered 400');
  expect(streamed.attempt.statusCode).toBe(400);
  const elsewhere = [streamed, await org.get(`${path}/deliveries`), await org.get('/v1/audit'), logLines];
  expect(JSON.stringify([...elsewhere, (await alarms.request()).text])).not.toContain(WHY);
  expect(await rows()).toHaveLength(2);
  expect(await collectionsHolding(db, [WHY])).toEqual([]);
});

test('of a 2xx only a test’s is kept, with every credential blanked', async () => {
  function echo({ url, headers }, response) {
    const signatures = ['hookline-signature', 'webhook-signature', 'x-hub-signature-256'];
    const echoed = [url.split('?')[1], headers.authorization, ...signatures.map((name) => headers[name])];
    response.end([...echoed, webhook.secret, '.'.repeat(10_000)].join('\n'));
  }
  const { org, inbox, webhook, rows, test } = await newEndpoint(echo, {
    query: '?code=in-the-query&v=2',
    headers: { Authorization: 'Bearer in-a-header' },
    signatures: ['ed25519', 'github'],
  });
  const { responseBody } = await test();
  expect(responseBody.split('\n')).toEqual([
    'code=[redacted]&v=2',
    '[redacted]',
    `t=${inbox.requests[0].headers['webhook-timestamp']},v1=[redacted]`,
    'v1,[redacted] v1a,[redacted]',
    'sha256=[redacted]',
    '[redacted]',
    expect.stringMatching(/^\.{3500,4000}$/),
  ]);
  expect(bodiesOf(await org.delivery(webhook, await org.emit()))).toEqual([undefined]);
  expect(await rows()).toEqual([]);
});

test('the attempts of a batch share one response, which goes when any of its events is erased', async () => {
  const { org, webhook } = await newEndpoint(saying(500, WHY), {
    batch: { maxEvents: 2, maxWaitMs: 60_000 },
  });
  const events = (await org.emitMany(2)).map((id) => ({ id }));
  const bodiesOf = async (event) =>
    (await org.delivery(webhook, event)).attempts.map(({ responseBody }) => responseBody);
  for (const event of events) expect(await bodiesOf(event)).toEqual([WHY, WHY]);
  expect(await hookline.db.collection('responses').countDocuments({ endpointId: webhook.id })).toBe(2);
  await org.ok('DELETE', `/v1/events/${events[1].id}`);
  expect(await bodiesOf(events[0])).toEqual([undefined, undefined]);
});

test('nothing is kept without the option, or of an allowed origin', async () => {
  const { org, inbox, webhook, path, rows } = await newEndpoint(undefined, { keepResponses: false });
  for (const change of [{ description: 'Public' }, { url: inbox.url, keepResponses: true }]) {
    await org.ok('PATCH', path, change);
    const tested = await org.ok('POST', `${path}/test`);
    expect([tested.statusCode, tested.responseBody]).toEqual([400, undefined]);
    expect(bodiesOf(await org.delivery(webhook, await org.emit()))).toEqual(NONE);
  }
  expect(await rows()).toEqual([]);
});

test('responses outlast other changes, but switching the option off ends them for good', async () => {
  const { org, path, rows, failure, test } = await newEndpoint();
  const [delivery] = await Promise.all([failure(), test()]);
  await org.ok('PATCH', path, { description: 'Changed', keepResponses: true });
  await org.ok('POST', `${path}/rotate-secret`);
  expect([await bodiesNow(org, delivery), (await test()).responseBody]).toEqual([[WHY, WHY], WHY]);

  const stragglers = await rows();
  await org.ok('PATCH', path, { keepResponses: false });
  expect(await rows()).toEqual([]);
  await hookline.db.collection('responses').insertMany(stragglers);
  expect(await bodiesNow(org, delivery)).toEqual(NONE);
  await org.ok('PATCH', path, { keepResponses: true });
  expect([await bodiesNow(org, delivery), (await test()).responseBody]).toEqual([NONE, undefined]);
  expect(bodiesOf(await failure())).toEqual([WHY, WHY]);
});

test('responses go with their endpoint, and with their org', async () => {
  const [first, second] = await Promise.all([newEndpoint(), newEndpoint()]);
  await Promise.all([first.failure(), second.failure()]);
  await first.org.ok('DELETE', first.path);
  expect([(await first.rows()).length, (await second.rows()).length]).toEqual([0, 2]);
  await hookline.admin.ok('DELETE', `/v1/orgs/${second.org.orgId}`);
  hookline.clock.advance(3 * MINUTE);
  await hookline.runChore('purge');
  await poll(() => second.rows()).toHaveLength(0);
});

describe('erasing an event', () => {
  test('removes its responses, alone or in an operation', async () => {
    const { org, rows, failure } = await newEndpoint();
    const { eventId } = await failure();
    const [, kept] = await Promise.all([failure(await org.emit('wrong')), failure()]);
    await org.ok('POST', '/v1/operations', { action: 'erase', filter: { eventType: 'wrong' } });
    await org.ok('DELETE', `/v1/events/${eventId}`);
    await poll(() => rows()).toHaveLength(2);
    expect(await bodiesNow(org, kept)).toEqual([WHY, WHY]);
  });

  test('keeps an open attempt from storing one', async () => {
    const erased = deferred();
    const answer = (...args) => erased.promise.then(() => saying(400, WHY)(...args));
    const { org, inbox, webhook, rows, failure } = await newEndpoint(answer);
    const event = await org.emit();
    await inbox.request();
    await org.ok('DELETE', `/v1/events/${event.id}`);
    erased.resolve();
    expect((await org.attempted(webhook, event)).attempts).toMatchObject([{ statusCode: 400 }]);
    // Responses are stored in order, so a later one shows that this one has had its turn.
    const { eventId } = await failure();
    expect(await rows()).toMatchObject([{ eventId }, { eventId }]);
  });

  test('removes one that was being stored, for which no result waits', async () => {
    const { org, webhook, rows, failure } = await newEndpoint();
    const held = proxy.holdNext('insert', 'responses', webhook.id);
    const event = await org.emit();
    const release = await held;
    expect(bodiesOf(await org.attempted(webhook, event))[0]).toBeUndefined();

    // Of the commands that are sent meanwhile, only an erasure names this field.
    const tries = () => proxy.countOf('fingerprint');
    const before = tries();
    const erasing = org.ok('DELETE', `/v1/events/${event.id}`);
    await until(() => tries() >= before + 2).finally(release);
    await erasing;
    const { eventId } = await failure();
    expect(await rows()).toMatchObject([{ eventId }, { eventId }]);
  });
});

test('a response that the database refuses costs no result', async () => {
  const { db, logLines } = hookline;
  const { org, webhook } = await newEndpoint();
  await db.command({ collMod: 'responses', validator: { endpointId: { $ne: webhook.id } } });
  const delivery = await org.delivery(webhook, await org.emit());
  expect([delivery.lastStatusCode, bodiesOf(delivery)]).toEqual([400, NONE]);
  await until(() => logLines.some((line) => line.includes('Could not keep what receivers answered')));
});

test('a response lasts 7 days, and no longer than its event', async () => {
  const { clock, db } = hookline;
  const { org, webhook, path, rows, failure } = await newEndpoint();
  const delivery = await failure();
  clock.advance(7 * DAY - 10 * MINUTE);
  expect(await bodiesNow(org, delivery)).toEqual([WHY, WHY]);
  clock.advance(10 * MINUTE);
  expect(await bodiesNow(org, delivery)).toEqual(NONE);

  await org.ok('POST', `${path}/replay`);
  await org.delivery(webhook, { id: delivery.eventId }, ({ attempts }) => attempts[3]?.responseBody);
  const daysKept = ({ expiresAt }) => Math.round((expiresAt - Date.parse(delivery.createdAt)) / DAY);
  expect((await rows()).map(daysKept)).toEqual([7, 7, 10, 10]);
  expect(await db.collection('responses').indexes()).toContainEqual(
    expect.objectContaining({ key: { expiresAt: 1 }, expireAfterSeconds: 0 }),
  );
});

// This is last, since it leaves the first process without the key.
test('after `hookline rekey` the new key alone reads responses', async () => {
  const { org, failure } = await newEndpoint();
  const delivery = await failure();
  const env = { HOOKLINE_ENCRYPTION_KEY: Buffer.alloc(32, 'new').toString('base64') };
  const rekey = spawnHookline(
    { ...testEnvironment(hookline.uri), ...env, HOOKLINE_OTHER_ENCRYPTION_KEYS: ENCRYPTION_KEY },
    { command: [process.execPath, MAIN, 'rekey'] },
  );
  expect(await rekey.exited).toBe(0);
  const peer = await hookline.startPeer({ env: { ...env, HOOKLINE_ROLES: 'api,gateway' } });
  expect(await bodiesNow(org.at(peer.httpUrl), delivery).finally(peer.stop)).toEqual([WHY, WHY]);
});
