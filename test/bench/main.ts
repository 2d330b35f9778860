import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { describeHardware, describeVersions } from './machine.js';
import { asJson, asText, type Run } from './report.js';
import { sizesFor } from './rig/bench.js';
import { startMongod } from './rig/databases.js';
import { Scope } from './rig/scope.js';
import { ALL, QUICK, scenarios, type Name } from './scenarios/index.js';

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

const options = new Command('npm run bench --')
  .description('Measures Hookline beside other ways to deliver webhooks, on a MongoDB of its own.')
  .option('--quick', 'the contenders alone, for one round each')
  .option('--json', 'print one JSON object instead of tables')
  .option('--only <names>', `some of ${ALL.join(', ')}`, parseNames)
  .option('--profile <folder>', 'write a CPU profile of each Hookline process there')
  .option('--scale <factor>', 'multiply every duration and size', parseScale, 1)
  .parse()
  .opts<{ quick?: true; json?: true; only?: Name[]; profile?: string; scale: number }>();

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
  const { quick = false, only, profile, scale } = options;
  const hardware = describeHardware();
  const folder = mkdtempSync(join(tmpdir(), 'hookline-bench-'));
  root.defer(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  progress('mongod')('starting');
  const { uri: mongoUri, emulated, version } = await startMongod(root, folder);

  const sizes = sizesFor(quick, scale);
  const names = only ?? (quick ? QUICK : ALL);
  const versions = describeVersions(version);
  const run: Run = { emulated, hardware, versions, sizes, scale, names, results: {}, failures: {} };
  // npm runs a script in the package's folder, and names the caller's in INIT_CWD.
  const profileFolder = profile && resolve(process.env.INIT_CWD ?? '', profile);
  for (const name of names) {
    const say = progress(name);
    say('starting');
    try {
      const result = await root.within<unknown>((scope) =>
        scenarios[name]({ name, scope, sizes, folder, mongoUri, profileFolder, say }),
      );
      Object.assign(run.results, { [name]: result });
    } catch (error) {
      if (stopping) throw error;
      run.failures[name] = (error as Error).message;
      say(`failed: ${(error as Error).stack}`);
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

// A missed target is a finding. Only a scenario that could not be measured is a failure.
runScenarios().then((run) => {
  const code = Object.keys(run.failures).length > 0 ? 1 : 0;
  process.stdout.write(`${options.json ? asJson(run) : `\n${asText(run)}`}\n`, () => void exit(code));
}, fail);
