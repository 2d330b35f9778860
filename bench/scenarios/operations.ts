import { setTimeout as sleep } from 'node:timers/promises';
import { after, before, HOUR, MINUTE } from '../../src/rules/time.js';
import { INSTALLATION } from '../../src/store/meta.js';
import { STILL_PLAIN, type Progress } from '../../src/store/migrations/history-progress.js';
import { latencyBetween, now } from '../load/timing.js';
import type { Bench } from '../rig/bench.js';
import { startHealthyOrg } from '../rig/healthy-org.js';
import { seed, seedUnencrypted } from '../rig/rows.js';
import { connectDatabase } from '../rig/site.js';
import { peakResidentMb } from '../rig/usage.js';

type Healthy = Awaited<ReturnType<typeof startHealthyOrg>>;

const POLL_MS = 1000;
const FAILED_PER_ORG = 5;

async function operate(
  { server: { admin } }: Healthy,
  action: string,
  filter: object,
  rows: number,
): Promise<void> {
  let operation = await admin.ok('POST', '/v1/operations', { action, filter });
  while (operation.status === 'running') {
    await sleep(POLL_MS);
    operation = await admin.ok('GET', `/v1/operations/${operation.id}`);
  }
  if (operation.done !== rows) throw new Error(`The operation did ${operation.done} of ${rows} rows`);
}

/** The healthy org's emit-to-arrival, first alone and then for as long as the work goes on. */
export async function beside(bench: Bench, healthy: Healthy, rows: number, work: () => Promise<unknown>) {
  const { server, everyMs, sample, sampleWhile, checkRecorded } = healthy;
  const quiet = await sample(bench.sizes.samples);
  const peakBeforeMb = await peakResidentMb(server.pids);
  const startedAt = now();
  let endedAt: number | undefined;
  const [noisy] = await Promise.all([sampleWhile(() => !endedAt), work().finally(() => (endedAt = now()))]);
  await checkRecorded();
  return {
    rate: (1000 * rows) / (endedAt! - startedAt),
    rows,
    everyMs,
    quiet: latencyBetween(quiet.emittedAt, quiet.arrivedAt),
    noisy: latencyBetween(noisy.emittedAt, noisy.arrivedAt),
    peakBeforeMb,
    peakResidentMb: await peakResidentMb(server.pids),
  };
}

/** Another org's events, each with a delivery that waits for its retry, are cancelled. */
export async function bulkCancel(bench: Bench) {
  const { waiting } = bench.sizes;
  const healthy = await startHealthyOrg(bench);
  const targets = await healthy.site.register(20);
  bench.say(`storing ${waiting} events`);
  await seed(healthy.site.store, targets, waiting, 'retrying');
  return beside(bench, healthy, waiting, () =>
    operate(healthy, 'cancel', { orgId: targets[0]!.orgId }, waiting),
  );
}

/** The failed deliveries of many orgs are sent again. It lasts until the last has arrived. */
export async function bulkResend(bench: Bench) {
  const { orgs } = bench.sizes;
  const healthy = await startHealthyOrg(bench);
  const { site } = healthy;
  const [since, rows] = [new Date(), FAILED_PER_ORG * orgs];
  const stream = await seed(site.store, await site.register(orgs, { perOrg: 1 }), rows, 'failed');
  return beside(bench, healthy, rows, async () => {
    await operate(healthy, 'resend', { since }, rows);
    await site.receiver.waitFor(stream, rows);
  });
}

/** What an earlier version stored for another org is encrypted and masked, as after an upgrade. */
export async function encryptingHistory(bench: Bench) {
  const rows = bench.sizes.waiting;
  const healthy = await startHealthyOrg(bench);
  const { site } = healthy;
  const [db, storedAt] = [connectDatabase(bench), before(new Date(), HOUR)];
  bench.say(`storing ${rows} events`);
  await seedUnencrypted(db, await site.register(20), rows, storedAt);
  const until = after(storedAt, MINUTE);
  const result = await beside(bench, healthy, rows, async () => {
    await db
      .collection<Progress>(INSTALLATION)
      .insertOne({ _id: 'history', until, place: 'endpoints', done: 0, total: 2 * rows });
    await site.wakeUpkeep();
    while (await site.store.historyProgress.read()) await sleep(POLL_MS);
  });
  if (await db.collection('events').findOne(STILL_PLAIN)) throw new Error('An event was left unencrypted');
  return result;
}
