// Upgrades from the released builds. These scenarios mostly wait, so they run side by side.
import { expect, test } from '@jest/globals';
import { buildCommit, distFile } from '../../bench/rig/build.js';
import { collectionsHolding } from '../support/database.js';
import { ADMIN_KEY, testEnvironment } from '../support/environment.js';
import { freshDatabaseUri } from '../support/mongo.js';
import { poll } from '../support/poll.js';
import { spawnHookline } from '../support/process.js';
import { Admin } from '../support/rest.js';
import { deferred, until } from '../support/until.js';
import { startLoad } from './load.js';
import { scenario, stopwatch, type Rig } from './rig.js';

const serveOf = async (commit: string) => [
  process.execPath,
  distFile(await buildCommit(commit), 'src/cli/main.js'),
  'serve',
];
const [version1, version2] = [await serveOf('fecd30b'), await serveOf('cd87dac')];

/** Starts this build, and kills it in place of the first command to the database that holds the text. */
async function killMigrationAt(rig: Rig, text: string) {
  const proxy = await rig.proxyDatabase();
  const reached = proxy.goSilentAt(text).then(() => 'reached');
  const migrating = spawnHookline({ ...testEnvironment(rig.uri), ...proxy.env });
  rig.cleanUps.push(migrating.kill);
  expect(await Promise.race([reached, migrating.exited.then(migrating.output)])).toBe('reached');
  await migrating.kill();
  rig.ledger.faults.push('migration killed');
  expect(migrating.output()).not.toContain('Hookline is ready');
}

test.concurrent('what 0.1.0 left waiting, open and failed is delivered, though the migration is killed', () =>
  scenario(
    'upgrade',
    async (rig) => {
      const released = await rig.start({ command: version1, env: { HOOKLINE_RETRY_SCHEDULE: '100ms' } });
      let isUpgraded = false;
      const org = await rig.newOrg();
      const failed = await rig.register(org, 'failed', { answer: () => (isUpgraded ? 200 : 500) });
      const delivered = await rig.register(org, 'delivered');
      await rig.emit(org, 3);
      await Promise.all([org.drained(failed), org.drained(delivered)]);
      expect(await org.deliveries(failed, 'status=failed')).toHaveLength(3);

      const busy = await rig.newOrg();
      const hangs = () => (isUpgraded ? 200 : undefined);
      const open = await rig.register(busy, 'open', { answer: hangs });
      const queued = await rig.register(busy, 'queued', { answer: hangs, ordered: true });
      const retried = await rig.register(busy, 'retried', {
        answer: (_, response) => (isUpgraded ? 200 : (response.setHeader('retry-after', 15), 503)),
      });
      const ids = await rig.emit(busy, 3);
      for (const id of ids) await busy.attempted(retried, { id });
      await until(() => open.arrivals.length === 3 && queued.arrivals.length === 1);
      await rig.end(released, 'SIGKILL');
      isUpgraded = true;

      const history = () =>
        Promise.all([
          rig.db.collection('events').find({ orgId: org.orgId }).toArray(),
          rig.deliveries.find({ endpointId: delivered.id }).toArray(),
        ]);
      const before = await history();
      // At its start, and again when the rows have been changed and the indexes are being built.
      for (const text of ['dropIndexes', 'activeByOrg']) await killMigrationAt(rig, text);
      const seconds = stopwatch();
      const { httpUrl } = await rig.start();
      const taken = seconds();
      expect(await history()).toEqual(before);
      const late = spawnHookline(testEnvironment(rig.uri), { command: version1 });
      rig.cleanUps.push(late.kill);
      expect([await late.exited, late.output()]).toEqual([
        1,
        expect.stringContaining('Run a newer Hookline'),
      ]);

      expect(await org.at(httpUrl).ok('POST', `/v1/webhooks/${failed.id}/replay`)).toMatchObject({
        replayed: 3,
      });
      await rig.settled();
      expect(open.arrivals).toHaveLength(6);
      expect(queued.arrivals.map(({ eventId }) => eventId)).toEqual([ids[0], ...ids]);
      return `migrated and serving ${taken} s after its start`;
    },
    { uri: freshDatabaseUri() },
  ),
);

