import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { BSON, MongoClient } from 'mongodb';
import { deliveryId } from '../../src/rules/ids.js';
import { recoveriesAndHosts } from '../../src/store/migrations/3-recoveries-and-hosts.js';
import { migrate, MIGRATIONS } from '../../src/store/migrations/migrate.js';
import { keyring } from '../support/environment.js';
import { startHookline, TestClock } from '../support/harness.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { Rest } from '../support/rest.js';

const fixtureOf = (version) =>
  BSON.EJSON.parse(readFileSync(new URL(`../fixtures/schema-${version}.json`, import.meta.url), 'utf8'));

const asJson = (value) => JSON.parse(JSON.stringify(value));

const without = (row, ...names) =>
  Object.fromEntries(Object.entries(row).filter(([name]) => !names.includes(name)));

/** What the released route answers for a stored recovery. */
const answerFor = ({ _id, endpointId, ...fields }) =>
  asJson({ id: _id, webhookId: endpointId, ...without(fields, 'orgId', 'position') });

/** Has two processes migrate at once, and then another. Starts an API with no worker. */
async function open(version, { collections, savedAt }) {
  const uri = freshDatabaseUri();
  const client = new MongoClient(uri, { promoteBuffers: true });
  const db = client.db();
  await migrate(db, keyring, MIGRATIONS.slice(0, version));
  // MongoDB expires rows by the real clock, by which a fixture's are long past their time.
  await db.collection('recoveries').dropIndex('endedAt_1');
  for (const [name, rows] of Object.entries(collections)) {
    await db.collection(name).deleteMany();
    await db.collection(name).insertMany(rows);
  }
  await migrate(db, keyring, MIGRATIONS.slice(0, 2));
  await db.collection('operations').dropIndex('endedAt_1');
  await Promise.all([migrate(db, keyring), migrate(db, keyring)]);
  await recoveriesAndHosts(db, keyring);
  await client.close();
  const clock = new TestClock();
  clock.advance(savedAt - Date.now());
  return startHookline({ uri, clock, env: { HOOKLINE_ROLES: 'api,gateway' } });
}

test.each([1, 2])(
  'the recoveries of schema version %d read the same, and running ones go on',
  async (version) => {
    const fixture = fixtureOf(version);
    const { recoveries, events, deliveries, endpoints, operations = [] } = fixture.collections;
    const [stored] = recoveries;
    const { orgId, endpointId } = stored;
    // The endpoint lacks its two newest events, and the older of them is behind a recovery's position.
    const template = events.find((event) => event.orgId === orgId && event.type === 'invoice.paid');
    const [passed, ahead] = ['Y', 'Z'].map((end) => ({
      ...without(template, 'route'),
      _id: template._id.slice(0, -2) + end + end,
      idempotencyKey: end,
    }));
    events.push(passed, ahead);
    const begun = { ...without(stored, 'endedAt', 'total', 'position'), status: 'running' };
    const variant = (end, fields) => ({ ...begun, _id: stored._id.slice(0, -2) + end, ...fields });
    const halfWay = variant('00', { total: 9, scanned: 7, replayed: 2, created: 3, position: passed._id });
    const uncounted = variant('01', { includeMissed: false, scanned: 0 });
    const cancelled = variant('02', { status: 'cancelled', total: 4, endedAt: stored.endedAt });
    recoveries.push(halfWay, uncounted, cancelled);

    // A count that is under way begins again, to learn its orgs.
    const { since, until: end, createdAt } = stored;
    const counting = {
      _id: `op_${stored._id.slice(4, -2)}03`,
      action: 'erase',
      since,
      until: end,
      createdAt,
    };
    const figures = { stage: 0, position: 'evt_Z', batches: 1, counted: 500, done: 0, skipped: 0 };
    const state = { dryRun: true, includeMissed: false, actor: { kind: 'admin' }, status: 'running' };
    fixture.collections.operations = [...operations, { ...counting, ...figures, ...state }];

    const api = await open(version, fixture);
    const org = new Rest(api.httpUrl, fixture.token);
    const read = ({ _id }) => org.ok('GET', `/v1/recoveries/${_id}`);
    let worker;
    try {
      for (const recovery of recoveries) expect(await read(recovery)).toEqual(answerFor(recovery));
      expect((await org.ok('GET', '/v1/operations')).operations).toHaveLength(operations.length);
      const disabled = endpoints.find(({ status }) => status === 'disabled');
      const troubled = await api.admin.ok(
        'GET',
        `/v1/troubled-webhooks?host=${new URL(disabled.url).hostname}`,
      );
      expect(troubled.webhooks.map(({ id }) => id)).toContain(disabled._id);

      // The fixture's receiver is gone.
      await api.admin.ok('POST', '/v1/sending/pause');
      await api.db.collection('endpoints').deleteMany({ orgId: '_hookline' });
      worker = await api.startPeer({ env: {} });
      for (const recovery of [halfWay, uncounted])
        await poll(async () => (await read(recovery)).status).toBe('completed');
      expect(await read(halfWay)).toMatchObject({ total: 8, scanned: 8, replayed: 2, created: 4 });
      const { matched, orgs } = await api.admin.ended({ id: counting._id });
      expect([matched, orgs]).toMatchObject([3, [{ orgId: 'acme', matched: 3 }]]);
      const known = { _id: { $nin: deliveries.map(({ _id }) => _id) }, endpointId };
      expect(await api.db.collection('deliveries').distinct('_id', known)).toEqual([
        deliveryId(ahead._id, endpointId),
      ]);
    } finally {
      await worker?.stop();
      await api.stop();
    }
  },
);
