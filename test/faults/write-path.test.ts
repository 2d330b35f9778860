// Faults between the insert of an event and the rows of its deliveries. They mostly wait, so they run side by side.
import { expect, test } from '@jest/globals';
import { ATTEMPT_INTERRUPTED } from '../../src/rules/delivery/delivery-state.js';
import { within } from '../../src/support/concurrency/waiting.js';
import { startHoldingProxy } from '../support/holding-proxy.js';
import { MAIN } from '../support/process.js';
import type { Tenant } from '../support/rest.js';
import { deferred, until } from '../support/until.js';
import { scenario, type Rig } from './rig.js';

const event = { type: 'invoice.paid', data: {}, idempotencyKey: 'the marked one' };

async function emitOnce({ ledger }: Rig, org: Tenant) {
  const sentAt = performance.now();
  const answer = await org.ok('POST', '/v1/events', event);
  const times = { sentAt, acknowledgedAt: performance.now() };
  ledger.acknowledged.push({ orgId: org.orgId, type: event.type, eventId: answer.event.id, ...times });
  return answer;
}

async function holdingProxy(rig: Rig) {
  const proxy = await startHoldingProxy(rig.uri);
  rig.cleanUps.push(proxy.close);
  return { ...proxy, env: { MONGODB_URI: proxy.uri } };
}

test.concurrent('an emit whose insert is lost is neither acknowledged nor sent', () =>
  scenario('kill before an insert', async (rig) => {
    const proxy = await rig.proxyDatabase();
    const [other, dying] = [await rig.start(), await rig.start({ env: proxy.env })];
    const org = await rig.newOrg();
    await rig.register(org, 'plain');
    const insertLost = proxy.goSilentAt(event.idempotencyKey);
    const firstTry = emitOnce(rig, org.at(dying.httpUrl)).catch(() => undefined);
    await insertLost;
    // Time for an acknowledgement and a request that must not come.
    await within(1000, firstTry);
    await rig.end(dying, 'SIGKILL');
    await emitOnce(rig, org.at(other.httpUrl));
  }),
);

test.concurrent('no retry is sent whose count is lost', () =>
  scenario('kill before a count', async (rig) => {
    const proxy = await rig.proxyDatabase();
    const dying = await rig.start({ env: proxy.env });
    const org = await rig.newOrg();
    const endpoint = await rig.register(org, 'limited', { maxConcurrency: 2 });
    const countLost = proxy.goSilentAt('claim');
    await rig.emit(org, 1);
    await countLost;
    await within(
      1000,
      until(() => endpoint.arrivals.length > 0, { timeoutMs: 2000 }).catch(() => undefined),
    );
    await rig.end(dying, 'SIGKILL');
    await rig.start();
  }),
);

test.concurrent.each(['api,gateway', 'api,worker,gateway'])(
  'the deliveries of an event are made when its %s process dies before writing any row',
  (roles) =>
    scenario(`kill of ${roles} before the rows`, async (rig) => {
      const proxy = await holdingProxy(rig);
      await rig.start();
      const dying = await rig.start({ env: { ...proxy.env, HOOKLINE_ROLES: roles } });
      const org = await rig.newOrg();
      const endpoints = [
        await rig.register(org, 'plain'),
        await rig.register(org, 'limited', { rateLimit: 5 }),
      ];
      const held = proxy.holdNext('insert', 'deliveries', endpoints[1].id);
      void emitOnce(rig, org.at(dying.httpUrl)).catch(() => undefined);
      await held;
      await rig.end(dying, 'SIGKILL');

      // Nobody was told of the event, and nobody repeats its emit until it has arrived.
      for (const endpoint of endpoints) expect(await org.deliveries(endpoint)).toHaveLength(1);
      await until(() => endpoints.every(({ arrivals }) => arrivals.length > 0), { timeoutMs: 60_000 });
      expect((await emitOnce(rig, org)).duplicate).toBe(true);
    }),
);

test.concurrent.each([
  ['api,gateway', 'before it offers', 'lastEventId', [200]],
  ['worker', 'before it claims', 'ofParcel', [200]],
  ['worker', 'after it has claimed', 'route.parcelId', [ATTEMPT_INTERRUPTED, 200]],
])('a parcel is delivered when the %s process dies %s it', (roles, when, lostCommand, endings) =>
  scenario(`kill of ${roles} ${when} a parcel`, async (rig) => {
    const proxy = await rig.proxyDatabase();
    const start = (own: string) =>
      rig.start({ env: { HOOKLINE_ROLES: own, ...(own === roles && proxy.env) } });
    const [worker, api] = [await start('worker'), await start('api,gateway')];
    rig.servers.reverse();
    const org = await rig.newOrg();
    await rig.register(org, 'plain');
    const lost = proxy.goSilentAt(lostCommand);
    await rig.emit(org, 3);
    await lost;
    await rig.end(roles === 'worker' ? worker : api, 'SIGKILL');
    if (roles === 'worker') await rig.start({ env: { HOOKLINE_ROLES: roles } });

    await rig.settled();
    const rows = await rig.deliveries.find().toArray();
    expect(rows.map(({ attempts }) => attempts.map((each) => each.statusCode ?? each.error))).toEqual(
      Array(3).fill(endings),
    );
  }),
);

test.concurrent(
  'an insert that lands after its process was given up for dead is delivered once it is repeated',
  () =>
    scenario('insert after the takeover', async (rig) => {
      const proxy = await holdingProxy(rig);
      const survivor = await rig.start();
      const frozen = await rig.start({ env: proxy.env });
      const org = await rig.newOrg();
      await rig.register(org, 'plain');
      await rig.register(org, 'limited', { maxConcurrency: 1 });
      const held = proxy.holdNext('insert', event.idempotencyKey);
      void emitOnce(rig, org.at(frozen.httpUrl)).catch(() => undefined);
      const release = await held;
      frozen.child.kill('SIGSTOP');
      await until(
        async () =>
          survivor.output().includes('has died') &&
          (await rig.db.collection('processes').countDocuments()) === 1,
        { timeoutMs: 60_000 },
      );

      release();
      await until(() => rig.db.collection('events').findOne({ orgId: org.orgId }));
      await rig.end(frozen, 'SIGKILL');
      expect((await emitOnce(rig, org)).duplicate).toBe(true);
    }),
);

test.concurrent(
  'a worker with 256 file descriptors spends no attempt on its own limit, and its API stays up',
  () =>
    scenario(
      'few descriptors',
      async (rig) => {
        await rig.start({
          command: ['sh', '-c', 'ulimit -n 256 && exec "$@"', 'sh', process.execPath, MAIN, 'serve'],
        });
        const answered = deferred<number>();
        const orgs = [await rig.newOrg(), await rig.newOrg(), await rig.newOrg()];
        for (const org of orgs)
          for (let count = 0; count < 8; count++)
            await rig.register(org, 'slow', { answer: () => answered.promise });
        for (const org of orgs) await rig.emit(org, 16);
        rig.ledger.faults.push('more sends than descriptors');

        // On a busy machine some wait too long for the org's share, and are told to come again.
        const read = () =>
          until(() => orgs[0].get('/v1/webhooks'), { isReady: ({ status }) => status !== 429 });
        const reads = await Promise.all(Array.from({ length: 20 }, read));
        expect(reads.map(({ status }) => status)).toEqual(reads.map(() => 200));
        answered.resolve(200);
        await rig.settled();
        expect(await rig.deliveries.distinct('attemptCount')).toEqual([1]);
      },
      { allowsDuplicates: false },
    ),
);
