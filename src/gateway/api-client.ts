import { Metadata, type ClientUnaryCall } from '@grpc/grpc-js';
import { fromServiceError, HooklineError, isFromHookline } from '../../clients/typescript/src/errors.js';
import {
  HealthCheckResponse_ServingStatus as ServingStatus,
  HealthService,
} from '../contract/gen/health/v1/health.js';
import { AccessServiceService } from '../contract/gen/hookline/v1/access.js';
import { Refusal, type ErrorCode } from '../rules/errors.js';
import type { ApiConnections } from './api-connections.js';

/** A test send may take 30 seconds. */
export const callDeadlineMs = 40_000;
const healthDeadlineMs = 2_000;

// gRPC's own messages name internal addresses.
function withPublicMessage({ code }: HooklineError): HooklineError {
  if (code === 'too_large') return new HooklineError(code, 'The request or its answer is too large');
  if (code === 'internal') return new HooklineError(code, 'Internal error');
  return new HooklineError('unavailable', 'Hookline cannot be reached just now; try again');
}

export interface Call extends Pick<ClientUnaryCall, 'cancel'> {
  outcome: Promise<Buffer | HooklineError>;
}

export function callApi(api: ApiConnections, path: string, request: Uint8Array, metadata: Metadata): Call {
  let settle: (outcome: Buffer | HooklineError) => void;
  const outcome = new Promise<Buffer | HooklineError>((resolve) => (settle = resolve));
  const bytes = Buffer.from(request.buffer, request.byteOffset, request.byteLength);
  const call = api.call({ path, request: bytes, metadata, timeoutMs: callDeadlineMs }, (error, answer) => {
    if (!error) settle(answer ?? Buffer.alloc(0));
    else if (isFromHookline(error)) settle(fromServiceError(error));
    else settle(Object.assign(withPublicMessage(fromServiceError(error)), { cause: error }));
  });
  return { outcome, cancel: () => call.cancel() };
}

/** The org that a key or link is confined to, if any. Throws the server's refusal of a bad one. */
export async function orgOfCaller(
  api: ApiConnections,
  authorization: string,
  requestId: string,
): Promise<string | undefined> {
  const { path, requestSerialize, responseDeserialize } = AccessServiceService.getCaller;
  const metadata = new Metadata();
  metadata.set('x-request-id', requestId);
  // Metadata takes printable ASCII only. Any other header holds no key, and the server refuses a call without one.
  if (/^[ -~]+$/.test(authorization)) metadata.set('authorization', authorization);
  const outcome = await callApi(api, path, requestSerialize({}), metadata).outcome;
  if (outcome instanceof HooklineError) throw new Refusal(outcome.code as ErrorCode, outcome.message);
  return responseDeserialize(outcome).caller?.org?.id;
}

export function isServing(api: ApiConnections): Promise<boolean> {
  const { path, requestSerialize, responseDeserialize } = HealthService.check;
  const request = requestSerialize({ service: '' });
  return new Promise((resolve) => {
    api.call({ path, request, metadata: new Metadata(), timeoutMs: healthDeadlineMs }, (_, answer) =>
      resolve(answer !== undefined && responseDeserialize(answer).status === ServingStatus.SERVING),
    );
  });
}
