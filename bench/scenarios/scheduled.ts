import { latencyBetween } from '../load/timing.js';
import type { Bench } from '../rig/bench.js';
import { startHealthyOrg } from '../rig/healthy-org.js';
import { seed } from '../rig/rows.js';
import { peakResidentMb } from '../rig/usage.js';

/** A healthy org's emit-to-arrival and the server's memory, before and after another org has many events scheduled. */
export async function scheduled(bench: Bench) {
  const { samples, waiting } = bench.sizes;
  const { site, server, everyMs, sample, checkRecorded } = await startHealthyOrg(bench);
  const quiet = await sample(samples);
  const peakBeforeMb = await peakResidentMb(server.pids);
  bench.say(`storing ${waiting} scheduled events`);
  const stream = await seed(site.store, await site.register(100), waiting, 'scheduled');
  await site.wakeUpkeep();
  const noisy = await sample(samples);
  await checkRecorded();
  if ((await site.receiver.countArrived(stream)) > 0) throw new Error('A scheduled event was sent too soon');
  return {
    waiting,
    everyMs,
    quiet: latencyBetween(quiet.emittedAt, quiet.arrivedAt),
    noisy: latencyBetween(noisy.emittedAt, noisy.arrivedAt),
    peakBeforeMb,
    peakResidentMb: await peakResidentMb(server.pids),
  };
}
