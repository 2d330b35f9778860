import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from '@jest/globals';
import { BSON, MongoClient } from 'mongodb';
import { after, HOUR, MINUTE } from '../../src/rules/time.js';
import { responseKeyringOf } from '../../src/store/deliveries/response-key.js';
import { Keyring } from '../../src/store/keyring.js';
import { migrate, MIGRATIONS } from '../../src/store/migrations/migrate.js';
import { collectionsHolding } from '../support/database.js';
import { keyring } from '../support/environment.js';
import { expectSigned, times } from '../support/expectations.js';
import { startHookline, TestClock, type Hookline } from '../support/harness.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { startReceiver } from '../support/receiver.js';
import { Rest, Tenant } from '../support/rest.js';

const receiver = await startReceiver();
afterAll(() => receiver.close());

const fixtureOf = (version) =>
  BSON.EJSON.parse(readFileSync(new URL(`../fixtures/schema-${version}.json`, import.meta.url), 'utf8'));

const movedTo = ({ url }) => ({ $set: { url }, $unset: { sealedUrl: true } });

/** Starts this build on a database of that version, at the time at which the fixture was saved. */
async function withOpened(version, fixture, use: (hookline: Hookline, org: Tenant) => Promise<void>) {
  const uri = freshDatabaseUri();
  const client = new MongoClient(uri);
  await migrate(client.db(), keyring, MIGRATIONS.slice(0, version));
  for (const [name, rows] of Object.entries(fixture.collections)) {
    const collection = client.db().collection(name);
    // MongoDB expires rows by the real clock, by which a fixture's are long past their time.
    for (const index of await collection.indexes().catch(() => []))
      if ('expireAfterSeconds' in index) await collection.dropIndex(index.name);
    await collection.deleteMany();
    await collection.insertMany(rows);
  }
  await client.close();

  const clock = new TestClock();
  clock.advance(fixture.savedAt - Date.now());
  const hookline = await startHookline({
    uri,
    clock,
    receiver,
    env: { HOOKLINE_DESTINATION_KINDS: version > 2 ? 'rabbitmq' : '' },
  });
  await use(hookline, new Tenant(hookline.httpUrl, fixture.token, fixture.orgId, '')).finally(hookline.stop);
}

test.each([1, 2, 3])(
  'data stored in schema version %d opens whole and is delivered from',
  async (version) => {
    const fixture = fixtureOf(version);
    await withOpened(version, fixture, async ({ clock, db }, org) => {
      for (const [path, body] of Object.entries(fixture.answers))
        expect((await org.get(path)).body).toMatchObject(body);
      expect((await org.post('/v1/events', fixture.keyedEmit)).body.duplicate).toBe(true);
      for (const { path, headers, answer } of [fixture.keyedCall ?? []].flat())
        expect((await org.post(path, {}, headers)).body).toMatchObject(answer);
      for (const { token, path, receipt } of [fixture.handedOut ?? []].flat())
        expect(await new Rest(org.baseUrl, token).ok('POST', path, { receipts: [receipt] })).toEqual({
          acknowledged: 1,
        });

      for (const { token, reads, skip, parkedId } of [fixture.large ?? []].flat()) {
        const large = new Rest(org.baseUrl, token);
        for (const [path, body] of Object.entries(reads))
          expect((await large.get(path)).body).toMatchObject(body);
        const freed = receiver.inbox();
        await db.collection('endpoints').updateOne({ orderedByKey: true }, movedTo(freed));
        await large.ok('POST', skip);
        expect(JSON.parse((await freed.request()).text)).toMatchObject([
          { id: parkedId, partitionkey: 'order-1' },
        ]);
      }

      for (const { operatorToken, restore, externalId, reads } of [fixture.reviewed ?? []].flat()) {
        expect(await new Rest(org.baseUrl, operatorToken).ok('POST', restore)).toMatchObject({ externalId });
        for (const { token, path, body } of reads)
          expect((await new Rest(org.baseUrl, token).get(path)).body).toMatchObject(body);
      }

      // Not through the API, which would not let the stored header follow.
      const inbox = receiver.inbox();
      await db.collection('endpoints').updateOne({ _id: fixture.webhook.id }, movedTo(inbox));
      clock.advance(2 * MINUTE);
      expect((await org.delivery(fixture.webhook, fixture.waiting)).status).toBe('delivered');
      const [request] = inbox.requests;
      expect([request.text, request.headers['x-token']]).toEqual([
        fixture.waiting.body,
        `from version ${version}`,
      ]);

      const { secret } = await org.ok('POST', `/v1/webhooks/${fixture.webhook.id}/rotate-secret`);
      await org.ok('POST', `/v1/webhooks/${fixture.webhook.id}/test`);
      for (const earlier of fixture.secrets)
        for (const signed of inbox.requests) expectSigned(signed, earlier);
      expectSigned(inbox.requests[1], secret);
    });
  },
);

