import type { Collection, Db } from 'mongodb';
import type { Transaction } from './queries.js';

/** A deleted org whose rows may remain. */
export interface Purge {
  _id: string;
  deletedAt: Date;
}

export class Purges {
  private readonly rows: Collection<Purge>;

  constructor(db: Db) {
    this.rows = db.collection('purges');
  }

  async put({ _id, deletedAt }: Purge, session: Transaction): Promise<void> {
    await this.rows.updateOne({ _id }, { $set: { deletedAt } }, { upsert: true, session });
  }

  some(limit: number): Promise<Purge[]> {
    return this.rows.find({}, { sort: { _id: 1 }, limit }).toArray();
  }

  async remove(purge: Purge): Promise<void> {
    await this.rows.deleteOne(purge);
  }
}