test.concurrent(
  '0.2.0 stops by itself when this build starts beside it, and all that it leaves is delivered',
  () =>
    scenario(
      'upgrade under load',
      async (rig) => {
        const released = await rig.start({
          command: version2,
          env: { HOOKLINE_RETRY_SCHEDULE: '500ms,500ms' },
        });
        let isUpgraded = false;
        const org = await rig.newOrg();
        const failed = await rig.register(org, 'failed', { answer: () => (isUpgraded ? 200 : 500) });
        const paused = await rig.register(org, 'paused');
        await org.ok('POST', `/v1/webhooks/${paused.id}/pause`);
        const { endpoint: pulled, consumer } = await rig.registerPull(org, 'pulled');
        const [eventId] = await rig.emit(org, 1);
        const messages = await consumer.pull({ waitSeconds: 10 });
        pulled.arrivals.push({
          eventId,
          at: performance.now(),
          answeredAt: performance.now(),
          accepted: true,
        });
        await org.drained(failed);

        const later = await rig.newOrg();
        const scheduled = await rig.register(later, 'scheduled');
        const deliverAt = new Date(Date.now() + 15_000);
        const { event } = await later.ok('POST', '/v1/events', { type: 'a', data: {}, deliverAt });
        const load = await startLoad(rig, { callers: 2, beginsOnRelease: true });

        // Last, since the attempt stays open for 30 s at most.
        const [busy, answered] = [await rig.newOrg(), deferred<number>()];
        const open = await rig.register(busy, 'open', { answer: () => answered.promise });
        await rig.emit(busy, 1);
        await until(() => open.arrivals.length);

        // Separate roles, so that there would be parcels.
        const [api] = await Promise.all(
          ['api,gateway', 'worker'].map((roles) => rig.start({ env: { HOOKLINE_ROLES: roles } })),
        );
        rig.ledger.faults.push('upgrade');
        isUpgraded = true;
        await load.flowing(4);
        expect(released.output()).toContain('has upgraded the database, so this one stops');
        // Its open attempt keeps the old worker running, and it would not know what a parcel is.
        expect([released.child.exitCode, await rig.db.collection('parcels').countDocuments()]).toEqual([
          null,
          0,
        ]);
        answered.resolve(200);
        expect(await released.exited).toBe(1);
        rig.servers.shift();
        await until(() => rig.db.collection('parcels').findOne());
        await load.stop();

        expect(await consumer.at(api.httpUrl).ack(messages)).toBe(1);
        await org.at(api.httpUrl).ok('POST', `/v1/webhooks/${paused.id}/resume`);
        await org.at(api.httpUrl).ok('POST', `/v1/webhooks/${failed.id}/replay`);
        await poll(() => scheduled.arrivals).toMatchObject([{ eventId: event.id }]);
        expect(open.arrivals).toHaveLength(1);
        const times = rig.ledger.acknowledged.slice(1).map(({ acknowledgedAt }) => acknowledgedAt);
        const gapMs = Math.max(...times.slice(1).map((time, index) => time - times[index]));
        return `no emit was acknowledged for ${(gapMs / 1000).toFixed(1)} s`;
      },
      { uri: freshDatabaseUri(), allowsDuplicates: false },
    ),
);

