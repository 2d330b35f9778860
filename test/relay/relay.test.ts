import { expect, test } from '@jest/globals';
import { Long, MongoClient, ObjectId } from 'mongodb';
import { openOutbox } from '../../src/cli/relay/open-outbox.js';
import { refusal } from '../client/scripted-server.js';
import { blocksOf, read } from '../examples/pages.js';
import { ADMIN_KEY } from '../support/environment.js';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { deferred } from '../support/until.js';
import { emptied, eventsOf, eventually, KINDS, numbersOf, portOf, range, rowsOf, useRig } from './rig.js';
import { makeReleasedOutbox, uriAs } from './sources.js';

const { hookline, closeLater, newDatabase, newOutbox, runScript, command, startRelay, through } = useRig();

const MIB = 2 ** 20;

async function setAsideRows(source) {
  const { output } = await command(source, ['relay', 'set-aside', '--json']);
  return output.match(/^\{.*/gm)?.map((line) => JSON.parse(line)) ?? [];
}

// No `describe`, since jest runs only the cases of one block at once.
for (const kind of KINDS) {
  test.concurrent(
    `${kind}: loses and doubles nothing when a relay is killed and two others compete`,
    async () => {
      const [source, a, b] = await Promise.all([newOutbox(kind), hookline.newOrg(), hookline.newOrg()]);
      await source.insert(range(30).flatMap((n) => [...rowsOf(a, [n]), ...rowsOf(b, [n])]));
      const stored = deferred();
      const neverAnswered = await through(async (batch, forward) => {
        await forward(batch);
        stored.resolve();
        return new Promise(() => undefined);
      });
      const doomed = await startRelay(source, neverAnswered);
      await stored.promise;
      await doomed.kill();
      expect(await source.count()).toBe(60);

      const relays = await Promise.all([startRelay(source), startRelay(source)]);
      await emptied(source);
      for (const from of [30, 45, 60]) await source.insert(rowsOf(a, range(15, from)));
      await emptied(source);
      expect([await numbersOf(a), await numbersOf(b)]).toEqual([range(75), range(30)]);

      const active = await eventually(async () => {
        const states = await Promise.all(relays.map((relay) => relay.metric('active')));
        return states[0] + states[1] === 1 && relays[states.indexOf(1)];
      });
      expect(await active.stop()).toBe(0);
      await source.insert(rowsOf(b, [30]));
      await emptied(source);
      expect(await numbersOf(b)).toEqual(range(31));
      await Promise.all(relays.map((relay) => relay.kill()));
    },
  );

  test.concurrent(`${kind}: emits what is committed, whole, and a late row when it is seen`, async () => {
    const [source, { org, inbox }, other] = await Promise.all([
      newOutbox(kind),
      hookline.newEndpoint({ format: 'raw' }),
      hookline.newOrg(),
    ]);
    const relay = await startRelay(source);
    await eventually(() => relay.metric('active'));
    await (await source.begin(rowsOf(other, [0]))).rollBack();
    const late = await source.begin(rowsOf(other, [1]));
    await source.insert(rowsOf(other, [2]));
    await emptied(source);
    await late.commit();
    await emptied(source);
    expect(await numbersOf(other)).toEqual([2, 1]);

    const data = '{ "z": 1152921506151679042,\n  "a": 1.10, "é": "\\u00e9😀" }';
    const [timestamp, deliverAt] = ['2026-03-01T09:30:00.120Z', new Date(Date.now() + 3_600_000)];
    const [row] = rowsOf(org, [0]);
    const full = {
      ...row,
      timestamp: new Date(timestamp),
      deliverAt,
      channels: ['eu'],
      tags: ['order:1'],
      orderingKey: 'é 1',
    };
    const nulls = {
      idempotencyKey: null,
      timestamp: null,
      deliverAt: null,
      channels: null,
      tags: null,
      orderingKey: null,
    };
    await source.insert([
      { ...row, data, ...nulls },
      { ...full, idempotencyKey: 'own' },
      { ...full, idempotencyKey: 'own', timestamp: '2026-03-01T11:30:00.120+02:00' },
    ]);
    await emptied(source);
    expect((await eventually(() => inbox.requests[0])).text).toBe(data);
    expect(await eventsOf(org)).toMatchObject([
      { idempotencyKey: expect.stringMatching(/^[\da-f-]{36}/) },
      {
        idempotencyKey: 'own',
        timestamp,
        deliverAt: deliverAt.toISOString(),
        channels: ['eu'],
        tags: ['order:1'],
        orderingKey: 'é 1',
      },
    ]);

    // More than one batch may hold.
    const large = range(9).map((n) => ({ ...rowsOf(other, [n])[0], data: String(n).padEnd(MIB) }));
    await source.insert(large);
    await emptied(source);
    expect(await numbersOf(other)).toEqual([2, 1, ...range(9)]);
    await eventually(async () => (await relay.metric('rows_total{result="emitted"}')) === 14);
    expect(await relay.stop()).toBe(0);
  });

  test.concurrent(`${kind}: sets wrong rows aside with their reasons, and queues them again`, async () => {
    const [source, org] = await Promise.all([newOutbox(kind), hookline.newOrg()]);
    const [row] = rowsOf(org, [1]);
    await org.emit('invoice.paid', 0, { idempotencyKey: 'taken' });
    const wrong: [object, RegExp][] = [
      [{ orgId: `later-${kind}`, orderingKey: 'kept' }, /^not_found: No such org/],
      [{ data: '{"card": confidential}' }, /^validation_failed: data/],
      [{ data: '1'.padEnd(MIB + 1) }, /^too_large: data must be at most 1 MiB/],
      [{ type: 'no spaces' }, /^validation_failed: type/],
      [{ idempotencyKey: 'taken' }, /^idempotency_conflict/],
      [{ orgId: '_hookline' }, /^forbidden/],
      [{ orgId: '' }, /orgId is empty/],
      [{ orderingKey: 'a'.repeat(256) }, /^validation_failed: ordering_key/],
      [{ tags: ['a', null] }, /tags\[1\] is missing/],
      [{ tags: ['a'.repeat(9 * MIB)] }, /^too_large/],
    ];
    if (kind === 'PostgreSQL') wrong.push([{ timestamp: 'infinity' }, /timestamp must be a time/]);
    else {
      wrong.push(
        [{ data: { card: 'confidential' } }, /data must be JSON text, not a document/],
        [{ timestamp: '2026-03-01T09:30:00' }, /timestamp must be a time with its zone/],
        [{ timestamp: 1772357400 }, /timestamp must be a date or ISO 8601 text, not a number/],
        [{ deliver_at: new Date() }, /no field "deliver_at"/],
        [{ channels: 'eu' }, /channels must be an array/],
        [{ orgId: null }, /orgId is missing/],
        [{ orgId: { id: 1 } }, /orgId must be text, not a document/],
        [{ orgId: ['a', 'b'] }, /orgId must be text, not an array/],
        [{ idempotencyKey: 7 }, /idempotencyKey must be text, not a number/],
      );
    }
    await source.insert([...wrong.map(([fields]) => ({ ...row, ...fields })), row]);
    const relay = await startRelay(source);
    await eventually(async () => (await relay.metric('rows_total{result="set_aside"}')) >= wrong.length);
    await emptied(source, wrong.length);
    expect(await numbersOf(org)).toEqual([0, 1]);
    const listed = await setAsideRows(source);
    expect(listed.map(({ reason }) => reason)).toEqual(
      wrong.map(([, reason]) => expect.stringMatching(reason)),
    );
    await eventually(async () => (await relay.metric('lag_seconds')) === 0);

    const later = await hookline.newOrg(`later-${kind}`);
    expect(await command(source, ['relay', 'requeue', listed[0].id, 'none'])).toEqual({
      code: 1,
      output: expect.stringMatching(/(?=.*Queued 1 row again)(?=.*1 id names no row that is set aside)/s),
    });
    await emptied(source, wrong.length - 1);
    expect(await eventsOf(later)).toMatchObject([{ data: 1, orderingKey: 'kept' }]);
    await relay.stop();
    expect(relay.output()).not.toContain('confidential');
  });

  test.concurrent(`${kind}: holds back an org that fails, in order, and no other`, async () => {
    const [source, held, free] = await Promise.all([newOutbox(kind), hookline.newOrg(), hookline.newOrg()]);
    let trouble: 'event' | 'overloaded' | 'unauthenticated' | undefined = 'event';
    const batchSizes: number[] = [];
    const meddled = await through(async (batch, forward) => {
      if (!trouble || batch.events[0].orgId !== held.orgId) return forward(batch);
      batchSizes.push(batch.events.length);
      if (trouble !== 'event') throw refusal(trouble);
      return {
        results: batch.events.map(() => ({ error: { code: 'overloaded', message: 'Busy', details: [] } })),
      };
    });
    await source.insert([...rowsOf(held, range(520)), ...rowsOf(free, [0])]);
    const relay = await startRelay(source, meddled);
    await eventually(() => batchSizes.length >= 2);
    trouble = 'overloaded';
    await eventually(() => batchSizes.length >= 4);
    trouble = 'unauthenticated';
    const triesBefore = batchSizes.length;
    await source.insert(rowsOf(free, [1]));
    await emptied(source, 520);
    await eventually(() => batchSizes.length > triesBefore);
    expect(await numbersOf(free)).toEqual([0, 1]);
    expect(batchSizes).toEqual([500, ...batchSizes.slice(1).fill(1)]);
    await eventually(async () => (await relay.metric('held_back_orgs')) === 1);
    await eventually(async () => (await relay.metric('lag_seconds')) > 0);

    trouble = undefined;
    await emptied(source);
    expect(await numbersOf(held)).toEqual(range(520));
    await relay.stop();
  });

  test.concurrent(`${kind}: keeps an org to its rate, in order and with few rows sent in vain`, async () => {
    const [source, limited, free] = await Promise.all([
      newOutbox(kind),
      hookline.newOrg(),
      hookline.newOrg(),
    ]);
    const limit = (emitsPerSecond: number | null) =>
      hookline.admin.ok('PATCH', `/v1/orgs/${limited.orgId}`, { settings: { emitsPerSecond } });
    await limit(10);
    // At each refusal the org has used all that it may, however slow the machine is.
    const refusals: { at: number; sent: number; stored: number }[] = [];
    let [sent, stored] = [0, 0];
    const counting = await through(async (batch, forward) => {
      const answer = await forward(batch);
      const own = answer.results.filter((_, place) => batch.events[place].orgId === limited.orgId);
      sent += own.length;
      stored += own.filter(({ error }) => !error).length;
      if (own.some(({ error }) => error)) refusals.push({ at: performance.now(), sent, stored });
      return answer;
    });
    await source.insert([...rowsOf(limited, range(1500)), ...rowsOf(free, [0])]);
    const relay = await startRelay(source, counting);
    const first = await eventually(() => refusals[0]);
    await source.insert(rowsOf(free, [1]));
    await eventually(async () => (await numbersOf(free)).length === 2);
    const last = await eventually(() => refusals.find(({ at }) => at > first.at + 8000));
    const accepted = last.stored - first.stored;
    expect(accepted / ((last.at - first.at) / 1000)).toBeGreaterThan(6);
    expect(last.sent - first.sent).toBeLessThan(5 * accepted);

    await limit(null);
    await emptied(source);
    expect(await numbersOf(limited)).toEqual(range(1500));
    await relay.stop();
  });

  test.concurrent(
    `${kind}: outlasts outages of Hookline and of its database, and a revoked key`,
    async () => {
      const [source, org, key] = await Promise.all([
        newOutbox(kind),
        hookline.newOrg(),
        hookline.newServiceKey(),
      ]);
      const toHookline = closeLater(await startTcpProxy(portOf(hookline.grpcAddress)));
      const toDatabase = closeLater(await startTcpProxy(portOf(source.uri)));
      const uri = source.uri.replace(/:\d+/, `:${toDatabase.port}`).replace('postgres@', 'postgres:hunter2@');
      await toDatabase.close();
      const relay = await startRelay(
        { uri },
        { HOOKLINE_ADDRESS: `127.0.0.1:${toHookline.port}`, HOOKLINE_KEY: key.token },
      );
      const readiness = (status: number) =>
        eventually(async () => (await relay.status('/readyz')) === status);
      expect([await relay.status('/healthz'), await relay.status('/readyz')]).toEqual([200, 503]);
      await toDatabase.restore();

      for (const [n, link] of [toHookline, toDatabase].entries()) {
        await readiness(200);
        await link.close();
        await source.insert(rowsOf(org, [n]));
        await readiness(503);
        expect(await source.count()).toBe(1);
        await link.restore();
        await emptied(source);
      }

      await readiness(200);
      await hookline.admin.ok('DELETE', `/v1/keys/${key.keyId}`);
      await eventually(async () => (await key.get('/v1/events')).status === 401);
      await source.insert(rowsOf(org, [2]));
      await readiness(503);
      const spare = await startRelay(source);
      await emptied(source);
      expect(await numbersOf(org)).toEqual([0, 1, 2]);
      expect(await Promise.all([relay.stop(), spare.stop()])).toEqual([0, 0]);
      expect(relay.output()).not.toContain('hunter2');
    },
  );

  test.concurrent(`${kind}: runs the manual's examples, and its recipe`, async () => {
    const manual = read('docs/outbox.md');
    const [init, run, grant, look, repair, ...rest] = blocksOf(manual, 'shell');
    expect(rest).toEqual([]);
    const [source, { org, inbox }] = await Promise.all([newDatabase(kind), hookline.newEndpoint()]);
    const env = { HOOKLINE_KEY: ADMIN_KEY, ORG: `new-${kind}`, ORG_NAME: 'New Ltd' };
    const shell = (script: string) => runScript(source, script, env);
    expect(await shell(repair)).toEqual({ code: 1, output: expect.stringContaining('relay --init') });
    expect(await shell(init)).toEqual({ code: 0, output: 'hookline_outbox is ready.\n' });
    if (kind === 'PostgreSQL') await source.run('create role shop; create role relay');
    expect((await shell(grant)).output).toMatch(
      kind === 'MongoDB' ? /is for PostgreSQL/ : /write it: relay, shop/,
    );

    const relay = await startRelay(source, {}, run.trim().split(' ').slice(1));
    const example = blocksOf(manual, kind === 'MongoDB' ? 'js' : 'sql')[0];
    for (const orgId of [org.orgId, env.ORG]) await source.run(example.replace('acme', orgId));
    expect((await eventually(() => inbox.requests[0])).text).toContain('{"invoiceId": 1152921506151679042}');
    await eventually(() => relay.metric('set_aside_rows'));
    const { output } = await shell(look.replace('http://127.0.0.1:9464', relay.url));
    expect(output).toContain('hookline_relay_set_aside_rows 1\n');
    expect(await shell(repair)).toEqual({
      code: 0,
      output: expect.stringMatching(/No such org.*Queued 1 row again/s),
    });
    await emptied(source);
    expect(await relay.metric('set_aside_rows')).toBe(0);
    expect(await eventsOf(await hookline.admin.newKey(env.ORG))).toHaveLength(1);
    expect(await relay.stop()).toBe(0);
  });
}

test.concurrent('MongoDB: takes ids of any type, and makes batches of many small orgs', async () => {
  const source = await newOutbox('MongoDB');
  const objectId = new ObjectId();
  const [numbered, long, byObjectId] = await Promise.all(
    ['42', '9007199254740993', `${objectId}`].map((id) => hookline.newOrg(id)),
  );
  const row = (_id: unknown, orgId: unknown, n: number) => ({ ...rowsOf({ orgId } as never, [n])[0], _id });
  await source.insert([
    row(3, 42, 2),
    row(2, '42', 1),
    { ...row(1, 42, 0), __v: 0, createdAt: new Date(), updatedAt: new Date() },
    { ...row('$text', objectId, 0), orderingKey: objectId },
    row({ part: 1 }, Long.fromString('9007199254740993'), 0),
    ...range(80).map((n) => row(100 + n, `unknown-${n}`, n)),
  ]);
  const orgsInBatches: number[] = [];
  const counting = await through((batch, forward) => {
    orgsInBatches.push(new Set(batch.events.map(({ orgId }) => orgId)).size);
    return forward(batch);
  });
  const relay = await startRelay(source, counting);
  await emptied(source, 80);
  expect(await Promise.all([numbered, long, byObjectId].map(numbersOf))).toEqual([[0, 1, 2], [0], [0]]);
  expect(await eventsOf(byObjectId)).toMatchObject([{ orderingKey: `${objectId}` }]);
  await eventually(async () => (await relay.metric('rows_total{result="set_aside"}')) >= 80);
  expect(Math.max(...orgsInBatches)).toBeGreaterThan(1);
  await relay.stop();
});

test.concurrent(
  "MongoDB: reads neither a backlog to find other orgs, nor all of an org's rows for its first",
  async () => {
    const source = await newOutbox('MongoDB');
    await source.insert([...rowsOf({ orgId: '1' }, range(400)), ...rowsOf({ orgId: '2' }, [0])]);
    const outbox = closeLater(await openOutbox(source.uri));
    const db = closeLater(new MongoClient(source.uri)).db();
    await db.setProfilingLevel('all');
    expect((await outbox.waitingOrgs()).sort()).toEqual(['1', '2']);
    const rows = await outbox.read(range(50).map(String), { rows: 2, bytes: MIB });
    expect(rows.map(({ fields }) => fields.data)).toEqual(['0', '1']);
    const steps = await db
      .collection('system.profile')
      .find({ ns: /hookline_outbox$/ })
      .toArray();
    expect(
      Math.max(...steps.map(({ keysExamined = 0, docsExamined = 0 }) => keysExamined + docsExamined)),
    ).toBeLessThan(100);
    expect(steps.length).toBeGreaterThanOrEqual(2);
  },
);

test.concurrent('PostgreSQL: goes on with a table that 0.2.0 made, before and after --init', async () => {
  const [source, org] = await Promise.all([newDatabase('PostgreSQL'), hookline.newOrg()]);
  await makeReleasedOutbox(source);
  // 0.2.0 ignored the schema.
  const withSchema = { uri: `${source.uri}?schema=app` };
  const first = await startRelay(withSchema);
  await source.insert(rowsOf(org, [0]));
  await emptied(source);
  await first.stop();
  expect(await command(withSchema, ['relay', '--init'])).toEqual({
    code: 1,
    output: expect.stringContaining('An earlier release made public.hookline_outbox'),
  });

  const relay = await startRelay(source);
  await eventually(() => relay.metric('active'));
  expect((await command(source, ['relay', '--init'])).code).toBe(0);
  // As Django writes the fields that it was not given.
  const blanks = { createdAt: null, idempotencyKey: '', setAsideAt: null, orderingKey: '' };
  await source.insert([
    { ...rowsOf({ orgId: 'unknown' }, [0])[0], ...blanks, idempotencyKey: 'own' },
    { ...rowsOf(org, [1])[0], ...blanks },
    { ...rowsOf(org, [2])[0], orderingKey: 'new' },
  ]);
  await emptied(source, 1);
  expect((await eventsOf(org)).map(({ orderingKey }) => orderingKey)).toEqual([undefined, undefined, 'new']);
  expect(await source.run('select created_at, idempotency_key from hookline_outbox')).toMatchObject({
    rows: [{ created_at: expect.anything(), idempotency_key: 'own' }],
  });
  await relay.stop();
});

test.concurrent('PostgreSQL: is not ready while row-level security hides rows, and says why', async () => {
  const [source, org] = await Promise.all([newOutbox('PostgreSQL'), hookline.newOrg()]);
  await source.insert(rowsOf(org, [0]));
  await source.run(`
    create role guarded login;
    grant all on hookline_outbox, hookline_outbox_lease to guarded;
    alter table hookline_outbox enable row level security`);
  const relay = await startRelay({ uri: uriAs('guarded', source) });
  await eventually(() => /Row-level security|now the active one/.test(relay.output()));
  expect([await relay.status('/readyz'), await relay.metric('active')]).toEqual([503, 0]);

  await source.run(/create policy .*?\(true\)/.exec(relay.output())![0]);
  await emptied(source);
  await eventually(async () => (await relay.status('/readyz')) === 200);
  await relay.stop();
});

test.concurrent('a misspelt setting stops the relay', async () => {
  const { code, output } = await command({ uri: '' }, ['relay'], { HOOKLINE_RELAY_FORM: 'postgres://' });
  expect([code, output]).toEqual([1, expect.stringMatching(/HOOKLINE_RELAY_FORM.*HOOKLINE_RELAY_FROM/)]);
});

test.concurrent("refuses an org's own key, and leaves the rows alone", async () => {
  const [source, org] = await Promise.all([newOutbox('PostgreSQL'), hookline.newOrg()]);
  await source.insert(rowsOf({ orgId: 'another' }, [0]));
  const { code, output } = await command(source, ['relay'], { HOOKLINE_KEY: org.token });
  expect([code, output]).toEqual([1, expect.stringContaining('needs a service key or the admin key')]);
  expect([await source.count(), await setAsideRows(source)]).toEqual([1, []]);
});

test.concurrent.each([
  ['mysql://me:hunter2@127.0.0.1/shop', 'must begin with postgres://'],
  ['postgres://me:hunter2/@127.0.0.1/shop', 'is not a PostgreSQL URI'],
  ['mongodb://me:hunter2:@@127.0.0.1/shop', 'is not a MongoDB URI'],
  ['mongodb://me:hunter2@127.0.0.1', 'must name its database'],
])('refuses %s without repeating it', async (uri, message) => {
  const error = await openOutbox(uri).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(`${error.stack} ${error.cause}`).not.toContain('hunter2');
});
