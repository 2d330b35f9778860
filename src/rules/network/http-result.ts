import type { Unanswered } from '../delivery/outcome.js';
import { maskUrl } from './masked-url.js';

/** What came of one HTTP request. */
export type HttpResult =
  | { kind: 'delivered'; statusCode: number }
  /** With `wasStale`, the receiver refused an OAuth token that it had taken before. A `hint` names a likely cause. */
  | { kind: 'rejected'; statusCode: number; retryAfter?: string; hint?: string; wasStale?: true }
  | Unanswered;

/** The error of an `unreachable` result that `wasStale`. */
export const STALE_CONNECTION = 'The receiver closed a kept-alive connection just as the request was sent';

export const isSuccess = (statusCode: number): boolean => statusCode >= 200 && statusCode < 300;

export const isRedirect = (statusCode: number): boolean => statusCode >= 300 && statusCode < 400;

const MAX_SHOWN_LOCATION = 120;

/** Says where a redirect leads. That URL may be a credential like the endpoint's own, so it is masked. */
export function describeRedirect(location: string, from: string): string | undefined {
  const url = URL.parse(location, from);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  const masked = maskUrl(url.origin + url.pathname);
  return `It leads to ${masked.length > MAX_SHOWN_LOCATION ? `${masked.slice(0, MAX_SHOWN_LOCATION)}…` : masked}`;
}

export function resultOfStatus(statusCode: number, retryAfter?: string, successCodes?: number[]): HttpResult {
  return isSuccess(statusCode) || successCodes?.includes(statusCode)
    ? { kind: 'delivered', statusCode }
    : { kind: 'rejected', statusCode, retryAfter };
}
