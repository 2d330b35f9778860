import { succeeded } from '../rules/delivery-state.js';
import { MINUTE, startOfHour } from '../rules/time.js';
import type { Lane } from '../store/delivery-row.js';
import type { Stats, StatsBucket } from '../store/stats.js';
import type { Sent } from './signed-send.js';

// With few busy endpoints every bucket is written at each flush; with many, each once a minute.
const BUCKETS_PER_FLUSH = 50;
const MAX_AGE_MS = MINUTE;

/** Sums attempts in memory, so that charts cost no write for each attempt. A crash loses only counts. */
export class StatsBuffer {
  private readonly unwritten = new Map<string, { bucket: StatsBucket; since: number }>();

  constructor(private readonly stats: Stats) {}

  add({ orgId, endpointId }: Lane, { outcome, startedAt, durationMs }: Sent): void {
    const hour = startOfHour(startedAt);
    const key = `${endpointId} ${hour.getTime()}`;
    const entry = this.unwritten.get(key) ?? {
      bucket: { orgId, endpointId, hour, succeeded: 0, failed: 0, totalDurationMs: 0, maxDurationMs: 0 },
      since: performance.now(),
    };
    this.unwritten.set(key, entry);
    entry.bucket[succeeded(outcome) ? 'succeeded' : 'failed'] += 1;
    entry.bucket.totalDurationMs += durationMs;
    entry.bucket.maxDurationMs = Math.max(entry.bucket.maxDurationMs, durationMs);
  }

  /** Writes the oldest buckets, and all that have waited too long. */
  flush(atLeast = BUCKETS_PER_FLUSH): Promise<void> {
    const buckets: StatsBucket[] = [];
    for (const [key, { bucket, since }] of this.unwritten) {
      if (buckets.length >= atLeast && performance.now() - since < MAX_AGE_MS) break;
      buckets.push(bucket);
      this.unwritten.delete(key);
    }
    return this.stats.add(buckets);
  }
}
