import type { Collection, Db } from 'mongodb';
import { idBounds, PRIMARY_KEY, setOrUnset, type PageQuery, type Transaction } from '../mongo/queries.js';
import { containing, lastSearched } from '../mongo/searches.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';
import type { Org } from './orgs.js';

/** A deleted org whose rows are kept for now, so that it can be restored. */
export interface DeletedOrg {
  /** The deletion's id. */
  _id: string;
  /** As it will be restored: paused since the deletion. */
  org: Org;
  deletedAt: Date;
  /** When its grace ends. */
  purgeAt: Date;
}

// Keeps the deletion's transaction short. Any more stay `disabled`, as they do until a purge reaches them.
const MOST_DISABLED_SHELVED = 2000;

/**
 * Keys and endpoints work without a look at their org's row. So those of a deleted org are shelved: they stay where
 * they are, a key reads as absent, and an endpoint has a status that nothing selects and a pause that holds its lane.
 */
export class DeletedOrgs {
  private readonly rows: Collection<DeletedOrg>;
  private readonly keys: Collection<{ _id: string }>;
  private readonly endpoints: Collection<{ _id: string }>;
  readonly withOrgId: LookUp<DeletedOrg>;

  constructor(db: Db) {
    this.rows = db.collection('deletedOrgs');
    this.keys = db.collection('keys');
    this.endpoints = db.collection('endpoints');
    this.withOrgId = sharedLookUp(this.rows, 'org._id', ({ org }) => [org._id]);
  }

  async shelve(deleted: DeletedOrg, session: Transaction): Promise<void> {
    const { _id: orgId, pause: orgPause, settings: orgSettings } = deleted.org;
    const limit = MOST_DISABLED_SHELVED;
    const disabledIds = await this.endpoints
      .find({ orgId, status: 'disabled' }, { hint: { orgId: 1, _id: 1 }, limit, batchSize: limit, session })
      .project<{ _id: string }>({ _id: 1 })
      .map(({ _id }) => _id)
      .toArray();
    const shelving = setOrUnset({ status: 'shelved', orgPause, orgSettings });
    await this.endpoints.updateMany({ orgId, status: 'active' }, shelving, { hint: 'activeByOrg', session });
    await this.endpoints.updateMany({ _id: { $in: disabledIds } }, shelving, { session });
    await this.keys.updateMany({ orgId }, { $set: { isShelved: true } }, { session });
    await this.rows.insertOne(deleted, { session });
  }

  async unshelve({ _id, org: { _id: orgId } }: DeletedOrg, session: Transaction): Promise<void> {
    const status = { $cond: ['$disabledReason', 'disabled', 'active'] };
    await this.endpoints.updateMany({ orgId, status: 'shelved' }, [{ $set: { status } }], {
      hint: { orgId: 1, _id: 1 },
      session,
    });
    await this.keys.updateMany({ orgId }, { $unset: { isShelved: true } }, { session });
    await this.remove(_id, session);
  }

  /** False if it has been restored or purged meanwhile. */
  async remove(id: string, session: Transaction): Promise<boolean> {
    return (await this.rows.deleteOne({ _id: id }, { session })).deletedCount === 1;
  }

  /** The latest deletion that matches, and whose grace has not ended. */
  latest(
    { id, publicId }: { id?: string; publicId?: string },
    now: Date,
    session: Transaction,
  ): Promise<DeletedOrg | null> {
    const filter = { _id: id, 'org.publicId': publicId, purgeAt: { $gt: now } };
    return this.rows.findOne(filter, { sort: { _id: -1 }, session });
  }

  lastSearched(page: PageQuery): Promise<string | undefined> {
    return lastSearched(this.rows, { _id: idBounds('del', page) }, PRIMARY_KEY);
  }

  /** Those whose grace has not ended, latest first. With `search`, only those whose public id or name holds that text. */
  list(page: PageQuery, now: Date, search?: string): Promise<DeletedOrg[]> {
    const holding = search && containing(search);
    const filter = holding && { $or: [{ 'org.publicId': holding }, { 'org.name': holding }] };
    return this.rows
      .find(
        { _id: idBounds('del', page), purgeAt: { $gt: now }, ...filter },
        { sort: { _id: -1 }, limit: page.limit, hint: PRIMARY_KEY },
      )
      .toArray();
  }

  pastGrace(now: Date, limit: number): Promise<DeletedOrg[]> {
    return this.rows.find({ purgeAt: { $lte: now } }, { sort: { purgeAt: 1 }, limit }).toArray();
  }
}
