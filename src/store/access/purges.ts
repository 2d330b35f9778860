import { COLLECTIONS } from '../collections.js';
import { createHash } from 'node:crypto';
import type { Collection, Db, Document } from 'mongodb';
import { OPERATOR_ORG } from './orgs.js';
import { byEvents, PRIMARY_KEY, startingWith, type Transaction } from '../mongo/queries.js';

/** A deleted org whose rows may remain. */
export interface Purge {
  _id: string;
  /** When it was deleted, or its grace ended. */
  deletedAt: Date;
}

/** The idempotency key of an operator's event starts with this, and so its index finds the events about an org. */
export function keyPrefixAbout(orgId: string): string {
  return `${createHash('sha256').update(orgId).digest('hex').slice(0, 20)}/`;
}

export class Purges {
  private readonly rows: Collection<Purge>;

  constructor(private readonly db: Db) {
    this.rows = db.collection('purges');
  }

  /**
   * Removes at once what works without a look at the org's row: its keys and active endpoints. Portal links and
   * disabled endpoints, of which a customer can make very many, go later with the rest.
   */
  async begin(purge: Purge, session: Transaction): Promise<void> {
    const orgId = purge._id;
    await this.db.collection('keys').deleteMany({ orgId }, { session });
    await this.db
      .collection('endpoints')
      .deleteMany({ orgId, status: 'active' }, { hint: 'activeByOrg', session });
    await this.rows.insertOne(purge, { session });
  }

  oldest(limit: number): Promise<Purge[]> {
    return this.rows.find({}, { sort: { deletedAt: 1 }, limit }).toArray();
  }

  /** Removes up to `limit` of the orgs' rows from each collection. True if there may be more. */
  async removeRows(orgIds: string[], limit: number): Promise<boolean> {
    const counts = [await this.removeOperatorEvents(orgIds, limit)];
    for (const [name, { orgField }] of Object.entries(COLLECTIONS)) {
      if (!orgField) continue;
      const ofOrgs = { [orgField]: { $in: orgIds } };
      const ids = await this.someIds(name, ofOrgs, limit);
      await this.removeByIds(name, ids, ofOrgs);
      counts.push(ids.length);
    }
    return counts.includes(limit);
  }

  async end(orgIds: string[]): Promise<void> {
    if (orgIds.length > 0) await this.rows.deleteMany({ _id: { $in: orgIds } });
  }

  private async removeOperatorEvents(orgIds: string[], limit: number): Promise<number> {
    const orgId = OPERATOR_ORG;
    const $or = orgIds.map((id) => ({
      orgId,
      idempotencyKey: { ...startingWith(keyPrefixAbout(id)), $exists: true },
    }));
    const ids = await this.someIds('events', { $or }, limit, 'idempotency');
    if (ids.length === 0) return 0;
    const ofEvents: Document = byEvents(ids.map((_id) => ({ _id, orgId })));
    await this.db.collection('deliveries').deleteMany(ofEvents, { hint: PRIMARY_KEY });
    await this.removeByIds('events', ids, { orgId });
    return ids.length;
  }

  private someIds(name: string, filter: Document, limit: number, hint?: string): Promise<string[]> {
    return this.db
      .collection<{ _id: string }>(name)
      .find(filter, { projection: { _id: 1 }, limit, batchSize: limit, hint })
      .map(({ _id }) => _id)
      .toArray();
  }

  /** `ofOrgs` lets a sharded cluster ask only the shards that hold the rows. */
  private async removeByIds(name: string, ids: string[], ofOrgs: Document): Promise<void> {
    if (ids.length === 0) return;
    const rows = this.db.collection<{ _id: string }>(name);
    await rows.deleteMany({ ...ofOrgs, _id: { $in: ids } }, { hint: PRIMARY_KEY });
  }
}
