import { until } from '../../test/support/until.js';
import { generate, newStream, trickle } from '../load/generate.js';
import { requireRecorded, whenSettled } from '../load/measure.js';
import { latencyBetween } from '../load/timing.js';
import type { Bench } from './bench.js';
import { startHookline } from './hookline.js';
import { openSite } from './site.js';

/** A warm server with one healthy org, which emits single events at half the pace that one caller could keep up. */
export async function startHealthyOrg(bench: Bench, maxConcurrency?: number) {
  const { samples } = bench.sizes;
  const site = await openSite(bench);
  const targets = await site.register(20);
  await site.setOptions(targets, { maxConcurrency });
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

  async function sampleWhile(goesOn: (sent: number) => boolean) {
    bench.say(`emitting once every ${everyMs.toFixed(0)} ms`);
    const stream = newStream();
    const timeline = await trickle({ stream, targets, everyMs, batchSize: 1, goesOn }, server.emitSingle);
    emitted += timeline.emittedAt.length;
    await site.receiver.waitFor(stream, timeline.emittedAt.length);
    return { ...timeline, arrivedAt: await site.receiver.arrivalTimes(stream) };
  }
  const sample = (count: number) => sampleWhile((sent) => sent < count);

  async function checkRecorded(): Promise<void> {
    const recorded = () => site.countRecorded(targets[0]!.orgId);
    await until(async () => (await recorded()) >= emitted).catch(() => undefined);
    requireRecorded(await recorded(), emitted);
  }
  return { site, server, everyMs, sample, sampleWhile, checkRecorded };
}
