import { Client, type ChannelCredentials, type ClientUnaryCall, type Metadata } from '@grpc/grpc-js';
import { fromServiceError, HooklineError } from '../../clients/typescript/src/errors.js';
import {
  HealthCheckResponse_ServingStatus as ServingStatus,
  HealthService,
} from '../../clients/typescript/src/gen/health/v1/health.js';

/** A test send may take 30 seconds. */
export const callDeadlineMs = 40_000;
const healthDeadlineMs = 2_000;

const unchanged = (bytes: Buffer) => bytes;

export function connectToApi(address: string, credentials: ChannelCredentials): Client {
  return new Client(address, credentials, {
    'grpc.max_receive_message_length': 16 * 1024 * 1024,
    'grpc.initial_reconnect_backoff_ms': 100,
    'grpc.max_reconnect_backoff_ms': 1_000,
    // Keys must not travel through whatever `http_proxy` names.
    'grpc.enable_http_proxy': 0,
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
