import { MongoJobRepository } from '@agendajs/mongo-backend';
import { toJobId, type AgendaBackend, type JobParameters } from 'agenda';
import type { Db } from 'mongodb';
import { JOBS, type LockedJob, type LockChange } from './jobs.js';

export interface JobLocking {
  /** The next job of this name that the worker has locked, if one is due. */
  next(name: string, lockDeadline: Date): Promise<LockedJob | undefined>;
  change(change: LockChange): void;
}

/**
 * Agenda's MongoDB repository with the locking replaced. Its own locks one job in each round trip, writes without
 * checking whose lock it is, and at the end of a run overwrites a wake-up that came during the run.
 */
class Repository extends MongoJobRepository {
  constructor(
    db: Db,
    private readonly locking: JobLocking,
  ) {
    super({ mongo: db, db: { collection: JOBS }, ensureIndex: false });
  }

  override async getNextJobToRun(name: string, _nextScanAt: Date, lockDeadline: Date) {
    const row = await this.locking.next(name, lockDeadline);
    if (!row) return undefined;
    // The row travels as the data, because Agenda clears `lockedAt` before the save that must name the lock.
    return {
      ...row,
      _id: toJobId(row._id.toHexString()),
      nextRunAt: null,
      data: row,
    } satisfies JobParameters;
  }

  /** Agenda saves at the start of a run, at each touch and at the end. The first changes nothing that matters. */
  override saveJobState({ data, lockedAt, nextRunAt }: JobParameters): Promise<void> {
    const job = data as LockedJob;
    if (!lockedAt) this.locking.change({ job, nextRunAt: nextRunAt ?? undefined });
    else if (lockedAt > job.lockedAt) this.locking.change({ job, renewedAt: lockedAt });
    return Promise.resolve();
  }

  /** Called only on stopping, when the scheduler unlocks everything that the worker holds in one write. */
  override unlockJobs(): Promise<void> {
    return Promise.resolve();
  }
}

export function agendaBackend(db: Db, locking: JobLocking): AgendaBackend {
  const repository = new Repository(db, locking);
  return {
    name: 'MongoDB',
    repository,
    ownsConnection: false,
    connect: () => repository.connect(),
    disconnect: () => repository.disconnect(),
  };
}
