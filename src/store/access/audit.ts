import type { Collection, Db } from 'mongodb';
import { inPieces } from '../mongo/in-pieces.js';
import { idBounds, PRIMARY_KEY, type PageQuery, type TimeRange, type Transaction } from '../mongo/queries.js';
import { lastSearched } from '../mongo/searches.js';

/** Who made a call. */
export interface Actor {
  kind: 'admin' | 'key' | 'link' | 'console';
  /** The key itself, or the one that issued the link. Of the kind `admin`, only a key with that scope has an id. */
  keyId?: string;
  /** Whom the link was made for, or the name of the `admin` key. */
  label?: string;
}

/** The admin key, or an `admin` key or a console link that stands for it. */
export const isOperator = ({ kind }: Actor) => kind === 'admin' || kind === 'console';

/** The values are JSON text. */
export interface FieldChange {
  field: string;
  before?: string;
  after?: string;
}

export interface AuditEntry {
  _id: string;
  at: Date;
  actor: Actor;
  action: string;
  /**
   * Absent if the entry concerns no single org, or tells of an org's deletion. Only the admin key reads such an entry.
   */
  orgId?: string;
  /** A read of several events has all their ids, so that the index finds the entry by each. */
  resourceId?: string | string[];
  changes: FieldChange[];
}

export interface AuditQuery extends PageQuery, TimeRange {
  orgId?: string;
  resourceId?: string;
  keyId?: string;
}

function indexFor({ orgId, resourceId, keyId }: AuditQuery): string {
  if (resourceId) return 'byResource';
  if (orgId) return keyId ? 'byOrgAndKey' : 'byOrg';
  return keyId ? 'byKey' : PRIMARY_KEY;
}

export class Audit {
  private readonly rows: Collection<AuditEntry>;

  constructor(db: Db) {
    this.rows = db.collection('audit');
  }

  async insert(entry: AuditEntry, session: Transaction): Promise<void> {
    await this.rows.insertOne(entry, { session });
  }

  /** Entries that go with no change need no transaction. */
  async insertAll(entries: AuditEntry[], session?: Transaction): Promise<void> {
    await this.rows.insertMany(entries, { session });
  }

  /**
   * The id at which a page stops looking. Only a query about one resource filters beyond its index, and so needs that.
   */
  async lastSearched(query: AuditQuery): Promise<string | undefined> {
    const { orgId, resourceId, keyId } = query;
    if (!resourceId || !(orgId ?? keyId)) return undefined;
    return lastSearched(this.rows, { resourceId, _id: idBounds('aud', query) }, indexFor(query));
  }

  async *list(query: AuditQuery): AsyncGenerator<AuditEntry> {
    const { orgId, resourceId, keyId, limit } = query;
    const filter = { orgId, resourceId, 'actor.keyId': keyId, _id: idBounds('aud', query) };
    for await (const piece of inPieces(this.rows, filter, {
      sort: { _id: -1 },
      limit,
      hint: indexFor(query),
    }))
      yield* piece;
  }

  /** Returns how many it found to remove. */
  async removeBefore(until: Date, limit: number): Promise<number> {
    const ids = await this.rows
      .find({ _id: idBounds('aud', { until }) }, { projection: { _id: 1 }, limit, batchSize: limit })
      .map(({ _id }) => _id)
      .toArray();
    if (ids.length > 0) await this.rows.deleteMany({ _id: { $in: ids } });
    return ids.length;
  }
}
