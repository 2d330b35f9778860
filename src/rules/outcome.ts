/** What came of handing a request to its destination. Retries, health and metrics all switch on the kind. */
export type Outcome =
  | { kind: 'delivered'; statusCode: number }
  | { kind: 'rejected'; statusCode: number; retryAfter?: string }
  /** With `wasStale`, a kept-alive connection was closed just as the request was written, which any server may do. */
  | { kind: 'unreachable'; error: string; wasStale?: true }
  /** The fault is Hookline's or its operator's, and says nothing about the receiver. */
  | { kind: 'localFault'; error: string };

/** The error of an outcome that `wasStale`. */
export const STALE_CONNECTION = 'The receiver closed a kept-alive connection just as the request was sent';

export const isSuccess = (statusCode: number): boolean => statusCode >= 200 && statusCode < 300;

export function outcomeOfStatus(statusCode: number, retryAfter?: string): Outcome {
  return isSuccess(statusCode)
    ? { kind: 'delivered', statusCode }
    : { kind: 'rejected', statusCode, retryAfter };
}
