import { randomBytes } from 'node:crypto';
import type { Sent } from '../../destinations/destination.js';
import { MINUTE, startOfHour } from '../../rules/time.js';
import type { Lane } from '../../store/deliveries/delivery-row.js';
import { isOutage } from '../../store/mongo/errors.js';
import type { StatsBucket } from '../../store/reporting/stats.js';
import type { Store } from '../../store/store.js';

// With few busy endpoints every bucket is written at each flush; with many, each once a minute.
const BUCKETS_PER_FLUSH = 10;
const MAX_AGE_MS = MINUTE;

const BUCKETS_PER_WRITE = 1000;
const MAX_BUCKETS = 100_000;

/** A write that the database has refused this often is given up, so that one bad row does not stop all counts. */
const MAX_REFUSALS = 5;

interface Write {
  number: number;
  buckets: StatsBucket[];
  refusals: number;
}

/** Sums attempts in memory, so that charts cost no write for each attempt. A crash loses only counts. */
export class StatsBuffer {
  private readonly unwritten = new Map<string, { bucket: StatsBucket; since: number }>();
  private readonly writerId = randomBytes(8).toString('hex');
  private lastNumber = 0;
  /** A write that failed may have landed. It is repeated unchanged, under the same number, before any new write. */
  private unconfirmed: Write | undefined;

  /** While `maxBuckets` wait to be written, attempts that would need another are not counted. */
  constructor(
    private readonly store: Pick<Store, 'stats' | 'orgs'>,
    private readonly maxBuckets = MAX_BUCKETS,
  ) {}

  add({ orgId, endpointId }: Lane, { outcome, startedAt, durationMs }: Sent): void {
    const hour = startOfHour(startedAt);
    const key = `${endpointId} ${hour.getTime()}`;
    if (!this.unwritten.has(key) && this.unwritten.size >= this.maxBuckets) return;
    const entry = this.unwritten.get(key) ?? {
      bucket: { orgId, endpointId, hour, succeeded: 0, failed: 0, totalDurationMs: 0, maxDurationMs: 0 },
      since: performance.now(),
    };
    this.unwritten.set(key, entry);
    entry.bucket[outcome.kind === 'delivered' ? 'succeeded' : 'failed'] += 1;
    entry.bucket.totalDurationMs += durationMs;
    entry.bucket.maxDurationMs = Math.max(entry.bucket.maxDurationMs, durationMs);
  }

  /** Writes what failed before, the oldest buckets, and all that have waited too long. Calls must not overlap. */
  async flush(atLeast = BUCKETS_PER_FLUSH): Promise<void> {
    if (this.unconfirmed) await this.write(this.unconfirmed);
    for (let wanted = atLeast; ;) {
      const buckets = this.take(wanted);
      if (buckets.length === 0) return;
      await this.write({ number: ++this.lastNumber, buckets, refusals: 0 });
      if (buckets.length < BUCKETS_PER_WRITE) return;
      wanted -= buckets.length;
    }
  }

  private take(atLeast: number): StatsBucket[] {
    const buckets: StatsBucket[] = [];
    for (const [key, { bucket, since }] of this.unwritten) {
      const mayWait = buckets.length >= atLeast && performance.now() - since < MAX_AGE_MS;
      if (mayWait || buckets.length === BUCKETS_PER_WRITE) break;
      buckets.push(bucket);
      this.unwritten.delete(key);
    }
    return buckets;
  }

  private async write(write: Write): Promise<void> {
    const { stats, orgs } = this.store;
    try {
      const kept = new Set(await orgs.withRecords(write.buckets.map(({ orgId }) => orgId)));
      const buckets = write.buckets.filter(({ orgId }) => kept.has(orgId));
      await stats.add(buckets, { writerId: this.writerId, number: write.number });
      this.unconfirmed = undefined;
    } catch (error) {
      if (!isOutage(error)) write.refusals += 1;
      this.unconfirmed = write.refusals < MAX_REFUSALS ? write : undefined;
      throw error;
    }
  }
}
