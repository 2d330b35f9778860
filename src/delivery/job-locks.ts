import { Batcher } from '../concurrency/batcher.js';
import { persist } from '../concurrency/waiting.js';
import { after } from '../rules/time.js';
import type { LockedJob, Release } from '../store/jobs.js';
import { warnOf, type Context } from './context.js';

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

/** Locks and releases the jobs of one name for this worker, many in each round trip. */
export class JobLocks {
  private readonly unstarted: LockedJob[] = [];
  private readonly held = new Map<string, Date>();
  private readonly locking = new Batcher<Date>(([deadline]) => this.lockMore(deadline), {
    maxWeight: Infinity,
  });
  private readonly releasing = new Batcher<Release>((releases) => this.unlock(releases), { maxWeight: 1000 });
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: Context,
    private readonly options: JobLocksOptions,
  ) {}

  async next(lockDeadline: Date): Promise<LockedJob | undefined> {
    if (this.unstarted.length === 0) await this.locking.add(lockDeadline);
    return this.unstarted.shift();
  }

  release(release: Release): void {
    this.held.delete(release.id);
    // Fails only while stopping, and then the lock is released with all the others or expires.
    this.releasing.add(release).catch(() => undefined);
  }

  async idle(): Promise<void> {
    await this.locking.idle();
    await this.releasing.idle();
    clearTimeout(this.timer);
  }

  private async lockMore(lockDeadline = new Date(0)): Promise<void> {
    const { name, workerId, concurrency, notify, stopping } = this.options;
    // Agenda drops a job whose lock expired before it started, and does not say so.
    for (const [id, lockedAt] of this.held) if (lockedAt <= lockDeadline) this.held.delete(id);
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
    for (const job of locked) this.held.set(job._id.toHexString(), job.lockedAt);
    this.unstarted.push(...locked);
    clearTimeout(this.timer);
    if (askAgainAt)
      this.timer = setTimeout(notify, Math.max(askAgainAt.getTime() - clock.now().getTime(), 0));
  }

  private async unlock(releases: Release[]): Promise<void> {
    const { workerId, notify, stopping } = this.options;
    const { store } = this.context;
    await persist(
      () => store.jobs.release(workerId, releases),
      warnOf(this.context, 'Could not unlock jobs'),
      stopping,
    );
    // Always worth a look: a job that was woken while it ran is due as soon as it is unlocked.
    notify();
  }
}
