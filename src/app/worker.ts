import { setMaxListeners } from 'node:events';
import { repeat, within } from '../concurrency/waiting.js';
import type { SendMail } from '../egress/mailer.js';
import type { Sender } from '../egress/sender.js';
import { after, SECOND } from '../rules/time.js';
import { Acceptor } from '../intake/acceptor.js';
import { warnOf, type Context } from '../context.js';
import { Dispatcher } from '../delivery/dispatcher.js';
import { Heartbeat } from '../delivery/heartbeat.js';
import { Claimer } from '../delivery/lanes/claimer.js';
import { takeTurn } from '../delivery/lanes/take-turn.js';
import { mailNextNotice } from '../notices/mail.js';
import { Openings } from '../delivery/openings.js';
import { Recorder } from '../delivery/recorder.js';
import { recoverSome } from '../upkeep/recover.js';
import { startScheduler, type JobDefinitions } from '../jobs/scheduler.js';
import { createSignedSend } from '../destinations/http.js';
import { Slots } from '../delivery/slots.js';
import { StatsBuffer } from '../delivery/stats-buffer.js';
import { carryOutTestSend } from '../delivery/test-send.js';
import { defineChores } from '../upkeep/chores.js';
import { wakeUp, type Chore } from '../jobs/waker.js';

export interface Worker {
  /** Stores events, and sends their first attempts from this process. */
  acceptor: Acceptor;
  /** Begins no more attempts. */
  windDown(): void;
  /** Winds down, and waits until the open attempts have been recorded. */
  stop(): Promise<void>;
}

// The longest attempt, and time to store its result.
const STOP_PATIENCE_MS = 45 * SECOND;

export async function startWorker(context: Context, sender: Sender, sendMail?: SendMail): Promise<Worker> {
  const { store, clock, tuning } = context;
  const stop = new AbortController();
  const giveUp = new AbortController();
  const stopping = stop.signal;
  setMaxListeners(0, stopping);

  const workerId = context.newId('wrk', clock.now());
  const slots = new Slots(tuning.slots);
  const openings = new Openings(workerId);
  const send = createSignedSend(context, sender);
  const recorder = new Recorder(context, giveUp.signal);
  const stats = new StatsBuffer(store);
  const dispatcher = new Dispatcher(context, { slots, openings, send, recorder, stats, stopping });
  const claimer = new Claimer(context, dispatcher);
  const acceptor = new Acceptor(context, dispatcher);
  const heartbeat = new Heartbeat(context, openings, recorder);
  const chores = defineChores(context, recorder, acceptor);

  /** Repeats a step for a time slice. The job is due again at once if work remains. */
  async function inSlices(step: () => Promise<boolean>, everyMs?: number): Promise<Date | undefined> {
    const sliceEnd = performance.now() + tuning.sliceMs;
    while (await step()) if (performance.now() >= sliceEnd || stopping.aborted) return clock.now();
    return everyMs === undefined ? undefined : after(clock.now(), everyMs);
  }

  const jobs: JobDefinitions = {
    // A job that waits holds a slot, so with as many jobs as slots those that wait crowd out no others.
    deliver: {
      concurrency: tuning.slots,
      run: (lane) => takeTurn(context, { claimer, dispatcher, stopping }, lane),
    },
    recover: { concurrency: 4, run: ({ orgId, id }) => inSlices(() => recoverSome(context, orgId, id)) },
    test: { concurrency: 256, run: ({ id }) => carryOutTestSend(context, send, id) },
    upkeep: { concurrency: 8, run: ({ chore }) => inSlices(chores[chore].step, chores[chore].everyMs) },
    ...(sendMail && { mail: { concurrency: 1, run: () => mailNextNotice(context, sendMail) } }),
  };

  // The one thing that a job cannot restore is the jobs that restore the others.
  const ensureRecurringJobs = () =>
    store.jobs.ensure([
      ...Object.keys(chores).map((chore) => wakeUp('upkeep', { chore: chore as Chore }, clock.now())),
      wakeUp('mail', {}, clock.now()),
    ]);

  await heartbeat.beat();
  await ensureRecurringJobs();
  const finishJobs = await startScheduler(context, workerId, jobs, stopping);
  const warnOfStats = warnOf(context, 'Could not write endpoint stats');
  const loops = [
    repeat(tuning.beatMs, () => heartbeat.beat(), warnOf(context, 'Could not write the heartbeat')),
    repeat(
      tuning.beatMs,
      () => heartbeat.rescue(),
      warnOf(context, 'Could not look for interrupted attempts'),
    ),
    repeat(tuning.beatMs, () => stats.flush(), warnOfStats),
    repeat(2 * tuning.beatMs, ensureRecurringJobs, warnOf(context, 'Could not check the recurring jobs')),
  ];
  const stopLoops = () => Promise.all(loops.map((loop) => loop.stop()));

  async function finish(): Promise<void> {
    await finishJobs().catch(warnOf(context, 'Could not unlock jobs; another worker will'));
    await slots.allReleased();
    await stopLoops();
    if (giveUp.signal.aborted) return;
    // No later flush will come, so this one gets a second try.
    const flushAll = () => stats.flush(Infinity);
    await flushAll().catch(flushAll).catch(warnOfStats);
    await heartbeat.leave();
  }

  return {
    acceptor,
    windDown: () => stop.abort(),
    async stop() {
      stop.abort();
      await within(STOP_PATIENCE_MS, finish().catch(warnOf(context, 'Could not stop cleanly')));
      // Whatever is left stays under this worker's heartbeat, for another to take over.
      giveUp.abort();
      void stopLoops();
    },
  };
}
