import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { useDatabase } from '../support/database-pool.js';
import { ADMIN_KEY, testEnvironment } from '../support/environment.js';
import { times } from '../support/expectations.js';
import { connectGrpc } from '../support/grpc.js';
import { startHookline } from '../support/harness.js';
import { adminCommand, startMongod } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { startServer, type ServerProcess } from '../support/process.js';
import { Admin } from '../support/rest.js';
import { idsOf, nextEvents, openChangeStreams } from '../support/streams.js';
import { until } from '../support/until.js';

const uri = await useDatabase();
const mongo = new MongoClient(uri);
let server: ServerProcess;
let grpc;
let admin: Admin;

// Node drops a connection on which over 1,000 calls are cancelled, so each test has a connection of its own.
const connect = () => connectGrpc(server.grpcAddress, undefined, { 'grpc.use_local_subchannel_pool': 1 });

async function start() {
  server = await startServer(testEnvironment(uri));
  admin = new Admin(server.httpUrl, ADMIN_KEY);
}

async function open(orgId: string, cursor = '') {
  const stream = grpc.stream(ADMIN_KEY, 'streamEvents', { orgId, cursor });
  return { ...stream, first: await stream.next() };
}

const newOrgId = async () => (await admin.ok('POST', '/v1/orgs', {})).id;

async function emit(events: { orgId: string; data?: unknown }[]): Promise<string[]> {
  const batch = { events: events.map((event) => ({ type: 'a', data: {}, ...event })) };
  return idsOf((await admin.ok('POST', '/v1/events/batch', batch)).results);
}

const sharesOneChangeStream = () => poll(() => openChangeStreams(mongo.db())).toBe(1);

beforeAll(start);
beforeEach(() => void (grpc = connect()));
afterEach(async () => {
  await poll(() => openChangeStreams(mongo.db())).toBe(0);
  grpc.close();
});
afterAll(async () => {
  await server.stop();
  await mongo.close();
});

test('1,000 orgs stream at once, and all resume in another process on a few connections', async () => {
  // As rows, since 1,000 calls would take most of the test's time.
  const orgIds = times(1000, (n) => `streaming${n}`);
  await mongo
    .db()
    .collection('orgs')
    .insertMany(orgIds.map((_id) => ({ _id, publicId: _id, position: _id, createdAt: new Date() })));
  const emitToAll = () => emit(orgIds.map((orgId) => ({ orgId })));
  const nextOfAll = (streams) => Promise.all(streams.map((stream) => stream.nextWith('event')));

  const before = await Promise.all(orgIds.map((orgId) => open(orgId)));
  const seenIds = await emitToAll();
  const seen = await nextOfAll(before);
  expect(idsOf(seen)).toEqual(seenIds);
  await sharesOneChangeStream();

  const missedIds = await emitToAll();
  for (const stream of before) stream.cancel();
  await poll(() => openChangeStreams(mongo.db())).toBe(0);
  grpc.close();
  await server.stop();
  await start();
  grpc = connect();

  const counts = [];
  let hasCaughtUp = false;
  const countAndCheck = async () => counts.push(await openChangeStreams(mongo.db())) && hasCaughtUp;
  const counting = until(countAndCheck, { timeoutMs: 500_000 });
  const resuming = Promise.all(orgIds.map((orgId, index) => open(orgId, seen[index].cursor)));
  const racingIds = await emitToAll();
  const after = await resuming;
  expect(idsOf(await nextOfAll(after))).toEqual(missedIds);
  expect(idsOf(await nextOfAll(after))).toEqual(racingIds);
  hasCaughtUp = true;
  await counting;
  expect(Math.max(...counts)).toBeLessThanOrEqual(5);

  await sharesOneChangeStream();
  const liveIds = await emitToAll();
  expect(idsOf(await nextOfAll(after))).toEqual(liveIds);
  for (const stream of after) stream.cancel();
});

