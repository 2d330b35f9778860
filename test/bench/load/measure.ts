import { setTimeout as sleep } from 'node:timers/promises';
import type { Bench } from '../rig/bench.js';
import { peakResidentMb } from '../rig/program.js';
import type { Receiver } from '../rig/site.js';
import type { Target } from './events.js';
import { newStream, type Load, type Pace, type Timeline } from './generate.js';
import { latencyBetween, now, percentile, type Latency } from './timing.js';

export interface Contender {
  receiver: Receiver;
  targets: Target[];
  pace: Pace;
  pids: number[];
  run(load: Load): Promise<Timeline>;
  /** Whether no result is left to store, asked once everything has arrived. */
  isSettled(): Promise<boolean>;
  /** How many deliveries stand as made, over the contender's whole life. */
  countRecorded(): Promise<number>;
  roundTrips?(): Promise<number>;
}

export interface Throughput {
  /** Deliveries a second in the median round, which the latencies and round trips are also of. */
  rate: number;
  roundRates: number[];
  deliveries: number;
  acknowledgement: Latency;
  arrival: Latency;
  roundTripsPerDelivery?: number;
  peakResidentMb: number | null;
  duplicates: number;
}

// A smaller round would measure the wait for one group instead of a rate.
const SMALLEST_ROUND = 100;
const MAX_GROWTH = 10;
const SETTLE_PATIENCE_MS = 60_000;

/** Resolves with the time at which the last result was seen to be stored. */
export async function whenSettled({ isSettled }: Pick<Contender, 'isSettled'>): Promise<number> {
  const deadline = now() + SETTLE_PATIENCE_MS;
  while (!(await isSettled())) {
    if (now() > deadline) throw new Error('Everything arrived, but not every result was recorded');
    await sleep(20);
  }
  return now();
}

export function requireRecorded(recorded: number, expected: number): void {
  if (recorded !== expected) throw new Error(`${recorded} deliveries are recorded as made, not ${expected}`);
}

/** Timed from the first emit until the last result is recorded. */
async function runRound(contender: Contender, count: number) {
  const { receiver, targets, pace } = contender;
  const stream = newStream();
  const tripsBefore = await contender.roundTrips?.();
  const { emittedAt, acknowledgedAt } = await contender.run({ stream, count, targets, ...pace });
  await receiver.waitFor(stream, count);
  const seconds = ((await whenSettled(contender)) - emittedAt[0]!) / 1000;
  const tripsAfter = await contender.roundTrips?.();
  const figures = {
    rate: count / seconds,
    deliveries: count,
    acknowledgement: latencyBetween(emittedAt, acknowledgedAt),
    arrival: latencyBetween(emittedAt, await receiver.arrivalTimes(stream)),
    roundTripsPerDelivery: tripsAfter && (tripsAfter - tripsBefore!) / count,
  };
  return { seconds, figures };
}

/**
 * Each round is sized by the rate of the one before, so slow and fast contenders run about equally long.
 * Rounds are a warm-up until they have filled the time for that and reached their length.
 */
export async function measure({ sizes, say }: Bench, contender: Contender): Promise<Throughput> {
  const rounds = [];
  let expected = await contender.countRecorded();
  for (let count = SMALLEST_ROUND, elapsed = 0; rounds.length < sizes.rounds;) {
    const { seconds, figures } = await runRound(contender, count);
    const counts =
      rounds.length > 0 || (elapsed >= sizes.warmUpSeconds && seconds >= 0.7 * sizes.roundSeconds);
    if (counts) rounds.push(figures);
    say(
      `${counts ? 'measured' : 'warm-up'}: ${count} in ${seconds.toFixed(1)} s, ${figures.rate.toFixed(0)}/s`,
    );
    expected += count;
    elapsed += seconds;
    const fitting = Math.ceil(figures.rate * sizes.roundSeconds);
    count = Math.max(SMALLEST_ROUND, Math.min(fitting, count * MAX_GROWTH));
  }
  requireRecorded(await contender.countRecorded(), expected);

  const roundRates = rounds.map(({ rate }) => rate);
  return {
    ...rounds[roundRates.indexOf(percentile(roundRates, 0.5))]!,
    roundRates,
    peakResidentMb: await peakResidentMb(contender.pids),
    duplicates: await contender.receiver.duplicates(),
  };
}
