import { pause } from '../../concurrency/waiting.js';

// A little over a second, which absorbs late timers and some of the network's jitter.
const PERIOD_MS = 1020;
const CATCH_UP_MS = 5;

/** A claim starts this long before its first send is due, about the time that it takes. */
const CLAIM_LEAD_MS = 50;

/** A tenth of a second's worth, so that no attempt is sent long after it was marked begun. */
export function batchSizeAt(rateLimit: number | undefined): number {
  return rateLimit === undefined ? Infinity : Math.ceil(rateLimit / 10);
}

/** Spaces an endpoint's sends evenly, so that no second holds more than its rate limit. */
export class Pacer {
  private nextSendAt = 0;

  async beforeSend(rateLimit: number): Promise<void> {
    await this.until(this.nextSendAt);
    this.nextSendAt = Math.max(this.nextSendAt, performance.now() - CATCH_UP_MS) + PERIOD_MS / rateLimit;
  }

  beforeClaim(): Promise<void> {
    return this.until(this.nextSendAt - CLAIM_LEAD_MS);
  }

  /** The job keeps its lock until the next send is allowed, so its next owner needs to know nothing. */
  beforeUnlock(): Promise<void> {
    return this.until(this.nextSendAt);
  }

  private async until(time: number): Promise<void> {
    while (performance.now() < time) await pause(time - performance.now());
  }
}
