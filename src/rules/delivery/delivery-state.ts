import { after } from '../time.js';
import type { Outcome } from './outcome.js';
import { withJitter, type RetrySchedule } from './retry.js';

export type DeliveryStatus = 'pending' | 'delivered' | 'failed';

export const ENDPOINT_DISABLED = 'The endpoint was disabled';
export const ENDPOINT_DELETED = 'The endpoint was deleted';
export const EVENT_CANCELLED = 'The event was cancelled';
export const DELIVERY_SKIPPED = 'The delivery was skipped';
export const EVENT_EXPIRED = 'The event is past retention';
export const ATTEMPT_INTERRUPTED = 'The attempt was interrupted before it reported back';
export const ATTEMPT_UNREPORTED = 'The attempt did not report back within 5 minutes';
export const BEHIND_FAILURE = 'An earlier event of its batch failed, so it is sent again after that one';
export const NOT_ACKNOWLEDGED = 'The message was not acknowledged within a minute';
export const TRANSFORM_FAILED = 'The transform failed';

const MAX_ERROR_LENGTH = 200;

/** How an attempt ended. */
export type Ending =
  | Outcome
  /** It was sent in a batch, after an event of its sequence that failed. */
  | { kind: 'behind'; statusCode?: number }
  /** Its process is gone. */
  | { kind: 'interrupted' }
  /** Nothing was heard of it for too long. */
  | { kind: 'unreported' };

export type NextState =
  | { status: 'delivered'; statusCode?: number; lastError?: undefined }
  | { status: 'failed'; statusCode?: number; lastError: string }
  | { status: 'pending'; statusCode?: number; lastError: string; nextAttemptAt: Date };

/** Whether the operator hears of a delivery that ends so. One that ends with its endpoint or event would be noise. */
export function isNewsworthy(lastError: string): boolean {
  return ![ENDPOINT_DISABLED, ENDPOINT_DELETED, EVENT_CANCELLED].includes(lastError);
}

/** How many of a delivery's attempts count towards the end of its series. */
export function spentAttempts({
  attemptCount,
  behindCount = 0,
}: {
  attemptCount: number;
  behindCount?: number;
}): number {
  return attemptCount - behindCount;
}

/** What becomes of a delivery when an attempt has ended, with which it has spent `number`. */
export function afterAttempt(
  number: number,
  ending: Ending,
  { schedule, now, random }: { schedule: RetrySchedule; now: Date; random: number },
): NextState {
  const scheduledWait = schedule[number - 1];
  // Only the first and shortest wait is skipped, so that the series still covers its usual time.
  const usualWait = 'wasStale' in ending && number === 1 ? 0 : withJitter(scheduledWait ?? 0, random);
  const retryOrFail = (error: string, waitMs: number, statusCode?: number): NextState => {
    const failure = { statusCode, lastError: error.slice(0, MAX_ERROR_LENGTH) };
    return scheduledWait === undefined || 'isFinal' in ending
      ? { status: 'failed', ...failure }
      : { status: 'pending', ...failure, nextAttemptAt: after(now, waitMs) };
  };

  switch (ending.kind) {
    case 'delivered':
      return { status: 'delivered', statusCode: ending.statusCode };
    case 'rejected':
    case 'slowDown':
    case 'gone': {
      const { error, hint, waitMs = 0, statusCode } = ending;
      return retryOrFail(hint ? `${error}. ${hint}` : error, Math.max(usualWait, waitMs), statusCode);
    }
    case 'unreachable':
    case 'localFault':
      return retryOrFail(ending.error, usualWait);
    case 'behind':
      return {
        status: 'pending',
        statusCode: ending.statusCode,
        lastError: BEHIND_FAILURE,
        nextAttemptAt: now,
      };
    case 'interrupted':
      return retryOrFail(ATTEMPT_INTERRUPTED, 0);
    case 'unreported':
      return { status: 'failed', lastError: ATTEMPT_UNREPORTED };
  }
}
