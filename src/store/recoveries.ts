import type { Collection, Db } from 'mongodb';
import type { Lane } from './delivery-row.js';
import { setOrUnset, type Transaction } from './queries.js';

export interface Recovery extends Lane {
  _id: string;
  status: 'running' | 'completed' | 'cancelled';
  since: Date;
  until: Date;
  includeMissed: boolean;
  total?: number;
  scanned: number;
  replayed: number;
  created: number;
  /** The id of the last row scanned. */
  position?: string;
  createdAt: Date;
  endedAt?: Date;
}

export class Recoveries {
  private readonly rows: Collection<Recovery>;

  constructor(db: Db) {
    this.rows = db.collection('recoveries');
  }

  async insert(recovery: Recovery, session: Transaction): Promise<void> {
    await this.rows.insertOne(recovery, { session });
  }

  get(orgId: string, id: string, session?: Transaction): Promise<Recovery | null> {
    return this.rows.findOne({ _id: id, orgId }, { session });
  }

  running(orgId?: string, session?: Transaction): Promise<Recovery[]> {
    return this.rows.find({ status: 'running', orgId }, { session }).toArray();
  }

  /** False if it has ended, or is no longer where it was when it was read. */
  async move({ _id, position }: Recovery, next: string | undefined, session: Transaction): Promise<boolean> {
    const unmoved = { _id, status: 'running', position: position ?? { $exists: false } } as const;
    return (
      (await this.rows.updateOne(unmoved, setOrUnset({ position: next }), { session })).matchedCount === 1
    );
  }

  async update(id: string, change: Partial<Recovery>, session?: Transaction): Promise<void> {
    await this.rows.updateOne({ _id: id, status: 'running' }, { $set: change }, { session });
  }
}
