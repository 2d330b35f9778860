import type { Throughput } from './load/measure.js';
import type { Latency } from './load/timing.js';
import type { describeHardware, describeVersions } from './machine.js';
import type { Sizes } from './rig/bench.js';
import type { Name, Results } from './scenarios/index.js';
import { judgeTargets } from './targets.js';

export interface Run {
  emulated: boolean;
  hardware: ReturnType<typeof describeHardware>;
  versions: ReturnType<typeof describeVersions>;
  sizes: Sizes;
  scale: number;
  names: Name[];
  results: Results;
  failures: Partial<Record<Name, string>>;
}

export function asJson({ results, names, ...run }: Run): string {
  const rateOf = (result?: { rate: number }) => result?.rate ?? null;
  const report = {
    hookline: rateOf(results.hookline),
    hooklineSingle: rateOf(results.hooklineSingle),
    jobPerAttempt: rateOf(results.jobPerAttempt),
    bullmq: rateOf(results.bullmq),
    storageFloor: rateOf(results.storageFloor),
    raw: rateOf(results.raw),
    roundTripsPerDelivery: results.hookline?.roundTripsPerDelivery ?? null,
    ...run,
    targets: judgeTargets(results, run.emulated),
    details: Object.fromEntries(names.map((name) => [name, results[name] ?? null])),
  };
  const rounded = (value: number) => (value < 1000 ? Number(value.toPrecision(4)) : Math.round(value));
  return JSON.stringify(report, (_key, value) => (typeof value === 'number' ? rounded(value) : value), 2);
}

const figure = (value: number | null | undefined) =>
  value?.toLocaleString('en', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 }) ??
  '';

/** The first column is text and the others are figures. A table with no rows is left out. */
function table(heading: string[], rows: string[][], note = ''): string[] {
  if (rows.length === 0) return [];
  const lines = [heading, ...rows];
  const width = (column: number) => Math.max(...lines.map((cells) => cells[column]?.length ?? 0));
  const pad = (cell: string, column: number) =>
    column === 0 ? cell.padEnd(width(0)) : cell.padStart(width(column));
  return [[...lines.map((cells) => cells.map(pad).join('  ').trimEnd()), note].join('\n').trimEnd()];
}

function rateRows(name: Name, { results, failures }: Run): string[][] {
  const result = results[name];
  if (!result) return [[name, failures[name] ? 'failed' : 'not run']];
  if (!('rate' in result)) return [];
  const row = (label: string, each: Partial<Throughput>) => {
    const { rate, roundRates = [], arrival, roundTripsPerDelivery, peakResidentMb, duplicates } = each;
    const range = roundRates.length > 1 ? [Math.min(...roundRates), Math.max(...roundRates)] : [];
    const rest = [arrival?.p50, arrival?.p99, roundTripsPerDelivery, peakResidentMb, duplicates];
    return [label, figure(rate), range.map(figure).join(' to '), ...rest.map(figure)];
  };
  if (!('before' in result)) return [row(name, result)];
  return [result.before, result].map((each) => row(`${name}: ${figure(each.rows)}`, each));
}

function latencyRows({ lightLoad, fairness, fairnessStuck }: Results): string[][] {
  const row = (label: string, { p50, p99, samples }: Latency) => [label, ...[p50, p99, samples].map(figure)];
  const compared = (name: Name, result: Results['fairness']) => {
    if (!result) return [];
    const backlog = `backlog ${figure(result.backlogAtStart)} to ${figure(result.backlogAtEnd)}`;
    return [row(`${name}: arrival, quiet`, result.quiet), row(`${name}: arrival, ${backlog}`, result.noisy)];
  };
  return [
    ...(lightLoad
      ? [
          row('lightLoad: acknowledgement', lightLoad.acknowledgement),
          row('lightLoad: arrival', lightLoad.arrival),
        ]
      : []),
    ...compared('fairness', fairness),
    ...compared('fairnessStuck', fairnessStuck),
  ];
}

function preamble({ hardware, versions, emulated, scale }: Run): string {
  const { cores, architecture, processor, memoryGiB, system, loadAtStart } = hardware;
  return [
    `${cores} ${architecture} cores (model ${processor}), ${memoryGiB} GiB, ${system}, load ${figure(loadAtStart)} at the start`,
    Object.entries(versions)
      .map(([name, version]) => `${name} ${version ?? 'absent'}`)
      .join(', '),
    emulated
      ? 'mongod is EMULATED: its rates compare with each other, not with bullmq or raw.'
      : 'mongod is native.',
    ...(scale === 1 ? [] : [`Times and sizes are scaled by ${scale}; the targets are set for a scale of 1.`]),
  ].join('\n');
}

export function asText(run: Run): string {
  const verdicts = judgeTargets(run.results, run.emulated);
  return [
    preamble(run),
    ...table(
      ['At full load', 'deliveries/s', 'range', 'p50 ms', 'p99 ms', 'round trips', 'peak MB', 'duplicates'],
      run.names.flatMap((name) => rateRows(name, run)),
      'Latency is emit to arrival, queueing included. Round trips are per delivery. Memory leaves out the database.',
    ),
    ...table(['From a single emit to', 'p50 ms', 'p99 ms', 'samples'], latencyRows(run.results)),
    ...table(
      ['Target', 'figure', 'goal', ''],
      verdicts.map((each) => [
        each.target,
        figure(each.figure) + each.unit,
        each.goal,
        each.met ? 'met' : 'MISSED',
      ]),
    ),
    ...Object.entries(run.failures).map(([name, message]) => `${name} failed: ${message}`),
  ].join('\n\n');
}
