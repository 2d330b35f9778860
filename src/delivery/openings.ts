import { MINUTE } from '../rules/time.js';
import type { Opening } from '../store/delivery-row.js';

// Longer than MongoDB lets a transaction live, after which a write cannot land any more.
const DOUBT_MS = 2 * MINUTE;

/** Numbers this worker's writes that begin attempts, and remembers those that failed yet may have landed. */
export class Openings {
  private lastClaim = 0;
  private readonly doubtedUntil = new Map<number, number>();

  constructor(readonly workerId: string) {}

  next(now: Date): Opening {
    return { workerId: this.workerId, claim: ++this.lastClaim, startedAt: now };
  }

  /** Nobody will send this write's attempts, so any that it did begin are to be reported as interrupted. */
  abandon({ claim }: Opening): void {
    this.doubtedUntil.set(claim, performance.now() + DOUBT_MS);
  }

  abandoned(): number[] {
    return [...this.doubtedUntil.keys()];
  }

  /** Call after a search for abandoned attempts has succeeded. */
  forgetOld(): void {
    for (const [claim, until] of this.doubtedUntil)
      if (until < performance.now()) this.doubtedUntil.delete(claim);
  }
}
