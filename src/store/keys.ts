import type { Collection, Db } from 'mongodb';
import type { Scope } from '../rules/tokens.js';
import { idBounds, type PageQuery, type Transaction } from './queries.js';

export interface Key {
  _id: string;
  /** Absent on a service key. */
  orgId?: string;
  name: string;
  scopes: Scope[];
  tokenHash: string;
  expiresAt?: Date;
  revokedAt?: Date;
  createdAt: Date;
  /** Written only to make racing transactions conflict. */
  revision?: number;
}

export class Keys {
  private readonly rows: Collection<Key>;

  constructor(db: Db) {
    this.rows = db.collection('keys');
  }

  async insert(key: Key, session: Transaction): Promise<void> {
    await this.rows.insertOne(key, { session });
  }

  get(id: string): Promise<Key | null> {
    return this.rows.findOne({ _id: id });
  }

  withTokenHashes(hashes: string[]): Promise<Key[]> {
    return this.rows.find({ tokenHash: { $in: hashes } }, { batchSize: hashes.length + 1 }).toArray();
  }

  list(orgId: string | undefined, page: PageQuery): Promise<Key[]> {
    return this.rows
      .find({ orgId, _id: idBounds('key', page) }, { sort: { _id: -1 }, limit: page.limit })
      .toArray();
  }

  /** Reads a key and keeps any other transaction from changing it or binding an endpoint to it. */
  lock(id: string, session: Transaction): Promise<Key | null> {
    return this.rows.findOneAndUpdate({ _id: id }, { $inc: { revision: 1 } }, { session });
  }

  async update(
    id: string,
    change: Partial<Pick<Key, 'scopes' | 'revokedAt'>>,
    session: Transaction,
  ): Promise<void> {
    await this.rows.updateOne({ _id: id }, { $set: change }, { session });
  }

  async removeOfOrg(orgId: string, session: Transaction): Promise<void> {
    await this.rows.deleteMany({ orgId }, { session });
  }
}
