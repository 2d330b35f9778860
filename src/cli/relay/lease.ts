import { randomUUID } from 'node:crypto';
import type { Source } from './source.js';

const LEASE_MS = 10_000;

/**
 * Lets one relay work while the others stand by, so that two batches of an org are not under way at once.
 * It serves order alone: the idempotency keys see to it that a row sent twice is one event.
 */
export class Lease {
  private readonly holder = randomUUID();
  private heldUntil = 0;

  constructor(private readonly source: Source) {}

  get isHeld(): boolean {
    return performance.now() < this.heldUntil;
  }

  async renew(): Promise<'gained' | 'kept' | 'refused'> {
    const askedAt = performance.now();
    const isGranted = await this.source.lease(this.holder, LEASE_MS);
    const wasHeld = this.isHeld;
    this.heldUntil = isGranted ? askedAt + LEASE_MS : 0;
    if (!isGranted) return 'refused';
    return wasHeld ? 'kept' : 'gained';
  }

  async release(): Promise<void> {
    if (!this.isHeld) return;
    this.heldUntil = 0;
    await this.source.lease(this.holder, 0);
  }
}