test.concurrent('what 0.2.0 stored is encrypted while this build serves, though its worker is killed', () =>
  scenario(
    'encrypting',
    async (rig) => {
      const MARK = 'Xy7TOKEN';
      const released = await rig.start({ command: version2, env: { HOOKLINE_RETRY_SCHEDULE: '1ms' } });
      const [busy, marked] = [await rig.newOrg(), await rig.newOrg()];
      const paused = await rig.register(busy, 'paused', { eventTypes: ['waits'] });
      await busy.ok('POST', `/v1/webhooks/${paused.id}/pause`);
      await rig.emit(busy, 20, 'waits');
      const ids = await busy.emitMany(1200, 'unwanted');

      const transform = `function transform(event) { throw new Error(event.data); } // ${MARK}`;
      const inbox = rig.receiver.inbox();
      const webhook = await marked.register({ url: `${inbox.url}/${MARK}` }, { transform });
      const emit = { type: 'a', data: MARK, idempotencyKey: 'once' };
      const { event } = await marked.ok('POST', '/v1/events', emit);
      const failed = await marked.delivery(webhook, event);
      const { fingerprint } = await rig.db.collection('events').findOne({ _id: event.id });
      const holding = () => collectionsHolding(rig.db, [MARK, fingerprint, '{"n":7}']);
      expect(await holding()).toEqual(expect.arrayContaining(['audit', 'deliveries', 'endpoints', 'events']));
      await rig.end(released, 'SIGTERM');

      const api = await rig.start({ env: { HOOKLINE_ROLES: 'api,gateway' } });
      const admin = new Admin(api.httpUrl, ADMIN_KEY);
      const percent = async () => (await admin.ok('GET', '/v1/overview')).encryptedPercent;
      expect(await percent()).toBe(0);
      await rig.db.collection('installation').updateOne({ _id: 'history' }, { $set: { until: new Date() } });
      const proxy = await rig.proxyDatabase();
      const reached = proxy.goSilentAt(ids[700]);
      const doomed = spawnHookline({ ...testEnvironment(rig.uri), ...proxy.env, HOOKLINE_ROLES: 'worker' });
      rig.cleanUps.push(doomed.kill);
      await reached;
      await doomed.kill();
      rig.ledger.faults.push('SIGKILL');
      const halfway = await percent();
      expect([halfway > 30, halfway < 70]).toEqual([true, true]);

      await rig.start({ env: { HOOKLINE_ROLES: 'worker' } });
      await until(percent, { isReady: (value) => value === 100, timeoutMs: 120_000 });
      expect(await holding()).toEqual([]);
      expect(await rig.db.collection('events').countDocuments({ body: { $exists: true } })).toBe(0);

      const org = marked.at(api.httpUrl);
      expect(await org.webhook(webhook)).toMatchObject({ url: webhook.url, transform });
      expect((await org.ok('GET', `/v1/events/${event.id}`)).data).toBe(MARK);
      expect((await org.post('/v1/events', emit)).body.duplicate).toBe(true);
      expect((await org.post('/v1/events', { ...emit, data: 'other' })).status).toBe(409);
      const errorsOf = ({ attempts }) => attempts.map(({ error }) => error);
      expect(errorsOf(await org.delivery(webhook, event))).toEqual(errorsOf(failed));
      expect((await admin.get(`/v1/audit?resourceId=${webhook.id}`)).text).toContain(`// ${MARK}`);
      await busy.at(api.httpUrl).ok('POST', `/v1/webhooks/${paused.id}/resume`);
    },
    { uri: freshDatabaseUri(), allowsDuplicates: false },
  ),
);

test.concurrent('a process runs beside a newer schema until that shuts it out, and then stops cleanly', () =>
  scenario(
    'too old',
    async (rig) => {
      const server = await rig.start();
      const raise = ($inc) => rig.db.collection('installation').updateOne({ _id: 'schema' }, { $inc });
      await raise({ version: 1 });
      // This one starts on the newer schema, and meanwhile the first reads the version again.
      const peer = await rig.start();
      const org = await rig.newOrg();
      const answered = deferred<number>();
      const held = await rig.register(org, 'held', { answer: () => answered.promise });
      await rig.emit(org, 1);
      await poll(() => held.arrivals).toHaveLength(1);
      const line = /"level":"error".*Run a newer Hookline.*has upgraded the database, so this one stops/;
      expect(server.output()).not.toMatch(line);

      await raise({ oldestAllowed: 1 });
      rig.ledger.faults.push('shut out');
      await until(() => line.test(server.output()));
      answered.resolve(200);
      expect(await Promise.all([server.exited, peer.exited])).toEqual([1, 1]);
      rig.servers.length = 0;
    },
    { allowsDuplicates: false, settlingMs: 1000 },
  ),
);
