import type { Collection, Db } from 'mongodb';
import type { Transaction } from './queries.js';

export interface PortalLink {
  /** The hash of its token. */
  _id: string;
  orgId: string;
  /** The key that issued it. */
  keyId: string;
  readOnly: boolean;
  expiresAt: Date;
}

export class PortalLinks {
  private readonly rows: Collection<PortalLink>;

  constructor(db: Db) {
    this.rows = db.collection('portalLinks');
  }

  async insert(link: PortalLink, session: Transaction): Promise<void> {
    await this.rows.insertOne(link, { session });
  }

  withTokenHash(hash: string): Promise<PortalLink | null> {
    return this.rows.findOne({ _id: hash });
  }
}
