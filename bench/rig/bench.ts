import type { Build } from './build.js';
import type { Scope } from './scope.js';

/** How long and how large the runs are. */
export interface Sizes {
  warmUpSeconds: number;
  roundSeconds: number;
  rounds: number;
  /** Emits for each latency figure. */
  samples: number;
  backlog: number;
  /** The backlog under which memory is measured. */
  waiting: number;
  /** The orgs that emit singly, and those whose retries come due together. */
  orgs: number;
}

/** What a scenario works with. Whatever it starts, it leaves to the scope to end. */
export interface Bench {
  name: string;
  build: Build;
  scope: Scope;
  sizes: Sizes;
  folder: string;
  /** An empty database of its own. */
  mongoUri: string;
  mongodPid: number;
  mongodIsEmulated: boolean;
  profileFolder: string | undefined;
  /** Settings for Hookline beyond its defaults. */
  env?: Record<string, string>;
  say(line: string): void;
}

/** A scenario that is under way. It yields between its rounds, so that those it is compared with get their turns. */
export type Rounds<Result> = AsyncGenerator<void, Result>;

export function sizesFor(quick: boolean, scale: number): Sizes {
  return {
    warmUpSeconds: 3 * scale,
    roundSeconds: (quick ? 10 : 8) * scale,
    rounds: quick ? 1 : 3,
    samples: Math.ceil(500 * scale),
    backlog: Math.ceil(20_000 * scale),
    orgs: Math.ceil(2000 * scale),
    waiting: Math.ceil(100_000 * scale),
  };
}
