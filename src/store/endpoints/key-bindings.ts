import type { Collection, Db } from 'mongodb';
import type { Key, LapsingKey } from '../access/keys.js';
import type { Transaction } from '../mongo/queries.js';
import type { EndpointRow } from './endpoint-cipher.js';

const boundTo = ({ _id: keyId, lapses }: Key) => ({ keyId, status: 'active', keyLapses: lapses }) as const;

/** Finds the endpoints that a key's lapse or expiry concerns. It gives rows as they are stored, with masked URLs. */
export class KeyBindings {
  private readonly rows: Collection<EndpointRow>;

  constructor(db: Db) {
    this.rows = db.collection('endpoints');
  }

  /** The active endpoints that the key's next lapse disables. */
  boundTo(key: Key, session: Transaction): Promise<Pick<EndpointRow, '_id' | 'orgId'>[]> {
    return this.rows.find(boundTo(key), { projection: { orgId: 1 }, session }).toArray();
  }

  /** How many endpoints each key's next lapse would disable, by the key's id. */
  async countBoundTo(keys: Key[], session?: Transaction): Promise<Map<string, number>> {
    if (keys.length === 0) return new Map();
    const pipeline = [
      { $match: { keyId: { $in: keys.map(({ _id }) => _id) }, status: 'active' } },
      { $group: { _id: { keyId: '$keyId', lapses: '$keyLapses' }, count: { $sum: 1 } } },
    ];
    const groups = await this.rows
      .aggregate<{ _id: { keyId: string; lapses?: number | null }; count: number }>(pipeline, { session })
      .toArray();
    const lapsesOf = new Map(keys.map(({ _id, lapses = 0 }) => [_id, lapses]));
    const current = groups.filter(({ _id }) => (_id.lapses ?? 0) === lapsesOf.get(_id.keyId));
    return new Map(current.map(({ _id, count }) => [_id.keyId, count]));
  }

  boundBeforeLapse(
    { _id: keyId, lapses }: LapsingKey,
    limit: number,
    session: Transaction,
  ): Promise<EndpointRow[]> {
    const filter = { keyId, status: 'active', keyLapses: { $not: { $gte: lapses } } } as const;
    return this.rows.find(filter, { limit, batchSize: limit, session }).toArray();
  }

  /** The active endpoints whose keys have expired, earliest expiry first. */
  activeWithExpiredKey(by: Date, limit: number, session?: Transaction): Promise<EndpointRow[]> {
    return this.rows
      .find({ keyExpiresAt: { $lte: by }, status: 'active' }, { sort: { keyExpiresAt: 1 }, limit, session })
      .toArray();
  }
}
