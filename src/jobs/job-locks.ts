import { Batcher } from '../concurrency/batcher.js';
import { persist } from '../concurrency/waiting.js';
import { after, notBefore } from '../rules/time.js';
import type { LockChange, LockedJob } from '../store/jobs.js';
import { warnOf, type Context } from '../context.js';

// Few enough that processes which race for the same jobs all get some.
const LOCKS_PER_ROUND_TRIP = 32;

export interface JobLocksOptions {
  name: string;
  workerId: string;
  concurrency: number;
  /** Has Agenda ask for jobs of this name. */
  notify: () => void;
  stopping: AbortSignal;
}

/** Takes, renews and releases the locks of one name's jobs for this worker, many in each round trip. */
export class JobLocks {
  private readonly unstarted: LockedJob[] = [];
  private readonly held = new Map<LockedJob, Date>();
  private readonly locking = new Batcher<Date>(([deadline]) => this.lockMore(deadline), {
    maxWeight: Infinity,
  });
  private readonly changing = new Batcher<LockChange>((changes) => this.write(changes), { maxWeight: 1000 });
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: Context,
    private readonly options: JobLocksOptions,
  ) {}

  async next(lockDeadline: Date): Promise<LockedJob | undefined> {
    if (this.unstarted.length === 0) await this.locking.add(lockDeadline);
    return this.unstarted.shift();
  }

  change(change: LockChange): void {
    if (change.renewedAt) this.held.set(change.job, change.renewedAt);
    else this.held.delete(change.job);
    // Fails only while stopping, and then the lock is released with all the others or expires.
    this.changing.add(change).catch(() => undefined);
  }

  async idle(): Promise<void> {
    await this.locking.idle();
    await this.changing.idle();
    clearTimeout(this.timer);
  }

  private async lockMore(lockDeadline = new Date(0)): Promise<void> {
    const { name, workerId, concurrency, notify, stopping } = this.options;
    // Agenda drops a job whose lock expired before it started, and does not say so.
    for (const [job, lockedAt] of this.held) if (lockedAt <= lockDeadline) this.held.delete(job);
    const limit = Math.min(concurrency - this.held.size, LOCKS_PER_ROUND_TRIP);
    if (limit <= 0 || stopping.aborted) return;

    const { store, clock, tuning } = this.context;
    const now = clock.now();
    const horizon = after(now, tuning.pollMs);
    const { locked, askAgainAt } = await store.jobs.lockDue({
      name,
      workerId,
      limit,
      now,
      horizon,
      lockDeadline,
    });
    for (const job of locked) this.held.set(job, job.lockedAt);
    this.unstarted.push(...locked);
    clearTimeout(this.timer);
    if (askAgainAt)
      this.timer = setTimeout(notify, Math.max(askAgainAt.getTime() - clock.now().getTime(), 0));
  }

  private async write(changes: LockChange[]): Promise<void> {
    const { notify, stopping } = this.options;
    const onError = warnOf(this.context, 'Could not renew or release the locks of jobs');
    // All that are due again get one time, and so one statement.
    const now = this.context.clock.now();
    const aligned = changes.map((each) => ({
      ...each,
      nextRunAt: each.nextRunAt && notBefore(now, each.nextRunAt),
    }));
    await persist(() => this.context.store.jobs.changeLocks(aligned), onError, stopping);
    // A job that was woken while it ran is due as soon as it is released.
    if (changes.some(({ renewedAt }) => !renewedAt)) notify();
  }
}
