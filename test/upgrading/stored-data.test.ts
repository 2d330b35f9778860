import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from '@jest/globals';
import { BSON, MongoClient } from 'mongodb';
import { after, HOUR, MINUTE } from '../../src/rules/time.js';
import { migrate, MIGRATIONS } from '../../src/store/migrations/migrate.js';
import { collectionsHolding } from '../support/database.js';
import { expectSigned } from '../support/expectations.js';
import { startHookline, TestClock, type Hookline } from '../support/harness.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { startReceiver } from '../support/receiver.js';
import { Tenant } from '../support/rest.js';
import { until } from '../support/until.js';

const receiver = await startReceiver();
afterAll(() => receiver.close());

const fixtureOf = (version) =>
  BSON.EJSON.parse(readFileSync(new URL(`../fixtures/schema-${version}.json`, import.meta.url), 'utf8'));

/** Starts this build on a database of that version, at the time at which the fixture was saved. */
async function withOpened(version, fixture, use: (hookline: Hookline, org: Tenant) => Promise<void>) {
  const uri = freshDatabaseUri();
  const client = new MongoClient(uri);
  await migrate(client.db(), MIGRATIONS.slice(0, version));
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
  const hookline = await startHookline({ uri, clock, receiver });
  await use(hookline, new Tenant(hookline.httpUrl, fixture.token, fixture.orgId, '')).finally(hookline.stop);
}

test.each([1, 2])('data stored in schema version %d opens whole and is delivered from', async (version) => {
  const fixture = fixtureOf(version);
  await withOpened(version, fixture, async ({ clock, db }, org) => {
    for (const [path, body] of Object.entries(fixture.answers))
      expect((await org.get(path)).body).toMatchObject(body);
    expect((await org.post('/v1/events', fixture.keyedEmit)).body.duplicate).toBe(true);
    for (const { path, headers, answer } of [fixture.keyedCall ?? []].flat())
      expect((await org.post(path, {}, headers)).body).toEqual(answer);

    // Not through the API, which would not let the stored header follow.
    const inbox = receiver.inbox();
    await db.collection('endpoints').updateOne({ _id: fixture.webhook.id }, { $set: { url: inbox.url } });
    clock.advance(2 * MINUTE);
    expect((await org.delivery(fixture.webhook, fixture.waiting)).status).toBe('delivered');
    const [request] = inbox.requests;
    expect([request.text, request.headers['x-token']]).toEqual([
      fixture.waiting.body,
      `from version ${version}`,
    ]);

    const { secret } = await org.ok('POST', `/v1/webhooks/${fixture.webhook.id}/rotate-secret`);
    await org.ok('POST', `/v1/webhooks/${fixture.webhook.id}/test`);
    for (const earlier of fixture.secrets) for (const signed of inbox.requests) expectSigned(signed, earlier);
    expectSigned(inbox.requests[1], secret);
  });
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

  await withOpened(1, fixture, async ({ admin, clock, db }, org) => {
    function purged() {
      clock.advance(3 * MINUTE);
      return until(async () => (await db.collection('purges').countDocuments()) === 0);
    }
    await purged();
    expect(await collectionsHolding(db, ['half-gone', longAgo(2)])).toEqual([]);
    expect((await org.get('/v1/events')).body).toEqual(fixture.answers['/v1/events']);
    const aboutAcme = (await admin.ok('GET', '/v1/events?orgId=_hookline')).events;
    expect(aboutAcme.map(({ data }) => data.orgId)).toEqual(['acme', 'acme']);

    // A migration that was interrupted runs again from its start.
    await MIGRATIONS[1](db);
    expect((await admin.ok('GET', '/v1/events?orgId=_hookline')).events).toEqual(aboutAcme);

    await admin.ok('DELETE', '/v1/orgs/acme');
    await purged();
    expect(await collectionsHolding(db, ['acme', fixture.webhook.id])).toEqual([]);
  });
});