test('readers that keep reconnecting under load lose and repeat nothing', async () => {
  const orgIds = await Promise.all(times(8, newOrgId));
  const cursors = [];
  for (const orgId of orgIds) {
    const stream = await open(orgId);
    stream.cancel();
    cursors.push(stream.first.cursor);
  }
  const [rounds, perRound] = [30, 5];

  async function read(orgId: string, index: number) {
    const ids = [];
    while (ids.length < rounds * perRound) {
      const stream = await open(orgId, cursors[index]);
      for (let left = 7 + 5 * index; left > 0 && ids.length < rounds * perRound; left--) {
        const { cursor, event } = await stream.next();
        cursors[index] = cursor;
        if (event) ids.push(event.id);
      }
      stream.cancel();
    }
    return ids;
  }

  const reading = Promise.all(orgIds.map(read));
  const emitted = [];
  for (let round = 0; round < rounds; round++) {
    emitted.push(...(await emit(times(perRound, () => orgIds.map((orgId) => ({ orgId }))).flat())));
  }
  const expected = orgIds.map((_, index) => emitted.filter((_id, at) => at % orgIds.length === index));
  expect(await reading).toEqual(expected);
});

test('a reader that pauses holds up no other, and then gets everything', async () => {
  const orgId = await newOrgId();
  const [paused, eager] = [await open(orgId), await open(orgId)];
  const ids = [];
  const reading = nextEvents(eager, 200);
  for (let round = 0; round < 4; round++) {
    ids.push(...(await emit(times(50, () => ({ orgId, data: 'x'.repeat(100_000) })))));
  }
  expect(idsOf(await reading)).toEqual(ids);
  expect(idsOf(await nextEvents(paused, 200))).toEqual(ids);
  await sharesOneChangeStream();
  for (const stream of [paused, eager]) stream.cancel();
});

test('one org’s long backlogs do not keep another’s short one waiting', async () => {
  const [deep, shallow] = await Promise.all(times(2, newOrgId));
  const cursors = [];
  for (let round = 0; round < 6; round++) {
    const stream = await open(deep);
    stream.cancel();
    cursors.push(stream.first.cursor);
    await emit(times(300, () => ({ orgId: deep })));
  }
  const latest = await open(shallow);
  latest.cancel();
  const [id] = await emit([{ orgId: shallow }]);

  const ends = [];
  const backlogs = cursors.map(async (cursor, round) => {
    const stream = await open(deep, cursor);
    await nextEvents(stream, 300 * (6 - round)).finally(stream.cancel);
    ends.push(round);
  });
  const stream = await open(shallow, latest.first.cursor);
  expect((await stream.nextWith('event').finally(stream.cancel)).event.id).toBe(id);
  expect(ends).not.toContain(0);
  await Promise.all(backlogs);
});

test('a cursor that the oplog no longer reaches is refused before any message, and harms no other stream', async () => {
  const mongod = await startMongod({ args: ['--replSet', 'short', '--oplogSize', '1', '--syncdelay', '1'] });
  await adminCommand(mongod.uri, {
    replSetInitiate: { _id: 'short', members: [{ _id: 0, host: mongod.host }] },
  });
  await until(async () => (await adminCommand(mongod.uri, { hello: 1 })).isWritablePrimary);
  const hookline = await startHookline({ uri: mongod.uri });
  const client = connectGrpc(hookline.grpcAddress);
  try {
    const org = await hookline.newOrg();
    const live = client.stream(org.token, 'streamEvents');
    const { cursor } = await live.next();
    const oplog = hookline.db.client.db('local').collection('oplog.rs');
    const startSecond = parseInt(cursor.slice(2, 10), 16);
    await until(
      async () => {
        await hookline.db.collection('filler').insertOne({ text: 'x'.repeat(300_000) });
        return (await oplog.findOne()).ts.t > startSecond;
      },
      { timeoutMs: 120_000 },
    );

    const ancient = `82${'0'.repeat(7)}1${cursor.slice(10)}`;
    const other = await hookline.newOrg();
    for (const old of [cursor, ancient]) {
      await expect(client.stream(other.token, 'streamEvents', { cursor: old }).next()).rejects.toMatchObject({
        details: [{ path: 'cursor' }],
      });
    }
    const { id } = await org.emit();
    expect((await live.nextWith('event')).event.id).toBe(id);
  } finally {
    client.close();
    await hookline.stop();
    await mongod.remove();
  }
});
