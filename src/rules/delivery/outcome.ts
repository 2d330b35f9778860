/** The receiver has answered, and has not taken the message. */
export interface Refused {
  /** `slowDown` also throttles the endpoint, and `gone` disables it. */
  kind: 'rejected' | 'slowDown' | 'gone';
  error: string;
  /** A likely cause. */
  hint?: string;
  /** Only for the record. No rule goes by it. */
  statusCode?: number;
  /** How long the receiver has asked to be left alone. */
  waitMs?: number;
  /** The receiver refused a token that it had taken before, so a new token may do. */
  wasStale?: true;
  /** The receiver can never take this message, as when it is too large. That says nothing of its health. */
  isFinal?: true;
}

export type Unanswered =
  /** With `wasStale`, a kept-alive connection was closed just as the request was written, which any server may do. */
  | { kind: 'unreachable'; error: string; wasStale?: true }
  /** The fault is Hookline's or its operator's, and says nothing about the receiver. */
  | { kind: 'localFault'; error: string };

/** What came of handing a message to its destination, of whatever kind. Retries, health and metrics go by this. */
export type Outcome = { kind: 'delivered'; statusCode?: number } | Refused | Unanswered;

export function isUnanswered(outcome: { kind: string }): outcome is Unanswered {
  return outcome.kind === 'unreachable' || outcome.kind === 'localFault';
}

export function statusCodeOf(outcome: { kind: string; statusCode?: number }): number | undefined {
  return outcome.statusCode;
}
