// Wrong clocks and lost time. These scenarios mostly wait, so they run side by side.
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { HOUR, MINUTE } from '../../src/rules/time.js';
import { packageRoot } from '../../src/support/package-root.js';
import { takeDatabase } from '../support/database-pool.js';
import { startHookline } from '../support/harness.js';
import { poll } from '../support/poll.js';
import { MAIN } from '../support/process.js';
import { keepOpen } from '../support/receiver.js';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { deferred, until } from '../support/until.js';
import { scenario } from './rig.js';

const command = [
  process.execPath,
  '--import',
  join(packageRoot, 'test/faults/shifted-clock.js'),
  MAIN,
  'serve',
];

async function skewOf({ metricsUrl }) {
  const metrics = await (await fetch(`${metricsUrl}/metrics`)).text();
  return Math.round(Number(/^hookline_clock_skew_seconds (\S+)$/m.exec(metrics)[1]) / 60) + 0;
}

/** Waits for a run of the chore that begins from now on. */
async function runChore(db, chore: string) {
  const jobs = db.collection('jobs');
  const idle = { 'data.chore': chore, lockedAt: { $exists: false } };
  await until(async () => (await jobs.updateOne(idle, { $set: { nextRunAt: new Date(0) } })).matchedCount);
  await until(() => jobs.findOne({ ...idle, nextRunAt: { $gt: new Date(0) } }));
}

test.concurrent(
  'a machine whose clock is six minutes ahead fails no attempt, signs by the right time, and says so',
  () =>
    scenario(
      'clock ahead',
      async (rig) => {
        const right = await rig.start();
        const org = await rig.newOrg();
        const answered = deferred<number>();
        const signedAt = [];
        const held = await rig.register(org, 'held', {
          answer: ({ headers }) => {
            signedAt.push(Number(headers['webhook-timestamp']) * 1000);
            return answered.promise;
          },
        });
        const ahead = await rig.start({
          command,
          env: { SHIFT_MS: String(6 * MINUTE), HOOKLINE_METRICS_PORT: '0' },
        });
        rig.ledger.faults.push('clock ahead');
        await rig.emit(org, 3);
        await rig.emit(org.at(ahead.httpUrl), 3, 'from.ahead');
        await poll(() => rig.deliveries.countDocuments()).toBe(6);

        // So that the upkeep is left to the one with the wrong clock.
        const exited = rig.end(right, 'SIGTERM');
        await poll(() => right.output()).toContain('Stopping');
        await runChore(rig.db, 'lostAttempts');
        answered.resolve(200);
        await exited;
        expect(await skewOf(ahead)).toBe(6);
        expect(held.arrivals).toHaveLength(6);
        expect(Math.max(...signedAt)).toBeLessThanOrEqual(Date.now());
      },
      { allowsDuplicates: false },
    ),
);

test.concurrent('a machine whose clock jumps back goes on with its ordered endpoints and its upkeep', () =>
  scenario(
    'clock jumps back',
    async (rig) => {
      const server = await rig.start({
        command,
        env: { JUMP_MS: String(-60 * MINUTE), HOOKLINE_METRICS_PORT: '0' },
      });
      const org = await rig.newOrg();
      const ordered = await rig.register(org, 'ordered', {
        ordered: true,
        // So long that only the upkeep can bring the retry.
        answer: (_, response) =>
          ordered.arrivals.length > 1 ? 200 : (response.setHeader('retry-after', 17), 503),
      });
      await rig.emit(org, 2);
      await poll(() => ordered.arrivals).toHaveLength(1);
      server.child.kill('SIGUSR2');
      rig.ledger.faults.push('clock jumped');
      await poll(() => skewOf(server)).toBe(-60);
      await rig.emit(org, 2, 'after.the.jump');
    },
    { allowsDuplicates: false },
  ),
);

test.concurrent(
  'when the database’s own clock jumps back, ordered endpoints and the upkeep go on too',
  async () => {
    const hookline = await startHookline({ hasUpkeep: true, tuning: { beatMs: 500 } });
    try {
      const answered = deferred<number>();
      const { org, inbox, webhook } = await hookline.newEndpoint(() => answered.promise, { ordered: true });
      const ids = await org.emitMany(3);
      await inbox.request();
      // Further than the rarest chore's interval, so that a chore left on the old time can be told from a rescheduled one.
      hookline.clock.advance(-4 * HOUR);
      ids.push((await org.emit()).id);
      answered.resolve(200);
      await org.drained(webhook);
      expect(inbox.ids).toEqual(ids);

      const farOff = { name: 'upkeep', nextRunAt: { $gt: new Date(Date.now() - 2 * HOUR) } };
      await poll(() => hookline.db.collection('jobs').findOne(farOff)).toBeNull();
    } finally {
      await hookline.stop();
    }
  },
);

test.concurrent(
  'six minutes without the database fail none of the results that two workers hold',
  async () => {
    const uri = new URL(await takeDatabase());
    const proxies = [await startTcpProxy(Number(uri.port)), await startTcpProxy(Number(uri.port))];
    const [firstUri, secondUri] = proxies.map(({ port }) => Object.assign(new URL(uri), { port }).href);
    const first = await startHookline({ uri: firstUri, hasUpkeep: true });
    const second = await first.startPeer({ uri: secondUri });
    try {
      const answered = deferred<number>();
      const { org, inbox, webhook } = await first.newEndpoint(
        (_, response) => (keepOpen(response), answered.promise),
      );
      await Promise.all([org.emitMany(10), org.at(second.httpUrl).emitMany(10)]);
      await poll(() => first.db.collection('deliveries').countDocuments()).toBe(20);

      await Promise.all(proxies.map((proxy) => proxy.close()));
      const cutAt = performance.now();
      answered.resolve(200);
      // Long enough for a gap in the heartbeats. The rest of the six minutes is skipped.
      await until(() => performance.now() > cutAt + 13_000);
      first.clock.advance(6 * MINUTE);
      await proxies[0].restore();
      await runChore(first.db, 'lostAttempts');
      await proxies[1].restore();

      // A call can still share a read that began during the outage.
      await poll(async () => (await org.get(`/v1/webhooks/${webhook.id}/deliveries`)).status).toBe(200);
      await org.drained(webhook);
      const deliveries = await org.deliveries(webhook);
      expect(deliveries.map(({ status, attemptCount }) => `${status} ${attemptCount}`)).toEqual(
        Array(20).fill('delivered 1'),
      );
      expect(inbox.requests).toHaveLength(20);
    } finally {
      for (const proxy of proxies) await proxy.restore();
      await second.stop();
      await first.stop();
      for (const proxy of proxies) await proxy.close();
    }
  },
);
