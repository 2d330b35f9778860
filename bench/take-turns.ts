import { withDatabase } from '../test/support/mongo.js';
import type { Bench, Rounds } from './rig/bench.js';
import type { Build } from './rig/build.js';
import { Scope } from './rig/scope.js';
import { RIVALS, scenarios, type Name } from './scenarios/index.js';

export interface Entry {
  name: Name;
  build: Build;
}

export type Outcome = Entry & ({ result: unknown } | { error: Error });

type Shared = Omit<Bench, 'name' | 'build' | 'say'> & { progress(label: string): Bench['say'] };

/** The entries that are compared: each scenario on every build, and with `hookline` its rivals too. */
export function heatsOf(names: Name[], builds: [Build, ...Build[]]): Entry[][] {
  const entriesOf = (name: Name) =>
    (RIVALS.includes(name) ? [builds[0]] : builds).map((build) => ({ name, build }));
  const isHeadline = (name: Name) => name === 'hookline' || RIVALS.includes(name);
  const heats = [
    names.filter(isHeadline).flatMap(entriesOf),
    ...names.filter((name) => !isHeadline(name)).map(entriesOf),
  ];
  return heats.filter((heat) => heat.length > 0);
}

async function* roundsOf(name: Name, bench: Bench): Rounds<unknown> {
  bench.say('starting');
  const run: Rounds<unknown> | Promise<unknown> = scenarios[name](bench);
  return run instanceof Promise ? await run : yield* run;
}

/** Gives each entry a round in turn, so that a machine whose speed drifts treats them alike. */
export async function takeTurns(heat: Entry[], { progress, ...shared }: Shared): Promise<Outcome[]> {
  const waiting = heat.map((entry, index) => {
    const scope = new Scope();
    shared.scope.defer(() => scope.close());
    const say = progress(`${entry.name} (${entry.build.label})`);
    const mongoUri = withDatabase(shared.mongoUri, `bench_${index}`);
    return { entry, scope, say, rounds: roundsOf(entry.name, { ...shared, ...entry, scope, mongoUri, say }) };
  });

  const outcomes: Outcome[] = [];
  for (let turn; (turn = waiting.shift());) {
    try {
      const { done, value } = await turn.rounds.next();
      if (!done) {
        waiting.push(turn);
        continue;
      }
      outcomes.push({ ...turn.entry, result: value });
    } catch (error) {
      if (shared.scope.isClosing) throw error;
      outcomes.push({ ...turn.entry, error: error as Error });
      turn.say(`failed: ${(error as Error).stack}`);
    }
    await turn.scope.close();
  }
  return outcomes;
}
