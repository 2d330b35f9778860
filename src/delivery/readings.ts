import { Batcher } from '../concurrency/batcher.js';
import type { Uses } from '../context.js';
import { SECOND } from '../rules/time.js';
import type { Endpoint } from '../store/endpoints.js';
import type { ThroughOutages } from './through-outages.js';

/** An endpoint as a read found it. */
export interface Reading {
  /** Absent if it has been deleted. */
  endpoint: Endpoint | undefined;
  /** When the read began, by the monotonic clock. */
  readAt: number;
}

/** A request leaves only on a reading that is younger than this, however slow its count or its turn was. */
const MAX_AGE_MS = SECOND;

export async function readEndpoints({ store }: Uses<'store'>, ids: string[]): Promise<Reading[]> {
  const readAt = performance.now();
  const found = await store.endpoints.withIds([...new Set(ids)]);
  const byId = new Map(found.map((endpoint) => [endpoint._id, endpoint]));
  return ids.map((id) => ({ endpoint: byId.get(id), readAt }));
}

/** Returns the function that reads an endpoint again if its reading is too old. Concurrent calls share the read. */
export function createRefresher(context: Uses<'store'>, throughOutages: ThroughOutages) {
  const readAll = (ids: string[]) => throughOutages('read endpoints', () => readEndpoints(context, ids));
  const reads = new Batcher(readAll, { maxWeight: Infinity });
  return async (id: string, reading: Reading): Promise<Reading> => {
    while (performance.now() - reading.readAt > MAX_AGE_MS) reading = await reads.add(id);
    return reading;
  };
}
