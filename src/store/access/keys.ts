import type { Collection, Db } from 'mongodb';
import type { Scope } from '../../rules/access/tokens.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { idBounds, type PageQuery, type Transaction } from '../mongo/queries.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';

/** A key's loss of the right to hold endpoints: it was revoked, or lost the scope `webhook:manage`. */
export interface Lapse {
  reason: 'key_revoked' | 'key_scope_removed';
  at: Date;
}

export interface Key {
  _id: string;
  /** Absent on a service key. */
  orgId?: string;
  name: string;
  scopes: Scope[];
  /** It reads no event's data. This never changes. */
  hideData?: true;
  /** The `admin` key that made it or last rolled it, and so has seen a token. Its reads are then audited. */
  operatorKeyId?: string;
  /** Its org is deleted and can be restored. Until then the key reads as absent. */
  isShelved?: true;
  tokenHash: string;
  /** The tokens that rolls have replaced, each of which works until its overlap ends. */
  earlierTokens?: { hash: string; endsAt: Date }[];
  /** How often the key has been rolled with no overlap. */
  resets?: number;
  lastUsedAt?: Date;
  /** The operator has been told that the key will soon expire. */
  expiryAnnounced?: true;
  expiresAt?: Date;
  revokedAt?: Date;
  createdAt: Date;
  /** How often the key has lapsed. An endpoint that was bound at a lower count is disabled. */
  lapses?: number;
  /** The latest lapse. It is removed once every endpoint that it disables has been stored as disabled. */
  lapse?: Lapse;
}

export type LapsingKey = Pick<Key, '_id' | 'orgId'> & Required<Pick<Key, 'lapse' | 'lapses'>>;

const absent = { $exists: false };

function unlessShelved(lookUp: LookUp<Key>): LookUp<Key> {
  return (value) => lookUp(value).then((key) => (key?.isShelved ? undefined : key));
}

export class Keys {
  private readonly rows: Collection<Key>;
  readonly withId: LookUp<Key>;
  readonly withTokenHash: LookUp<Key>;
  readonly withEarlierTokenHash: LookUp<Key>;
  private readonly lapsingReads = new Batcher<undefined, LapsingKey[]>(
    async (callers) => {
      const keys = await this.rows
        .find({ 'lapse.at': { $exists: true } }, { hint: 'lapsing' })
        .project<LapsingKey>({ orgId: 1, lapse: 1, lapses: 1 })
        .toArray();
      return callers.map(() => keys);
    },
    { maxWeight: Infinity },
  );

  constructor(db: Db) {
    this.rows = db.collection('keys');
    this.withId = unlessShelved(sharedLookUp(this.rows, '_id'));
    this.withTokenHash = unlessShelved(sharedLookUp(this.rows, 'tokenHash'));
    this.withEarlierTokenHash = unlessShelved(
      sharedLookUp(this.rows, 'earlierTokens.hash', ({ earlierTokens = [] }) =>
        earlierTokens.map(({ hash }) => hash),
      ),
    );
  }

  async insert(key: Key, session: Transaction): Promise<void> {
    await this.rows.insertOne(key, { session });
  }

  get(id: string, session: Transaction): Promise<Key | null> {
    return this.rows.findOne({ _id: id, isShelved: absent }, { session });
  }

  async noteUse(ids: string[], lastUsedAt: Date): Promise<void> {
    // Losing this write loses next to nothing, so it does not wait for a majority.
    await this.rows.updateMany({ _id: { $in: ids } }, { $max: { lastUsedAt } }, { writeConcern: { w: 1 } });
  }

  /** The live keys that expire by a time, unless the operator has been told. */
  expiringUnannounced(now: Date, by: Date): Promise<Key[]> {
    return this.rows
      .find({
        expiresAt: { $gt: now, $lte: by },
        revokedAt: absent,
        expiryAnnounced: absent,
        isShelved: absent,
      })
      .toArray();
  }

  list(orgId: string | undefined, page: PageQuery): Promise<Key[]> {
    return this.rows
      .find(
        { orgId, _id: idBounds('key', page), isShelved: absent },
        { sort: { _id: -1 }, limit: page.limit },
      )
      .toArray();
  }

  /** The keys whose endpoints may not all be stored as disabled yet: nearly always none. Concurrent calls share a read. */
  lapsing(): Promise<LapsingKey[]> {
    return this.lapsingReads.add(undefined);
  }

  async update(id: string, change: Partial<Key>, session?: Transaction): Promise<void> {
    await this.rows.updateOne({ _id: id }, { $set: change }, { session });
  }

  /** Leaves a later lapse of the same key alone. */
  async endLapse({ _id, lapses }: LapsingKey): Promise<void> {
    await this.rows.updateOne({ _id, lapses }, { $unset: { lapse: true } });
  }
}
