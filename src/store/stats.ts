import type { Collection, Db } from 'mongodb';
import type { Lane } from './delivery-row.js';

/** An endpoint's attempts in one hour. */
export interface StatsBucket extends Lane {
  hour: Date;
  succeeded: number;
  failed: number;
  totalDurationMs: number;
  maxDurationMs: number;
}

export class Stats {
  private readonly rows: Collection<StatsBucket>;

  constructor(db: Db) {
    this.rows = db.collection('stats');
  }

  async add(buckets: StatsBucket[]): Promise<void> {
    if (buckets.length === 0) return;
    const writes = buckets.map(({ orgId, endpointId, hour, maxDurationMs, ...sums }) => ({
      updateOne: {
        filter: { orgId, endpointId, hour },
        update: { $inc: sums, $max: { maxDurationMs } },
        upsert: true,
      },
    }));
    await this.rows.bulkWrite(writes, { ordered: false });
  }

  since(lane: Lane, hour: Date): Promise<StatsBucket[]> {
    return this.rows.find({ ...lane, hour: { $gte: hour } }).toArray();
  }

  async removeOfOrg(orgId: string): Promise<void> {
    await this.rows.deleteMany({ orgId });
  }
}
