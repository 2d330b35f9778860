import { status, type ServiceError } from '@grpc/grpc-js';
import { BadRequest, ErrorInfo, RetryInfo } from './gen/google/rpc/error_details.js';
import { Status } from './gen/google/rpc/status.js';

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
  | 'cancelled'
  | 'internal';

export interface ErrorDetail {
  /** The field at fault, such as `event_types[0]`. */
  path: string;
  message: string;
}

/** A call that Hookline refused, or that did not reach it. */
export class HooklineError extends Error {
  override readonly name = 'HooklineError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: ErrorDetail[] = [],
    /** How long the server asks the caller to wait before trying again. */
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}

// Errors that gRPC itself raises carry no ErrorInfo.
const transportCodes: Partial<Record<status, ErrorCode>> = {
  [status.UNAVAILABLE]: 'unavailable',
  [status.DEADLINE_EXCEEDED]: 'unavailable',
  [status.RESOURCE_EXHAUSTED]: 'too_large',
  [status.CANCELLED]: 'cancelled',
};

export const isFromHookline = (error: ServiceError): boolean =>
  error.metadata.get('grpc-status-details-bin').length > 0;

export function fromServiceError(error: ServiceError): HooklineError {
  const [trailer] = error.metadata.get('grpc-status-details-bin');
  const packed = trailer instanceof Buffer ? Status.decode(trailer).details : [];
  const unpack = <T>(name: string, type: { decode(bytes: Uint8Array): T }): T | undefined => {
    const found = packed.find(({ typeUrl }) => typeUrl.endsWith(`/google.rpc.${name}`));
    return found && type.decode(found.value);
  };
  const reason = unpack('ErrorInfo', ErrorInfo)?.reason.toLowerCase() as ErrorCode | undefined;
  const violations = unpack('BadRequest', BadRequest)?.fieldViolations ?? [];
  return new HooklineError(
    reason ?? transportCodes[error.code] ?? 'internal',
    error.details,
    violations.map(({ field, description }) => ({ path: field, message: description })),
    unpack('RetryInfo', RetryInfo)?.retryDelay?.seconds,
  );
}
