import type { Bench } from '../rig/bench.js';
import { startHookline } from '../rig/hookline.js';
import { seed } from '../rig/rows.js';
import { openSite, type Limits } from '../rig/site.js';
import { startMeter } from '../rig/usage.js';

/** One endpoint with a backlog and a fast receiver. A round runs from its first arrival to its last. */
export async function* underLimit(bench: Bench, limits: Limits, perSecond: number) {
  const { roundSeconds, rounds } = bench.sizes;
  const site = await openSite(bench);
  const targets = await site.register(1);
  await site.setOptions(targets, limits);
  const server = await startHookline(bench, site);
  const count = Math.ceil(perSecond * roundSeconds);
  const figures = [];
  while (figures.length < rounds) {
    yield;
    const stream = await seed(site.store, targets, count, 'waiting');
    await site.wakeUpkeep();
    const costOf = await startMeter(server);
    await site.receiver.waitFor(stream, count);
    const arrivals = await site.receiver.arrivalTimes(stream);
    const seconds = (Math.max(...arrivals) - Math.min(...arrivals)) / 1000;
    figures.push({ rate: (count - 1) / seconds, ...(await costOf(count)) });
  }
  const roundRates = figures.map(({ rate }) => rate);
  return { ...figures.toSorted((a, b) => a.rate - b.rate)[Math.floor(rounds / 2)]!, roundRates };
}
