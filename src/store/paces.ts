import type { Collection, Db } from 'mongodb';
import { isDuplicateKey } from './errors.js';
import { RELAXED } from './jobs.js';

/**
 * Which worker is pacing a rate-limited endpoint. The job's lock alone would not do: a job that is lost while it
 * runs is made again unlocked, and two workers would then each send at the full rate.
 */
export class Paces {
  private readonly rows: Collection<{ _id: string; workerId: string; takenAt: Date }>;

  constructor(db: Db) {
    this.rows = db.collection('paces', RELAXED);
  }

  /** False while another worker has it, unless that one took it longer ago than `lifetimeMs`. */
  async take(endpointId: string, workerId: string, lifetimeMs: number): Promise<boolean> {
    const takenAt = new Date();
    const expired = { takenAt: { $lte: new Date(takenAt.getTime() - lifetimeMs) } };
    try {
      const filter = { _id: endpointId, $or: [{ workerId }, expired] };
      await this.rows.updateOne(filter, { $set: { workerId, takenAt } }, { upsert: true });
      return true;
    } catch (error) {
      if (isDuplicateKey(error)) return false;
      throw error;
    }
  }

  /** Without an endpoint, all that the worker has. */
  async release(workerId: string, endpointId?: string): Promise<void> {
    await this.rows.deleteMany({ _id: endpointId, workerId });
  }
}
