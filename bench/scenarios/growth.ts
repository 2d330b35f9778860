// What grows with an installation: waiting endpoints, expired rows and large events.
import { setTimeout as sleep } from 'node:timers/promises';
import { idFloor } from '../../src/rules/ids.js';
import { before, DAY, HOUR } from '../../src/rules/time.js';
import { eventAt } from '../load/events.js';
import { BATCHED, generate, newStream } from '../load/generate.js';
import { now, percentile } from '../load/timing.js';
import type { Bench } from '../rig/bench.js';
import { startHookline } from '../rig/hookline.js';
import { seed } from '../rig/rows.js';
import { openSite } from '../rig/site.js';
import { peakResidentMb, startMeter } from '../rig/usage.js';
import { ENDPOINTS } from './throughput.js';

const SWEEP_MS = 10_000;
const SWEEPS = 3;

async function medianMs(call: () => Promise<unknown>): Promise<number> {
  const times = [];
  while (times.length < 5) {
    const startedAt = now();
    await call();
    times.push(now() - startedAt);
  }
  return percentile(times, 0.5);
}

/** Pull endpoints have each held one message for an hour, and nothing happens. First a tenth of them, and then all. */
export async function idleLanes(bench: Bench) {
  const site = await openSite(bench);
  const server = await startHookline(bench, site);
  const all = 5 * bench.sizes.orgs;
  const others: Record<string, number | undefined> = {};
  let count = 0;
  for (const wanted of [Math.ceil(all / 10), all]) {
    const targets = await site.register(wanted - count);
    await site.setOptions(targets, { pull: true });
    await seed(site.store, targets, targets.length, 'waiting', HOUR);
    count = wanted;
    await sleep(1.5 * SWEEP_MS);
    const costOf = await startMeter({ ...server, roundTrips: undefined });
    await sleep(SWEEPS * SWEEP_MS);
    others[`${count} endpoints, database's % of a core`] = (
      await costOf((SWEEPS * SWEEP_MS) / 100)
    ).databaseCpuMs;
    for (const path of ['/v1/overview', '/v1/troubled-webhooks'])
      others[`${count} endpoints, ${path} ms`] = await medianMs(() => server.admin.ok('GET', path));
  }
  return { others };
}

/** Each org has an endpoint that is failing, at a host that all share. First a tenth of them, and then all. */
export async function wideOutage(bench: Bench) {
  const site = await openSite(bench);
  const server = await startHookline(bench, site);
  const all = 5 * bench.sizes.orgs;
  const minute = new Date();
  const health = { failingSince: minute, lastFailure: { minute, error: 'HTTP 500', wasAnswered: true } };
  const others: Record<string, number> = {};
  let count = 0;
  for (const wanted of [Math.ceil(all / 10), all]) {
    await site.setOptions(await site.register(wanted - count, { perOrg: 1 }), { health });
    count = wanted;
    others[`${count} endpoints, /v1/overview ms`] = await medianMs(async () => {
      const { troubledHosts } = await server.admin.ok('GET', '/v1/overview');
      if (troubledHosts.length !== 1) throw new Error('The overview does not name the host');
    });
  }
  return { others };
}

/** A server starts to find events that are past retention, and takes batched emits until they and their deliveries are gone. */
export async function retention(bench: Bench) {
  const rows = bench.sizes.backlog;
  const site = await openSite(bench);
  const targets = await site.register(ENDPOINTS);
  await seed(site.store, targets, rows, 'delivered', 100 * DAY);
  const expired = { _id: { $lt: idFloor('dlv', before(new Date(), DAY)) } } as object;
  const server = await startHookline(bench, site);
  const [startedAt, left] = [now(), await site.deliveries.countDocuments(expired)];

  let [emitted, isOver] = [0, false];
  const load = { ...BATCHED, stream: newStream(), targets, count: 10 * rows };
  const emitting = generate(load, async (events) => {
    if (!isOver) await server.emitBatch(events).then(() => (emitted += events.length));
  });
  while (await site.deliveries.findOne(expired)) await sleep(200);
  const [seconds, stored] = [(now() - startedAt) / 1000, emitted];
  isOver = true;
  await emitting;
  return {
    others: {
      'events removed a second': left / seconds,
      'events stored a second meanwhile': stored / seconds,
    },
  };
}

const LARGE_EVENTS = 400;
const PADDING = 'x'.repeat(1_000_000);

/** Events of 1 MB go to 20 endpoints that each take 5 s to answer. */
export async function largeEvents(bench: Bench) {
  const site = await openSite(bench);
  const targets = await site.register(20, { behaviour: 'slow' });
  const server = await startHookline(bench, site);
  const stream = newStream();
  for (let n = 0; n < LARGE_EVENTS; n++) {
    const { target, dataJson } = eventAt(stream, n, targets);
    await server.emitSingle([{ target, dataJson: `${dataJson.slice(0, -2)}${PADDING}"}` }]);
  }
  await site.receiver.waitFor(stream, LARGE_EVENTS);
  return { peakResidentMb: await peakResidentMb(server.pids) };
}
