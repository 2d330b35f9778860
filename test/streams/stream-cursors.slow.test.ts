import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { connectGrpc } from '../support/grpc.js';
import { useHookline } from '../support/harness.js';
import { idsOf, nextEvents } from '../support/streams.js';

const hookline = useHookline();

let grpc;
beforeAll(() => void (grpc = connectGrpc(hookline.grpcAddress)));
afterAll(() => grpc.close());

async function firstMessage(token: string, name: string, fields = {}) {
  const stream = grpc.stream(token, name, fields);
  return stream.next().finally(stream.cancel);
}

async function eventsAfter(token: string, cursor: string, count: number) {
  const stream = grpc.stream(token, 'streamEvents', { cursor });
  return nextEvents(stream, count).finally(stream.cancel);
}

const atSecond = (cursor: string, second: number) =>
  `82${second.toString(16).toUpperCase().padStart(8, '0')}${cursor.slice(10)}`;

test('the resume tokens that version 0.1 gave out are cursors, and cursors are resume tokens', async () => {
  const org = await hookline.newOrg();
  const watch = (options) =>
    hookline.db.collection('events').watch([{ $match: { 'fullDocument.orgId': org.orgId } }], options);
  const { cursor } = await firstMessage(org.token, 'streamEvents');
  const changes = watch({ resumeAfter: { _data: cursor }, maxAwaitTimeMS: 1 });
  await (await hookline.newOrg()).emit();
  await changes.tryNext();
  const idleToken = changes.resumeToken._data;
  const ids = await org.emitMany(3);
  const first = await changes.next();
  await changes.close();

  expect(first.fullDocument._id).toBe(ids[0]);
  expect(idsOf(await eventsAfter(org.token, idleToken, 3))).toEqual(ids);
  expect(idsOf(await eventsAfter(org.token, first._id._data, 2))).toEqual(ids.slice(1));
});

test('a cursor from another org, or from the other stream, shows only the caller’s rows', async () => {
  const [mine, theirs] = [await hookline.newOrg(), await hookline.newOrg()];
  const { cursor: ofAttempts } = await firstMessage(theirs.token, 'streamAttempts');
  await theirs.emitMany(3);
  const [{ cursor: ofTheirEvent }] = await eventsAfter(theirs.token, ofAttempts, 1);
  const { id } = await mine.emit();
  for (const cursor of [ofAttempts, ofTheirEvent]) {
    expect(idsOf(await eventsAfter(mine.token, cursor, 1))).toEqual([id]);
  }
});

test('an org that took over an id sees nothing from before its history starts', async () => {
  const { org, webhook } = await hookline.newEndpoint();
  const { cursor } = await firstMessage(org.token, 'streamEvents');
  await org.delivery(webhook, await org.emit());
  hookline.clock.advance(1000);
  const $set = { historyFrom: hookline.clock.now() };
  await hookline.db.collection('orgs').updateOne({ publicId: org.orgId }, { $set });
  const { id } = await org.emit();

  expect(idsOf(await eventsAfter(org.token, cursor, 1))).toEqual([id]);
  const attempts = grpc.stream(org.token, 'streamAttempts', { cursor });
  expect((await attempts.nextWith('attempt').finally(attempts.cancel)).delivery.eventId).toBe(id);
});

test.each(['streamEvents', 'streamAttempts'])('%s refuses a cursor from the future', async (name) => {
  const { token } = await hookline.newOrg();
  const { cursor } = await firstMessage(token, name);
  for (const second of [Math.floor(Date.now() / 1000) + 3600, 2 ** 32 - 1]) {
    await expect(firstMessage(token, name, { cursor: atSecond(cursor, second) })).rejects.toMatchObject({
      code: 'validation_failed',
      details: [{ path: 'cursor' }],
    });
  }
});

test('any cursor starts a stream or is refused by name', async () => {
  const org = await hookline.newOrg();
  const { cursor: idle } = await firstMessage(org.token, 'streamEvents');
  await org.emit();
  const [{ cursor: real }] = await eventsAfter(org.token, idle, 1);
  await org.emit();

  const hex = (maxLength: number) =>
    fc.uint8Array({ maxLength }).map((bytes) => Buffer.from(bytes).toString('hex').toUpperCase());
  // The seconds stay as they are, since an earlier time would have the whole suite's history scanned.
  const damaged = fc
    .tuple(fc.integer({ min: 10, max: real.length }), fc.nat(6), hex(3))
    .map(([at, cut, insert]) => real.slice(0, at) + insert + real.slice(at + cut));
  const cursors = fc.oneof(
    fc.string({ unit: 'grapheme', minLength: 1 }),
    hex(40).map((rest) => `82${rest}`),
    hex(1100).map((rest) => `${real.slice(0, 22)}${rest}04`),
    fc.integer({ min: 2 ** 31, max: 2 ** 32 - 1 }).map((second) => atSecond(real, second)),
    damaged,
  );
  const outcomes = await Promise.all(
    fc.sample(cursors, { seed: 7, numRuns: 100 }).map((cursor) =>
      firstMessage(org.token, 'streamEvents', { cursor }).then(
        (message) => (message.cursor && !message.event ? 'started' : message),
        ({ code, details }) => `${code} ${details[0]?.path}`,
      ),
    ),
  );
  expect(new Set(outcomes)).toEqual(new Set(['started', 'validation_failed cursor']));
});
