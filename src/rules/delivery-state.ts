import { retryAfterMs, withJitter, type RetrySchedule } from './retry.js';
import { after } from './time.js';

export type DeliveryStatus = 'pending' | 'delivered' | 'failed';

export const ENDPOINT_DISABLED = 'The endpoint was disabled';
export const ENDPOINT_DELETED = 'The endpoint was deleted';
export const EVENT_EXPIRED = 'The event is past retention';
export const ATTEMPT_INTERRUPTED = 'The attempt was interrupted before it reported back';
export const ATTEMPT_UNREPORTED = 'The attempt did not report back within 5 minutes';

const MAX_ERROR_LENGTH = 200;

export type Outcome = { statusCode: number; retryAfter?: string } | { error: string };

/** How an attempt ended: with an outcome, with its process gone, or with no word for too long. */
export type Ending = Outcome | 'interrupted' | 'unreported';

export type NextState =
  | { status: 'delivered'; statusCode: number; lastError?: undefined }
  | { status: 'failed'; statusCode?: number; lastError: string }
  | { status: 'pending'; statusCode?: number; lastError: string; nextAttemptAt: Date };

export function succeeded(outcome: Outcome): boolean {
  return 'statusCode' in outcome && outcome.statusCode >= 200 && outcome.statusCode < 300;
}

/** Whether the operator hears of a delivery that ends so. One that ends with its endpoint would only add noise. */
export function isNewsworthy(lastError: string): boolean {
  return lastError !== ENDPOINT_DISABLED && lastError !== ENDPOINT_DELETED;
}

function describe(statusCode: number): string {
  const isRedirect = statusCode >= 300 && statusCode < 400;
  return `The endpoint answered ${statusCode}${isRedirect ? ', and redirects are not followed' : ''}`;
}

/** What becomes of a delivery when the attempt with this number, counted from 1, has ended. */
export function afterAttempt(
  number: number,
  ending: Ending,
  { schedule, now, random }: { schedule: RetrySchedule; now: Date; random: number },
): NextState {
  const scheduledWait = schedule[number - 1];
  const retryOrFail = (failure: { statusCode?: number; lastError: string }, waitMs: number): NextState =>
    scheduledWait === undefined
      ? { status: 'failed', ...failure }
      : { status: 'pending', ...failure, nextAttemptAt: after(now, waitMs) };

  if (ending === 'unreported') return { status: 'failed', lastError: ATTEMPT_UNREPORTED };
  if (ending === 'interrupted') return retryOrFail({ lastError: ATTEMPT_INTERRUPTED }, 0);

  const waitMs = withJitter(scheduledWait ?? 0, random);
  if ('error' in ending) return retryOrFail({ lastError: ending.error.slice(0, MAX_ERROR_LENGTH) }, waitMs);

  const { statusCode, retryAfter } = ending;
  if (succeeded(ending)) return { status: 'delivered', statusCode };
  return retryOrFail(
    { statusCode, lastError: describe(statusCode) },
    Math.max(waitMs, retryAfterMs(retryAfter, now)),
  );
}
