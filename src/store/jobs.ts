import { createHash } from 'node:crypto';
import { ObjectId, type AnyBulkWriteOperation, type Collection, type Db, type UpdateFilter } from 'mongodb';
import { groupBy } from '../rules/group-by.js';

/** An Agenda job's document. A job has no `nextRunAt` while it runs, unless it was woken meanwhile. */
interface JobRow {
  _id: ObjectId;
  name: string;
  type: 'normal';
  priority: number;
  data: unknown;
  nextRunAt?: Date;
  /** When the lock was taken or last renewed. */
  lockedAt?: Date;
  /** When the lock was taken. With the worker's id it tells one lock from the next. */
  lastRunAt?: Date;
  lastModifiedBy?: string;
}

export type LockedJob = JobRow & { lockedAt: Date; lastRunAt: Date };

export interface WakeUp {
  name: string;
  /** There is one job for each name and key. */
  key: string;
  data: unknown;
  at: Date;
}

/** Renews a job's lock, or else releases it. */
export interface LockChange {
  job: LockedJob;
  renewedAt?: Date;
  nextRunAt?: Date;
}

export interface LockRequest {
  name: string;
  workerId: string;
  limit: number;
  now: Date;
  /** How far ahead to look for the next job that is not due yet. */
  horizon: Date;
  /** Locks older than this have expired. */
  lockDeadline: Date;
}

// Only a wake-up is lost if one of these writes is, so none waits for a majority.
export const RELAXED = { writeConcern: { w: 1 }, readConcern: { level: 'local' } } as const;

export const JOBS = 'jobs';

function idOf({ name, key }: WakeUp): ObjectId {
  return new ObjectId(createHash('sha256').update(`${name} ${key}`).digest().subarray(0, 12));
}

const fieldsOf = ({ name, data }: WakeUp) => ({ name, type: 'normal', priority: 0, data }) as const;

function upsert(wakeUp: WakeUp, update: UpdateFilter<JobRow>): AnyBulkWriteOperation<JobRow> {
  return { updateOne: { filter: { _id: idOf(wakeUp) }, update, upsert: true } };
}

export class Jobs {
  private readonly rows: Collection<JobRow>;

  constructor(db: Db) {
    this.rows = db.collection(JOBS, RELAXED);
  }

  /** Makes each job run no later than its time, creating it if need be. */
  async wake(wakeUps: WakeUp[]): Promise<void> {
    // Jobs that exist and are woken for the same time share a statement, which costs far less than one each.
    const alike = [...groupBy(wakeUps, ({ at }) => String(at.getTime())).values()];
    const shared = alike.filter((group) => group.length > 1);
    const matched = await this.write(
      shared.map((group) => ({
        updateMany: {
          filter: { _id: { $in: group.map(idOf) } },
          update: { $min: { nextRunAt: group[0].at } },
        },
      })),
    );
    const rest =
      matched === shared.flat().length ? alike.filter((group) => group.length === 1).flat() : wakeUps;
    await this.write(
      rest.map((wakeUp) =>
        upsert(wakeUp, { $setOnInsert: fieldsOf(wakeUp), $min: { nextRunAt: wakeUp.at } }),
      ),
    );
  }

  /** Creates the jobs that do not exist and leaves the others alone. */
  async ensure(wakeUps: WakeUp[]): Promise<void> {
    if ((await this.rows.countDocuments({ _id: { $in: wakeUps.map(idOf) } })) === wakeUps.length) return;
    await this.write(
      wakeUps.map((wakeUp) =>
        upsert(wakeUp, { $setOnInsert: { ...fieldsOf(wakeUp), nextRunAt: wakeUp.at } }),
      ),
    );
  }

  /** Locks the longest-due jobs, and says when it is worth asking again. */
  async lockDue(request: LockRequest): Promise<{ locked: LockedJob[]; askAgainAt?: Date }> {
    const { name, workerId, limit, now, horizon, lockDeadline } = request;
    const availableBy = (time: Date) => ({
      $or: [
        { name, lockedAt: { $exists: false }, nextRunAt: { $lte: time } },
        { name, lockedAt: { $lte: lockDeadline } },
      ],
    });
    const found = await this.rows
      .find(availableBy(horizon), { sort: { nextRunAt: 1 }, limit: limit + 1 })
      .toArray();
    const due = found
      .filter((job) => job.lockedAt ?? (job.nextRunAt && job.nextRunAt <= now))
      .slice(0, limit);
    const next = found.find((job) => !due.includes(job));
    const askAgainAt = next && (next.nextRunAt ?? now);
    if (due.length === 0) return { locked: [], askAgainAt };

    const _id = { $in: due.map((job) => job._id) };
    const lockedAt = new Date();
    const lock = { lockedAt, lastRunAt: lockedAt, lastModifiedBy: workerId };
    const { modifiedCount } = await this.rows.updateMany(
      { _id, ...availableBy(now) },
      { $set: lock, $unset: { nextRunAt: true } },
      { hint: { _id: 1 } },
    );
    const won = modifiedCount === due.length ? due : await this.rows.find({ _id, ...lock }).toArray();
    return { locked: won.map((job) => ({ ...job, ...lock })), askAgainAt };
  }

  /** Touches only locks that are still the same. A release keeps any earlier wake-up that came during the run. */
  async changeLocks(changes: LockChange[]): Promise<void> {
    const alike = groupBy(changes, ({ renewedAt, nextRunAt }) =>
      renewedAt ? 'renew' : String(nextRunAt?.getTime()),
    );
    await this.write(
      [...alike.values()].map((group) => {
        const [{ job, renewedAt, nextRunAt }] = group;
        const locks = groupBy(group, (change) => String(change.job.lastRunAt.getTime()));
        const $or = [...locks.values()].map((same) => ({
          _id: { $in: same.map((change) => change.job._id) },
          lastRunAt: same[0].job.lastRunAt,
        }));
        return {
          updateMany: {
            filter: { $or, lastModifiedBy: job.lastModifiedBy, lockedAt: { $exists: true } },
            update: renewedAt
              ? { $set: { lockedAt: renewedAt } }
              : { $unset: { lockedAt: true }, $min: { nextRunAt } },
          },
        };
      }),
    );
  }

  async releaseAllOf(workerId: string, now: Date): Promise<void> {
    await this.rows.updateMany(
      { lastModifiedBy: workerId, lockedAt: { $exists: true } },
      { $unset: { lockedAt: true }, $min: { nextRunAt: now } },
    );
  }

  async removeIdle(lastRunBefore: Date): Promise<void> {
    await this.rows.deleteMany({
      lockedAt: { $exists: false },
      nextRunAt: { $exists: false },
      lastRunAt: { $lt: lastRunBefore },
    });
  }

  /** Returns how many jobs matched. */
  private async write(writes: AnyBulkWriteOperation<JobRow>[]): Promise<number> {
    return writes.length === 0 ? 0 : (await this.rows.bulkWrite(writes, { ordered: false })).matchedCount;
  }
}
