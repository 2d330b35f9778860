import { setTimeout as sleep } from 'node:timers/promises';
import { requireRecorded, whenSettled } from '../load/measure.js';
import { now } from '../load/timing.js';
import type { Bench } from '../rig/bench.js';
import { startHookline } from '../rig/hookline.js';
import { seed } from '../rig/rows.js';
import { openSite } from '../rig/site.js';
import { peakResidentMb, startMeter } from '../rig/usage.js';
import { ENDPOINTS } from './throughput.js';

/** A server that starts, as after an outage, to find so many deliveries due. */
async function startBehind(bench: Bench, count: number) {
  const site = await openSite(bench);
  const targets = await site.register(ENDPOINTS);
  bench.say(`storing ${count} waiting deliveries`);
  const stream = await seed(site.store, targets, count, 'waiting');
  const server = await startHookline(bench, site);
  return { ...site, ...server, stream, readyAt: now() };
}

/** Timed from when the server is ready, or its first delivery if that is sooner, until the last result is recorded. */
export async function drain(bench: Bench) {
  const deliveries = bench.sizes.backlog;
  const server = await startBehind(bench, deliveries);
  const costOf = await startMeter(server);
  await server.receiver.waitFor(server.stream, deliveries);
  const endedAt = await whenSettled(server);
  const cost = await costOf(deliveries);
  requireRecorded(await server.countRecorded(), deliveries);
  const arrivals = await server.receiver.arrivalTimes(server.stream);
  const startedAt = arrivals.reduce((first, time) => Math.min(first, time), server.readyAt);
  return {
    rate: (1000 * deliveries) / (endedAt - startedAt),
    deliveries,
    ...cost,
    peakResidentMb: await peakResidentMb(server.pids),
    duplicates: await server.receiver.duplicates(),
  };
}

/** The peak while the server works at a large backlog as fast as it can, for as long as a contender is measured. */
export async function memory(bench: Bench) {
  const { waiting, roundSeconds, rounds } = bench.sizes;
  const { receiver, stream, pids } = await startBehind(bench, waiting);
  await receiver.waitFor(stream, 1);
  await sleep(1000 * roundSeconds * rounds);
  return {
    waiting,
    arrived: await receiver.countArrived(stream),
    peakResidentMb: await peakResidentMb(pids),
  };
}
