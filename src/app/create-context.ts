import { ThreadPool } from '../concurrency/thread-pool.js';
import { DEFAULT_TUNING, warnOf, type Context, type Tuning } from '../context.js';
import { Waker } from '../jobs/waker.js';
import type { SenderOptions } from '../egress/sender.js';
import { createIdMaker } from '../rules/ids.js';
import { systemClock, type Clock } from '../rules/time.js';
import type { Log } from '../telemetry/log.js';
import { createMetrics } from '../telemetry/metrics.js';
import { noTracing } from '../telemetry/tracing.js';
import { openDatabase } from './database.js';
import type { Settings } from './settings.js';

/** What the service takes from the world around it. */
export interface Surroundings {
  log: Log;
  clock?: Clock;
  random?: () => number;
  tuning?: Partial<Tuning>;
  network?: Partial<SenderOptions>;
}

/** Registers what to do on stopping. The last registered is done first. */
export type OnStop = (step: () => Promise<unknown>) => void;

export async function createContext(
  settings: Settings,
  surroundings: Surroundings,
  onStop: OnStop,
): Promise<Context> {
  const { log, clock = systemClock, random = Math.random } = surroundings;
  const tuning = { ...DEFAULT_TUNING, ...surroundings.tuning };
  const { otlpTracesUrl, policy } = settings;
  const tracing = otlpTracesUrl
    ? (await import('../telemetry/otlp-tracing.js')).otlpTracing(otlpTracesUrl)
    : noTracing;
  onStop(() => tracing.close());

  const store = await openDatabase(settings);
  onStop(() => store.close());
  const metrics = createMetrics();
  store.onRoundTrip(() => metrics.roundTrips.inc());
  const waker = new Waker(store, clock, log, tuning.pollMs);
  onStop(() => waker.idle());
  const pool = new ThreadPool(warnOf({ log }, 'An idle thread failed'));
  onStop(() => pool.close());
  return { store, waker, pool, policy, tuning, clock, random, newId: createIdMaker(), log, metrics, tracing };
}
