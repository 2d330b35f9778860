import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { describeHardware, describeVersions } from './machine.js';
import { asJson, asText, type Run } from './report.js';
import { sizesFor } from './rig/bench.js';
import { buildCommit, commitOf, thisBuild } from './rig/build.js';
import { dropDatabases, startMongod } from './rig/databases.js';
import { Scope } from './rig/scope.js';
import { ALL, QUICK, type Name } from './scenarios/index.js';
import { heatsOf, takeTurns } from './take-turns.js';

function parseNames(text: string): Name[] {
  const names = text.split(',').map((name) => name.trim() as Name);
  if (!names.every((name) => ALL.includes(name)))
    throw new InvalidArgumentError(`Choose from ${ALL.join(', ')}.`);
  return ALL.filter((name) => names.includes(name));
}

function parseScale(text: string): number {
  if (!(Number(text) > 0 && Number(text) < Infinity))
    throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

function parseCommit(ref: string): string {
  try {
    return commitOf(ref);
  } catch {
    throw new InvalidArgumentError('It must name a commit of this repository.');
  }
}

const options = new Command('npm run bench --')
  .description('Measures Hookline beside other ways to deliver webhooks, on a MongoDB of its own.')
  .option('--quick', 'the contenders alone, for one round each')
  .option('--json', 'print one JSON object instead of tables')
  .option('--only <names>', `some of ${ALL.join(', ')}`, parseNames)
  .option('--against <ref>', 'build that commit too, and alternate rounds with it', parseCommit)
  .option('--profile <folder>', 'write a CPU profile of each Hookline process there')
  .option('--scale <factor>', 'multiply every duration and size', parseScale, 1)
  .parse()
  .opts<{ quick?: true; json?: true; only?: Name[]; against?: string; profile?: string; scale: number }>();

const root = new Scope();
let stopping = false;

const progress = (name: string) => (line: string) =>
  console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${name}: ${line}`);

async function exit(code: number): Promise<void> {
  if (stopping) return;
  stopping = true;
  await root.close();
  process.exit(code);
}

async function runScenarios(): Promise<Run> {
  const { quick = false, only, against, profile, scale } = options;
  const hardware = describeHardware();
  const folder = mkdtempSync(join(tmpdir(), 'hookline-bench-'));
  root.defer(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  const other = against === undefined ? undefined : await buildCommit(against);
  progress('mongod')('starting');
  const { uri: mongoUri, pid: mongodPid, emulated, version } = await startMongod(root, folder);

  const sizes = sizesFor(quick, scale);
  const names = only ?? (quick ? QUICK : ALL);
  const versions = describeVersions(version);
  const run: Run = { emulated, hardware, versions, sizes, scale, names, results: {}, failures: {} };
  if (other) run.against = { commit: other.label, results: {} };
  // npm runs a script in the package's folder, and names the caller's in INIT_CWD.
  const profileFolder = profile && resolve(process.env.INIT_CWD ?? '', profile);
  const shared = {
    scope: root,
    sizes,
    folder,
    mongoUri,
    mongodPid,
    mongodIsEmulated: emulated,
    profileFolder,
    progress,
  };
  for (const heat of heatsOf(names, other ? [thisBuild, other] : [thisBuild])) {
    await dropDatabases(mongoUri);
    for (const { name, build, ...outcome } of await takeTurns(heat, shared)) {
      const { results } = build === thisBuild ? run : run.against!;
      if ('error' in outcome) run.failures[`${name} (${build.label})`] = outcome.error.message;
      else Object.assign(results, { [name]: outcome.result });
    }
  }
  return run;
}

function fail(error: unknown): void {
  if (!stopping) console.error(error);
  void exit(1);
}

process.on('uncaughtException', fail);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
  process.on(signal, () => void exit(128 + constants.signals[signal]));

runScenarios().then((run) => {
  const code = Object.keys(run.failures).length > 0 ? 1 : 0;
  process.stdout.write(`${options.json ? asJson(run) : `\n${asText(run)}`}\n`, () => void exit(code));
}, fail);
