export type ErrorCode =
  | 'validation_failed'
  | 'unauthenticated'
  | 'forbidden'
  | 'not_found'
  | 'endpoint_disabled'
  | 'event_cancelled'
  | 'wrong_state'
  | 'limit_reached'
  | 'idempotency_conflict'
  | 'already_exists'
  | 'too_large'
  | 'overloaded'
  | 'unavailable'
  | 'internal';

export interface Violation {
  path: string;
  message: string;
}

/** A refusal whose message is safe to show to the caller. */
export class Refusal extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: Violation[] = [],
  ) {
    super(message);
  }
}

export function invalid(path: string, message: string): Refusal {
  return new Refusal('validation_failed', message, [{ path, message }]);
}

export function tooLarge(path: string, message: string): Refusal {
  return new Refusal('too_large', message, [{ path, message }]);
}

export function notFound(what: string): Refusal {
  return new Refusal('not_found', `No such ${what}`);
}
