import type { OrgSettings } from '../../rules/access/org-settings.js';
import type { Pause } from '../../rules/delivery/pause.js';
import type { Collection, Db } from 'mongodb';
import { setOrUnset, type PageQuery, type Transaction } from '../mongo/queries.js';
import { containing, lastSearched } from '../mongo/searches.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';
import { DeletedOrgs } from './deleted-orgs.js';

export { OPERATOR_ORG } from '../../rules/access/org-ids.js';

export interface Org {
  /** The `orgId` of its rows. No other org ever has it. */
  _id: string;
  /** The id that callers know. */
  publicId: string;
  name: string;
  /** An id that sorts by creation time, which a public id chosen by a caller does not. */
  position: string;
  createdAt: Date;
  /**
   * Set for an org of schema version 1, which could have a deleted org's `_id`. Streams must skip that org's older
   * changes.
   */
  historyFrom?: Date;
  pause?: Pause;
  settings?: OrgSettings;
  /** Raised by each lock, which makes racing transactions conflict and shows that subscriptions may have changed. */
  revision?: number;
}

export class Orgs {
  private readonly rows: Collection<Org>;
  readonly get: LookUp<Org>;
  /** The org that has this public id now. */
  readonly withPublicId: LookUp<Org>;
  readonly deleted: DeletedOrgs;

  constructor(db: Db) {
    this.rows = db.collection('orgs');
    this.get = sharedLookUp(this.rows, '_id');
    this.withPublicId = sharedLookUp(this.rows, 'publicId');
    this.deleted = new DeletedOrgs(db);
  }

  async insert(org: Org, session: Transaction): Promise<void> {
    await this.rows.insertOne(org, { session });
  }

  async existing(ids: string[]): Promise<string[]> {
    return ids.length === 0 ? [] : this.rows.distinct('_id', { _id: { $in: ids } });
  }

  /** The org, also while it is deleted and can be restored. */
  async restorable(id: string): Promise<Org | undefined> {
    // The third read finds an org that was restored between the first two.
    return (await this.get(id)) ?? (await this.deleted.withOrgId(id))?.org ?? this.get(id);
  }

  /** Those that exist or can be restored, and whose records must therefore be kept whole. */
  async withRecords(ids: string[]): Promise<string[]> {
    const orgs = await Promise.all([...new Set(ids)].map((id) => this.restorable(id)));
    return orgs.flatMap((org) => org?._id ?? []);
  }

  lastSearched({ before }: PageQuery): Promise<string | undefined> {
    return lastSearched(this.rows, { position: { $gte: '', $lt: before } }, { position: 1 }, 'position');
  }

  /** With `search`, only those whose public id or name holds that text. */
  list({ limit, before, from = '' }: PageQuery, search?: string): Promise<Org[]> {
    const holding = search && containing(search);
    const filter = holding && { $or: [{ publicId: holding }, { name: holding }] };
    return this.rows
      .find(
        { position: { $gte: from, $lt: before }, ...filter },
        { sort: { position: -1 }, limit, hint: { position: 1 } },
      )
      .toArray();
  }

  /** Makes the transaction the only one that changes this org's keys and endpoints. Returns the org, if it exists. */
  lock(id: string, session: Transaction): Promise<Org | null> {
    return this.rows.findOneAndUpdate({ _id: id }, { $inc: { revision: 1 } }, { session });
  }

  /** A field that is undefined is removed. */
  async update(id: string, change: Partial<Org>, session: Transaction): Promise<void> {
    await this.rows.updateOne({ _id: id }, setOrUnset(change), { session });
  }

  async remove(id: string, session: Transaction): Promise<void> {
    await this.rows.deleteOne({ _id: id }, { session });
  }
}
