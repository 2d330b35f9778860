import type { Outcome, Refused } from '../../rules/delivery/outcome.js';
import { retryAfterMs } from '../../rules/delivery/retry.js';
import { type HttpResult, isRedirect } from '../../rules/network/http-result.js';

const KINDS_BY_STATUS: Record<number, Refused['kind']> = {
  410: 'gone',
  429: 'slowDown',
  502: 'slowDown',
  504: 'slowDown',
};

/** Puts what HTTP said in the words that every destination uses. */
export function outcomeOf(result: HttpResult, now: Date): Outcome {
  if (result.kind !== 'rejected') return result;
  const { retryAfter, ...rejection } = result;
  const { statusCode } = result;
  return {
    ...rejection,
    kind: KINDS_BY_STATUS[statusCode] ?? 'rejected',
    error: `The endpoint answered ${statusCode}${isRedirect(statusCode) ? ', and redirects are not followed' : ''}`,
    waitMs: retryAfterMs(retryAfter, now),
  };
}
