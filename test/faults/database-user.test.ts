// A MongoDB with access control, and users who have the documented role and nothing else.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { becomeOnlyMember } from '../../src/app/embedded/replica-set.js';
import { abortAbandonedTransactions } from '../../src/store/mongo/abandoned-transactions.js';
import { connect } from '../../src/store/mongo/connection.js';
import { ENCRYPTION_KEY, testEnvironment } from '../support/environment.js';
import { connectGrpc } from '../support/grpc.js';
import { startHookline, type Hookline } from '../support/harness.js';
import { serverStatus, startMongod, type TestMongod } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { MAIN, spawnHookline } from '../support/process.js';
import { until } from '../support/until.js';

const scratch = fs.mkdtempSync(join(tmpdir(), 'hookline-users-'));
let mongod: TestMongod;
let root: MongoClient;
let hookline: Hookline;

const uriOf = (user: string, path: string, option = 'authSource=admin') =>
  `mongodb://${user}:password@${mongod.host}${path}?directConnection=true&${option}`;

beforeAll(async () => {
  const [keyFile, key] = [join(scratch, 'keyfile'), randomBytes(32).toString('hex')];
  fs.writeFileSync(keyFile, key, { mode: 0o600 });
  mongod = await startMongod({ replicaSet: 'users', initiate: false, args: ['--keyFile', keyFile] });
  root = new MongoClient(mongod.uri, { auth: { username: '__system', password: key }, authSource: 'local' });
  await becomeOnlyMember(root.db('admin'), 'users', mongod.host);
  for (const [user, db] of Object.entries({ owner: 'test', stranger: 'hookline' }))
    await root.db('admin').command({ createUser: user, pwd: 'password', roles: [{ role: 'readWrite', db }] });
});

afterAll(async () => {
  await hookline?.stop();
  await root?.close();
  await mongod?.remove();
  fs.rmSync(scratch, { recursive: true });
});

/** No slash follows the host, and there is one in the query. */
const pathlessUriOf = (user: string) => uriOf(user, '', 'appName=a/b');

async function databaseAt(uri: string) {
  const { client, db } = await connect(uri);
  await client.close();
  return db.databaseName;
}

test('another application\'s data in the database "test" is not taken for Hookline\'s', async () => {
  await root.db('test').collection('orgs').insertOne({ name: 'Not an org of Hookline' });
  expect(await databaseAt(pathlessUriOf('owner'))).toBe('hookline');
  await root.db('test').dropDatabase();
});

describe('with readWrite on its database alone', () => {
  beforeAll(async () => {
    hookline = await startHookline({ hasUpkeep: true, uri: uriOf('owner', '/test') });
  });

  test('Hookline migrates, delivers, streams, replays and deletes', async () => {
    const { org, inbox, webhook } = await hookline.newEndpoint(200, { ordered: true });
    const grpc = connectGrpc(hookline.grpcAddress);
    const streams = ['streamEvents', 'streamAttempts'].map((name) => grpc.stream(org.token, name));
    await Promise.all(streams.map((stream) => stream.next()));
    const event = await org.emit();
    expect((await streams[0].nextWith('event')).event.id).toBe(event.id);
    expect((await streams[1].nextWith('attempt')).attempt.statusCode).toBe(200);
    for (const stream of streams) stream.cancel();
    grpc.close();

    await org.ok('POST', `/v1/webhooks/${webhook.id}/replay`, { eventId: event.id });
    await poll(() => inbox.requests).toHaveLength(2);
    await until(() => hookline.db.collection('stats').findOne({ succeeded: 2 }));
    await hookline.admin.ok('DELETE', `/v1/orgs/${org.orgId}`);
    await poll(() => hookline.db.collection('events').findOne({ _id: event.id })).toBeNull();
    expect(hookline.logLines.filter((line) => /not authorized|"level":"error"/.test(line))).toEqual([]);
  });

  test('it aborts a transaction that another of its processes has abandoned', async () => {
    const [dead, living] = await Promise.all([connect(hookline.uri), connect(hookline.uri)]);
    const session = dead.client.startSession();
    session.startTransaction();
    await dead.db.collection('testSends').insertOne({}, { session });
    const isOpen = async () => (await serverStatus(root)).transactions.currentOpen > 0;
    expect(await isOpen()).toBe(true);
    // Well within the minute after which MongoDB would abort it by itself.
    await until(async () => (await abortAbandonedTransactions(living.client), !(await isOpen())), {
      timeoutMs: 30_000,
    });
    await expect(session.commitTransaction()).rejects.toThrow(/aborted/);
    await Promise.all([dead.client.close(), living.client.close()]);
  });

  test('it makes the signals again', async () => {
    await hookline.db.collection('signals').drop();
    await until(async () =>
      hookline.db.listCollections({ name: 'signals', 'options.capped': true }).hasNext(),
    );
  });

  test('it is told to name the database "test", if it is there and the URI names none', async () => {
    const server = spawnHookline(testEnvironment(pathlessUriOf('owner')));
    expect([await server.exited, server.output()]).toEqual([
      1,
      expect.stringMatching(/data is in the database "test".*put "\/test" before.*authSource=admin/),
    ]);
    expect(await root.db('hookline').listCollections().toArray()).toEqual([]);
  });

  test('that install does not stop a user with no rights on it, or a URI that never led to it', async () => {
    expect(await databaseAt(pathlessUriOf('stranger'))).toBe('hookline');
    expect(await databaseAt(uriOf('owner', '/', 'appName=a/b'))).toBe('hookline');
  });

  test('its secrets can be encrypted under a new key', async () => {
    await hookline.newEndpoint();
    const env = {
      ...testEnvironment(hookline.uri),
      HOOKLINE_ENCRYPTION_KEY: randomBytes(32).toString('base64'),
      HOOKLINE_OTHER_ENCRYPTION_KEYS: ENCRYPTION_KEY,
    };
    const rekey = spawnHookline(env, { command: [process.execPath, MAIN, 'rekey'] });
    expect([await rekey.exited, rekey.output()]).toEqual([0, expect.stringContaining('of 1 endpoints')]);
  });
});
