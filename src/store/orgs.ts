import type { Collection, Db } from 'mongodb';
import { Batcher } from '../concurrency/batcher.js';
import type { PageQuery, Transaction } from './queries.js';

/** The org in which the operator's own webhooks are raised. No caller's own id may start so. */
export const OPERATOR_ORG = '_hookline';

export interface Org {
  /** The `orgId` of its rows. No other org ever has it. */
  _id: string;
  /** The id that callers know. */
  publicId: string;
  name: string;
  /** Sorts by time, which a caller's own id does not. */
  position: string;
  createdAt: Date;
  /** Schema version 1 let an org reuse a deleted one's `_id`. What the oplog holds from before this is not its own. */
  historyFrom?: Date;
  /** Written only to make racing transactions conflict. */
  revision?: number;
}

export class Orgs {
  private readonly rows: Collection<Org>;
  private readonly lookups = new Batcher((publicIds: string[]) => this.lookUp(publicIds), {
    maxWeight: 5000,
  });

  constructor(db: Db) {
    this.rows = db.collection('orgs');
  }

  async insert(org: Org, session: Transaction): Promise<void> {
    await this.rows.insertOne(org, { session });
  }

  get(id: string): Promise<Org | null> {
    return this.rows.findOne({ _id: id });
  }

  /** The org that has this public id now. Concurrent calls share a read. */
  withPublicId(publicId: string): Promise<Org | undefined> {
    return this.lookups.add(publicId);
  }

  async existing(ids: string[]): Promise<string[]> {
    return ids.length === 0 ? [] : this.rows.distinct('_id', { _id: { $in: ids } });
  }

  list({ limit, before }: PageQuery): Promise<Org[]> {
    return this.rows
      .find({ position: { $gte: '', $lt: before } }, { sort: { position: -1 }, limit })
      .toArray();
  }

  /** Makes the transaction the only one that changes this org's keys and endpoints. False if there is no such org. */
  async lock(id: string, session: Transaction): Promise<boolean> {
    const result = await this.rows.updateOne({ _id: id }, { $inc: { revision: 1 } }, { session });
    return result.matchedCount === 1;
  }

  async remove(id: string, session: Transaction): Promise<boolean> {
    return (await this.rows.deleteOne({ _id: id }, { session })).deletedCount === 1;
  }

  private async lookUp(publicIds: string[]): Promise<(Org | undefined)[]> {
    const wanted = [...new Set(publicIds)];
    const found = await this.rows
      .find({ publicId: { $in: wanted } }, { batchSize: wanted.length + 1 })
      .toArray();
    const byPublicId = new Map(found.map((org) => [org.publicId, org]));
    return publicIds.map((publicId) => byPublicId.get(publicId));
  }
}