test('the whole URLs that version 2 stored in its history are masked in the background', async () => {
  const withSecret = (text) => text.replaceAll(/\/(gone|token)\b/g, '/$1/Xy7TOKEN');
  const fixture = fixtureOf(2);
  const { audit, deliveries, events, endpoints, notices } = fixture.collections;
  for (const change of audit.flatMap(({ changes }) => changes)) change.after &&= withSecret(change.after);
  for (const sent of [...deliveries.flatMap(({ attempts }) => attempts), ...notices])
    sent.url &&= withSecret(sent.url);
  for (const event of events) event.body = Buffer.from(withSecret(Buffer.from(event.body.buffer).toString()));

  // One more than a batch, the last of which has a kept answer that repeats its URL.
  const gone = deliveries.find(({ lastStatusCode }) => lastStatusCode === 410);
  const { _id: endpointId, credentials } = endpoints.find(({ keepResponses }) => keepResponses);
  const box = Buffer.from(credentials.box.buffer);
  const responseKeyring = responseKeyringOf(JSON.parse(keyring.open({ ...credentials, box }, endpointId)));
  const attempts = [{ ...gone.attempts[0], hasResponse: true }];
  deliveries.push(...times(501, (n) => ({ ...gone, _id: `${gone._id}${1000 + n}`, endpointId, attempts })));
  const { _id, orgId, eventId } = deliveries.at(-1);
  const body = responseKeyring.seal('No route for /gone/Xy7TOKEN', eventId);
  fixture.collections.responses = [
    { _id: `${_id} 1 1`, orgId, endpointId, eventId, body, expiresAt: new Date('2999') },
  ];

  await withOpened(2, fixture, async ({ admin, clock, db, runChore }, org) => {
    expect(await collectionsHolding(db, ['Xy7TOKEN'])).toEqual(['audit', 'deliveries', 'events', 'notices']);
    // The migration goes by the real clock, by which the fixture's key has long been rolled.
    await db
      .collection('installation')
      .updateOne({ _id: 'history' }, { $set: { until: after(clock.now(), MINUTE) } });
    clock.advance(2 * MINUTE);
    await runChore('protectHistory');
    await poll(() => db.collection('installation').findOne({ _id: 'history' })).toBeNull();
    expect(await collectionsHolding(db, ['Xy7TOKEN'])).toEqual([]);

    const masked = expect.stringMatching(/\/gone\/\[redacted\]$/);
    const [attempt] = (await org.ok('GET', `/v1/deliveries/${_id}`)).attempts;
    expect(attempt).toMatchObject({ statusCode: 410, url: masked, responseBody: masked });
    const [disabled] = (await admin.ok('GET', '/v1/events?orgId=_hookline&type=hookline.endpoint.disabled'))
      .events;
    expect(disabled.data).toMatchObject({ url: masked, disabledReason: 'gone' });
    const { text } = await org.get('/v1/audit');
    expect(text).toMatch(/\/token\/\[redacted\]","clientId":"acme"/);
  });
});

test('a new database has no history to mask', async () => {
  const client = new MongoClient(freshDatabaseUri());
  await migrate(client.db(), keyring);
  expect(await client.db().collection('installation').distinct('_id')).toEqual(['schema', 'usage']);
  await client.close();
});

test('processes that migrate version 1 at once all succeed and keep its facts', async () => {
  const client = new MongoClient(freshDatabaseUri());
  const db = client.db();
  const { meta } = fixtureOf(1).collections;
  await db.collection('meta').insertMany(meta);
  await db.collection('endpoints').createIndex({ orgId: 1 }, { name: 'active' });
  const notAgain = { ...MIGRATIONS[0], run: () => Promise.reject(new Error('Version 1 was not recognised')) };
  await Promise.all([1, 2, 3].map(() => migrate(db, keyring, [notAgain, MIGRATIONS[1]])));

  const facts = meta.map((row) => (row._id === 'schema' ? { ...row, version: 2, oldestAllowed: 2 } : row));
  expect(await db.collection('installation').find().toArray()).toEqual(expect.arrayContaining(facts));
  expect(await db.collection('meta').findOne({ _id: 'schema' })).toMatchObject({ version: 2 });
  await expect(db.collection('endpoints').findOne({}, { hint: 'active' })).rejects.toThrow('hint');
  await client.close();
});

test('a start with the wrong key converts none of the secrets of version 1, and says which key it needs', async () => {
  const client = new MongoClient(freshDatabaseUri());
  const endpoints = client.db().collection('endpoints');
  await endpoints.insertMany(fixtureOf(1).collections.endpoints);
  const before = await endpoints.find().toArray();
  await expect(MIGRATIONS[2].run(client.db(), new Keyring(Buffer.alloc(32)))).rejects.toThrow(
    `encrypted with (id ${keyring.currentId})`,
  );
  expect(await endpoints.find().toArray()).toEqual(before);
  await client.close();
});

test('the deletions that version 1 had begun are finished, and an org of its own is deleted whole', async () => {
  const fixture = fixtureOf(1);
  const { orgs, events } = fixture.collections;
  const acme = orgs.find(({ _id }) => _id === 'acme');
  const event = events.find(({ orgId, idempotencyKey }) => orgId === 'acme' && !idempotencyKey);
  const longAgo = (n) => `evt_0100000000000000000000000${n}`;
  orgs.push({ ...acme, _id: 'half-gone', position: 'org_1', deleted: true });
  events.push({ ...event, _id: longAgo(1), orgId: 'half-gone' }, { ...event, _id: longAgo(2) });
  // The second is of an earlier org whose id `acme` has taken.
  fixture.collections.purges = ['half-gone', 'acme'].map((_id) => ({
    _id,
    deletedAt: after(acme.createdAt, -HOUR),
  }));

  await withOpened(1, fixture, async ({ admin, clock, db, runChore }, org) => {
    async function purged() {
      clock.advance(3 * MINUTE);
      await runChore('purge');
      expect(await db.collection('purges').countDocuments()).toBe(0);
    }
    await purged();
    expect(await collectionsHolding(db, ['half-gone', longAgo(2)])).toEqual([]);
    expect((await org.get('/v1/events')).body).toMatchObject(fixture.answers['/v1/events']);
    const aboutAcme = (await admin.ok('GET', '/v1/events?orgId=_hookline')).events;
    expect(aboutAcme.map(({ data }) => data.orgId)).toEqual(['acme', 'acme']);

    // A migration that was interrupted runs again from its start.
    await MIGRATIONS[1].run(db, keyring);
    expect((await admin.ok('GET', '/v1/events?orgId=_hookline')).events).toEqual(aboutAcme);

    await admin.ok('DELETE', '/v1/orgs/acme');
    await purged();
    expect((await db.collection('audit').deleteMany({ action: 'org.delete' })).deletedCount).toBe(1);
    expect(await collectionsHolding(db, ['acme', fixture.webhook.id])).toEqual([]);
  });
});
