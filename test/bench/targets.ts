import type { Results } from './scenarios/index.js';

export interface Verdict {
  target: string;
  goal: string;
  figure: number;
  unit: string;
  met: boolean;
}

type Figure = number | null | undefined;

const ratio = (part: Figure, whole: Figure) => (part && whole ? part / whole : undefined);

const comparisons = {
  'at least': (figure: number, bound: number) => figure >= bound,
  'at most': (figure: number, bound: number) => figure <= bound,
  under: (figure: number, bound: number) => figure < bound,
};

function judge(
  target: string,
  figure: Figure,
  test: keyof typeof comparisons,
  bound: number,
  unit = '×',
): Verdict[] {
  if (figure === undefined || figure === null) return [];
  return [{ target, goal: `${test} ${bound}${unit}`, figure, unit, met: comparisons[test](figure, bound) }];
}

/** The targets whose scenarios have all run. */
export function judgeTargets(results: Results, emulated: boolean): Verdict[] {
  const { hookline, storageFloor, jobPerAttempt, bullmq, lightLoad, manyRows, manyEndpoints, memory } =
    results;
  const fairness = (result: Results['fairness'], backlog: string) =>
    (['p50', 'p99'] as const).flatMap((rank) =>
      judge(
        `Healthy org's ${rank} to its quiet one, backlog ${backlog}`,
        ratio(result?.noisy[rank], result?.quiet[rank]),
        'at most',
        2,
      ),
    );
  const arrivalToAcknowledgement = ratio(lightLoad?.arrival.p50, lightLoad?.acknowledgement.p50);
  return [
    judge('Rate to storageFloor', ratio(hookline?.rate, storageFloor?.rate), 'at least', 0.6),
    judge('Round trips per delivery', hookline?.roundTripsPerDelivery, 'at most', 0.2, ''),
    // Redis is always native, so it compares only with a native mongod.
    emulated
      ? judge('Rate to jobPerAttempt', ratio(hookline?.rate, jobPerAttempt?.rate), 'at least', 15)
      : judge('Rate to bullmq', ratio(hookline?.rate, bullmq?.rate), 'at least', 1),
    judge('Median arrival to acknowledgement, lightly loaded', arrivalToAcknowledgement, 'at most', 1.5),
    fairness(results.fairness, 'draining'),
    fairness(results.fairnessStuck, 'stuck'),
    judge('Rate kept with ten times the rows', ratio(manyRows?.rate, manyRows?.before.rate), 'at least', 0.8),
    judge(
      'Rate kept with ten times the endpoints',
      ratio(manyEndpoints?.rate, hookline?.rate),
      'at least',
      0.8,
    ),
    judge(
      `Resident with ${memory?.waiting.toLocaleString('en')} waiting`,
      memory?.peakResidentMb,
      'under',
      300,
      ' MB',
    ),
  ].flat();
}
