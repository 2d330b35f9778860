import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '../../../src/store/store.js';
import type { Target } from '../load/events.js';
import { generate, newStream, trickle, type Emit } from '../load/generate.js';
import { requireRecorded, whenSettled } from '../load/measure.js';
import { latencyBetween } from '../load/timing.js';
import { until } from '../../support/until.js';
import type { Bench } from '../rig/bench.js';
import { startHookline } from '../rig/hookline.js';
import { seed } from '../rig/rows.js';
import { openSite } from '../rig/site.js';
import { wakeEndpoints } from './backlog.js';

const HANGING_ENDPOINTS = 100;
const HANGING_EVERY_MS = 2000;

/** A warm server with one healthy org, which emits single events at half the pace that one caller could keep up. */
async function startHealthyOrg(bench: Bench) {
  const { samples } = bench.sizes;
  const site = await openSite(bench);
  const targets = await site.register(20);
  const server = await startHookline(bench, site);
  let emitted = 0;

  async function warmUp(count: number, callers: number) {
    emitted += count;
    const stream = newStream();
    const timeline = await generate({ stream, targets, count, callers, batchSize: 1 }, server.emitSingle);
    await site.receiver.waitFor(stream, count);
    await whenSettled(site);
    return latencyBetween(timeline.emittedAt, timeline.acknowledgedAt);
  }
  await warmUp(4 * samples, 64);
  const everyMs = 2 * (await warmUp(Math.ceil(samples / 10), 1)).p50;

  async function sample(count: number) {
    bench.say(`${count} emits, one every ${everyMs.toFixed(0)} ms`);
    emitted += count;
    const stream = newStream();
    const goesOn = (sent: number) => sent < count;
    const timeline = await trickle({ stream, targets, everyMs, batchSize: 1, goesOn }, server.emitSingle);
    await site.receiver.waitFor(stream, count);
    return { ...timeline, arrivedAt: await site.receiver.arrivalTimes(stream) };
  }

  async function checkRecorded(): Promise<void> {
    const recorded = () => site.countRecorded(targets[0]!.orgId);
    await until(async () => (await recorded()) >= emitted).catch(() => undefined);
    requireRecorded(await recorded(), emitted);
  }
  return { site, server, everyMs, sample, checkRecorded };
}

export async function lightLoad(bench: Bench) {
  const { everyMs, sample, checkRecorded } = await startHealthyOrg(bench);
  const { emittedAt, acknowledgedAt, arrivedAt } = await sample(Math.ceil(bench.sizes.samples / 2));
  await checkRecorded();
  return {
    everyMs,
    acknowledgement: latencyBetween(emittedAt, acknowledgedAt),
    arrival: latencyBetween(emittedAt, arrivedAt),
  };
}

function setRateLimit(store: Store, targets: Target[], rateLimit: number | undefined): Promise<void> {
  const changes = targets.map(({ endpointId }) => ({ id: endpointId, change: { rateLimit } }));
  return store.transaction((session) => store.endpoints.update(changes, session));
}

/** Does the work while every one of the targets gets an event at intervals. */
async function withTraffic<T>(
  targets: Target[],
  emit: Emit,
  work: (stream: number) => Promise<T>,
): Promise<T> {
  const stream = newStream();
  let working = true;
  const [result] = await Promise.all([
    work(stream).finally(() => (working = false)),
    trickle(
      { stream, targets, everyMs: HANGING_EVERY_MS, batchSize: targets.length, goesOn: () => working },
      emit,
    ),
  ]);
  return result;
}

/**
 * A healthy org's emit-to-arrival, first alone and then beside hanging endpoints and an org that is far behind.
 * That org's backlog drains at full speed to twenty endpoints, or is stuck at one that takes 5 s to answer.
 */
export const fairness = (backlogIs: 'draining' | 'stuck') => async (bench: Bench) => {
  const { samples, backlog, warmUpSeconds } = bench.sizes;
  const { site, server, everyMs, sample, checkRecorded } = await startHealthyOrg(bench);
  const { store, receiver } = site;
  const quiet = await sample(samples);

  const hanging = await site.register(HANGING_ENDPOINTS, 'hanging');
  const behind = await (backlogIs === 'draining' ? site.register(20) : site.register(1, 'slow'));
  bench.say(`storing ${backlog} waiting deliveries`);
  // Keeps the running server from draining the backlog while it is still being stored.
  await setRateLimit(store, behind, 1);
  const stream = await seed(store, behind, backlog, 'waiting');

  return withTraffic(hanging, server.emitBatch, async (hangingStream) => {
    await receiver.waitFor(hangingStream, HANGING_ENDPOINTS);
    await sleep(1000 * warmUpSeconds);
    await setRateLimit(store, behind, undefined);
    await wakeEndpoints(store, behind);

    const backlogAtStart = backlog - (await receiver.countArrived(stream));
    const noisy = await sample(samples);
    const backlogAtEnd = backlog - (await receiver.countArrived(stream));
    await checkRecorded();

    // Emits after the backlog was gone met no competition, and would flatter the figures.
    const drainedAt =
      backlogAtEnd > 0 ? Infinity : (await receiver.arrivalTimes(stream)).reduce((a, b) => Math.max(a, b));
    const contested = noisy.emittedAt.filter((time) => time < drainedAt);
    return {
      everyMs,
      quiet: latencyBetween(quiet.emittedAt, quiet.arrivedAt),
      noisy: latencyBetween(contested, noisy.arrivedAt),
      backlogAtStart,
      backlogAtEnd,
      hangingRequests: await receiver.countArrived(hangingStream),
    };
  });
};
