import type { Collection, Db } from 'mongodb';
import type { PageQuery, Transaction } from './queries.js';

/** The org in which the operator's own webhooks are raised. No caller's own id may start so. */
export const OPERATOR_ORG = '_hookline';

export interface Org {
  _id: string;
  name: string;
  /** Sorts by time, which a caller's own id does not. */
  position: string;
  createdAt: Date;
  /** Schema version 1 let an org reuse a deleted one's `_id`. What the oplog holds from before this is not its own. */
  historyFrom?: Date;
  /** Written only to make racing transactions conflict. */
  revision?: number;
  /** The org is gone, and its id stays taken until its rows are too. */
  deleted?: true;
}

const living = { deleted: { $exists: false } };

export class Orgs {
  private readonly rows: Collection<Org>;

  constructor(db: Db) {
    this.rows = db.collection('orgs');
  }

  async insert(org: Org, session?: Transaction): Promise<void> {
    await this.rows.insertOne(org, { session });
  }

  get(id: string): Promise<Org | null> {
    return this.rows.findOne({ _id: id, ...living });
  }

  async existing(ids: string[]): Promise<string[]> {
    return ids.length === 0 ? [] : this.rows.distinct('_id', { _id: { $in: ids }, ...living });
  }

  list({ limit, before }: PageQuery): Promise<Org[]> {
    const filter = { position: { $gte: '', $lt: before }, ...living };
    return this.rows.find(filter, { sort: { position: -1 }, limit }).toArray();
  }

  /** Makes the transaction the only one that changes this org's keys and endpoints. False if there is no such org. */
  async lock(id: string, session: Transaction): Promise<boolean> {
    const result = await this.rows.updateOne({ _id: id, ...living }, { $inc: { revision: 1 } }, { session });
    return result.matchedCount === 1;
  }

  async markDeleted(id: string, session: Transaction): Promise<boolean> {
    const result = await this.rows.updateOne(
      { _id: id, ...living },
      { $set: { deleted: true } },
      { session },
    );
    return result.matchedCount === 1;
  }

  async removeIfDeleted(id: string): Promise<void> {
    await this.rows.deleteOne({ _id: id, deleted: true });
  }
}
