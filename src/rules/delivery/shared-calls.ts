// Which deliveries share a call to a queue. Unlike a batch, a shared call waits for nothing, and its messages stay apart.
import { MAX_BATCH_BYTES } from './batch.js';

interface Limits {
  ordered: boolean;
  maxConcurrency?: number;
  rateLimit?: number;
}

/**
 * How many messages a call to the endpoint may hold, if its service takes `most`. An endpoint's own limits count
 * calls, so under them a call holds one message.
 */
export function messagesPerCall({ ordered, maxConcurrency, rateLimit }: Limits, most: number): number {
  return ordered || maxConcurrency !== undefined || rateLimit !== undefined ? 1 : most;
}

/** Cuts deliveries into calls, in order. One with a `batchLimit` was in a call that was refused whole, and goes alone. */
export function shareCalls<Item extends { bytes: number; batchLimit?: number }>(
  deliveries: Item[],
  perCall: number,
): Item[][] {
  const calls: Item[][] = [];
  let open: Item[] = [];
  let bytes = 0;
  for (const delivery of deliveries) {
    if (delivery.batchLimit !== undefined) {
      calls.push([delivery]);
      continue;
    }
    if (open.length % perCall === 0 || bytes + delivery.bytes > MAX_BATCH_BYTES) {
      [open, bytes] = [[], 0];
      calls.push(open);
    }
    open.push(delivery);
    bytes += delivery.bytes;
  }
  return calls;
}
