import { Client, Metadata, type ChannelCredentials, type ClientUnaryCall } from '@grpc/grpc-js';
import { fromServiceError, HooklineError } from '../../clients/typescript/src/errors.js';
import {
  HealthCheckResponse_ServingStatus as ServingStatus,
  HealthService,
} from '../contract/gen/health/v1/health.js';
import { AccessServiceService } from '../contract/gen/hookline/v1/access.js';
import { Refusal, type ErrorCode } from '../rules/errors.js';
import { openApiChannel } from './api-channel.js';

/** A test send may take 30 seconds. */
export const callDeadlineMs = 40_000;
const healthDeadlineMs = 2_000;

const unchanged = (bytes: Buffer) => bytes;

export function connectToApi(address: string, credentials: ChannelCredentials, keepAliveMs = 10_000): Client {
  return new Client(address, credentials, {
    channelOverride: openApiChannel(address, credentials, keepAliveMs),
  });
}

// gRPC's own messages name internal addresses.
function withPublicMessage({ code }: HooklineError): HooklineError {
  if (code === 'too_large') return new HooklineError(code, 'The request or its answer is too large');
  if (code === 'internal') return new HooklineError(code, 'Internal error');
  return new HooklineError('unavailable', 'Hookline cannot be reached just now; try again');
}

export interface Call extends Pick<ClientUnaryCall, 'cancel'> {
  outcome: Promise<Buffer | HooklineError>;
}

export function callApi(client: Client, path: string, request: Uint8Array, metadata: Metadata): Call {
  let settle: (outcome: Buffer | HooklineError) => void;
  const outcome = new Promise<Buffer | HooklineError>((resolve) => (settle = resolve));
  const bytes = Buffer.from(request.buffer, request.byteOffset, request.byteLength);
  const options = { deadline: Date.now() + callDeadlineMs };
  const call = client.makeUnaryRequest(
    path,
    unchanged,
    unchanged,
    bytes,
    metadata,
    options,
    (error, answer) => {
      if (!error) settle(answer ?? Buffer.alloc(0));
      else if (error.metadata.get('grpc-status-details-bin').length > 0) settle(fromServiceError(error));
      else settle(Object.assign(withPublicMessage(fromServiceError(error)), { cause: error }));
    },
  );
  return { outcome, cancel: () => call.cancel() };
}

/** The org that a key or link is confined to, if any. Throws the server's refusal of a bad one. */
export async function orgOfCaller(
  client: Client,
  authorization: string,
  requestId: string,
): Promise<string | undefined> {
  const { path, requestSerialize, responseDeserialize } = AccessServiceService.getCaller;
  const metadata = new Metadata();
  metadata.set('x-request-id', requestId);
  // Metadata takes printable ASCII only. Any other header holds no key, and the server refuses a call without one.
  if (/^[ -~]+$/.test(authorization)) metadata.set('authorization', authorization);
  const outcome = await callApi(client, path, requestSerialize({}), metadata).outcome;
  if (outcome instanceof HooklineError) throw new Refusal(outcome.code as ErrorCode, outcome.message);
  return responseDeserialize(outcome).caller?.org?.id;
}

export function isServing(client: Client): Promise<boolean> {
  const { path, requestSerialize, responseDeserialize } = HealthService.check;
  const options = { deadline: Date.now() + healthDeadlineMs };
  return new Promise((resolve) => {
    client.makeUnaryRequest(
      path,
      requestSerialize,
      responseDeserialize,
      { service: '' },
      options,
      (_, answer) => resolve(answer?.status === ServingStatus.SERVING),
    );
  });
}
