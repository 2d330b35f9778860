import { Agenda, InMemoryNotificationChannel, toJobId, type Job } from 'agenda';
import { repeat } from '../concurrency/waiting.js';
import { after, SECOND } from '../rules/time.js';
import type { LockedJob } from '../store/jobs.js';
import { warnOf, type Context } from '../context.js';
import { JobLocks } from './job-locks.js';
import type { JobData, JobName } from './waker.js';

export interface JobDefinition<Data> {
  concurrency: number;
  /** Returns when to run next, or nothing to sleep until woken. */
  run(data: Data): Promise<Date | undefined>;
}

export type JobDefinitions = { [Name in JobName]?: JobDefinition<JobData[Name]> };

const RETRY_MS = SECOND;

/** Runs jobs on Agenda until `stopping` aborts. Returns a function that waits for them and unlocks them. */
export async function startScheduler(
  context: Context,
  workerId: string,
  definitions: JobDefinitions,
  stopping: AbortSignal,
): Promise<() => Promise<void>> {
  const { store, clock, tuning } = context;
  const locks = new Map<string, JobLocks>();
  const running = new Set<Promise<unknown>>();
  const channel = new InMemoryNotificationChannel();
  const agenda = new Agenda({
    name: workerId,
    backend: store.agendaBackend({
      next: async (name, lockDeadline) => locks.get(name)?.next(lockDeadline),
      change: (change) => locks.get(change.job.name)?.change(change),
    }),
    notificationChannel: channel,
    processEvery: tuning.pollMs,
    defaultLockLifetime: tuning.lockMs,
    // JobLocks locks no more than may run, so Agenda needs no limits of its own.
    maxConcurrency: Infinity,
    defaultConcurrency: Infinity,
  });
  agenda.on('error', warnOf(context, 'Could not run jobs'));

  function notify(jobName: string): void {
    if (stopping.aborted) return;
    void channel.publish({
      jobId: toJobId(''),
      jobName,
      nextRunAt: null,
      priority: 0,
      timestamp: clock.now(),
    });
  }

  for (const [name, definition] of Object.entries(definitions) as [string, JobDefinition<unknown>][]) {
    const { concurrency } = definition;
    locks.set(
      name,
      new JobLocks(context, { name, workerId, concurrency, notify: () => notify(name), stopping }),
    );
    agenda.define(name, async (job: Job<LockedJob>) => {
      // Agenda would never again run a job whose handler threw.
      const run = (
        stopping.aborted ? Promise.resolve(clock.now()) : definition.run(job.attrs.data.data)
      ).catch((err: unknown) => {
        context.log.warn({ err, job: name }, 'A job failed and will run again');
        return after(clock.now(), RETRY_MS);
      });
      // A touch fails only once Agenda has given the lock up for lost.
      const renewing = setInterval(() => void job.touch().catch(() => undefined), tuning.lockMs / 3);
      running.add(run);
      const nextRunAt = await run;
      clearInterval(renewing);
      running.delete(run);
      if (nextRunAt) job.schedule(nextRunAt);
    });
  }

  await agenda.start();
  const listening = repeat(
    RETRY_MS,
    (signal) => store.signals.listen(notify, signal),
    warnOf(context, 'Could not listen for wake-ups'),
  );

  return async () => {
    // Not awaited: its read ends within a second, or when the store closes.
    void listening.stop();
    await Promise.all(running);
    await agenda.stop();
    for (const each of locks.values()) await each.idle();
    await store.jobs.releaseAllOf(workerId, clock.now());
  };
}
