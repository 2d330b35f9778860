import { DEFAULT_TUNING, warnOf, type Context, type Tuning } from '../context.js';
import type { SenderOptions } from '../egress/http/sender.js';
import { Waker } from '../engine/jobs/waker.js';
import { createIdMaker } from '../rules/ids.js';
import { SECOND, type Clock } from '../rules/time.js';
import { ThreadPool } from '../sandbox/thread-pool.js';
import { repeat } from '../support/concurrency/waiting.js';
import type { Log } from '../support/telemetry/log.js';
import { createMetrics } from '../support/telemetry/metrics.js';
import { noTracing } from '../support/telemetry/tracing.js';
import { openDatabase } from './database.js';
import type { Settings } from './settings/settings.js';

/** What a test can pass in. By default the clock is the database's. */
export interface ServiceOptions {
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
  options: ServiceOptions,
  onStop: OnStop,
): Promise<Context> {
  const { log, random = Math.random } = options;
  const tuning = { ...DEFAULT_TUNING, ...options.tuning };
  const { otlpTracesUrl, policy } = settings;
  const tracing = otlpTracesUrl
    ? (await import('../support/telemetry/otlp-tracing.js')).otlpTracing(otlpTracesUrl, log)
    : noTracing;
  onStop(() => tracing.close());

  const store = await openDatabase(settings);
  onStop(() => store.close());
  const metrics = createMetrics();
  store.onRoundTrip(() => metrics.roundTrips.inc());
  store.orgKeys.onUnreadable = (unreadable) => {
    metrics.localFaults.inc();
    log.error(unreadable, 'Something stored cannot be decrypted');
  };
  async function correctClock(): Promise<void> {
    await store.clock.correct();
    metrics.clockSkew.set((Date.now() - store.clock.now().getTime()) / SECOND);
  }
  await correctClock();
  const correcting = repeat(tuning.beatMs, correctClock, (err) =>
    log.debug({ err }, 'Could not read the time'),
  );
  onStop(() => Promise.resolve(void correcting.stop()));

  const { clock = store.clock } = options;
  const newId = createIdMaker();
  const processId = newId('prc', clock.now());
  const waker = new Waker({ store, clock, log, processId, pollMs: tuning.pollMs });
  onStop(() => waker.idle());
  const pool = new ThreadPool(warnOf({ log }, 'An idle thread failed'));
  onStop(() => pool.close());
  return { processId, store, waker, pool, policy, tuning, clock, random, newId, log, metrics, tracing };
}
