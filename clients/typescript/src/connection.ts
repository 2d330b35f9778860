import { Client, credentials, Metadata, status, type ServiceError } from '@grpc/grpc-js';
import { parseAddress } from './address.js';
import { fromServiceError, HooklineError, isFromHookline } from './errors.js';
import { cancelled } from './retry.js';

export interface Method<Request, Response> {
  path: string;
  requestSerialize: (request: Request) => Buffer;
  responseDeserialize: (bytes: Buffer) => Response;
}

interface Try {
  timeoutMs: number;
  signal?: AbortSignal;
  idempotencyKey?: string;
  /** How long the request asks the server to wait. It comes on top of the timeout. */
  waitMs?: number;
}

const channelOptions = {
  'grpc.max_receive_message_length': 64 * 1024 * 1024,
  'grpc.initial_reconnect_backoff_ms': 200,
  'grpc.max_reconnect_backoff_ms': 2000,
  // Without pings a stream would wait for ever on a connection that has silently died.
  'grpc.keepalive_time_ms': 30_000,
  'grpc.service_config_disable_resolution': 1,
};

// How gRPC reports a connection that failed or broke in the middle of a call.
const connectionFailures = [status.UNAVAILABLE, status.DEADLINE_EXCEEDED, status.CANCELLED, status.INTERNAL];

/** One authenticated gRPC channel. Each call is made once. */
export class Connection {
  // Private to the runtime too, so that logging a client does not print its key.
  readonly #metadata = new Metadata();
  readonly #client: Client;
  readonly #authority: string;
  readonly #closing = new Set<() => void>();
  #isClosed = false;

  constructor(address: string, key: string, ca?: string | Buffer) {
    const { authority, tls } = parseAddress(address);
    if (ca && !tls) throw new TypeError('A CA certificate needs an https:// address');
    if (!/^[!-~]+$/.test(key)) throw new TypeError('The key holds a space or a character that no key has');
    this.#metadata.set('authorization', `Bearer ${key}`);
    this.#authority = authority;
    this.#client = new Client(
      `dns:${authority}`,
      tls ? credentials.createSsl(ca ? Buffer.from(ca) : null) : credentials.createInsecure(),
      // A proxy from the environment would see a plaintext key.
      { ...channelOptions, 'grpc.enable_http_proxy': tls ? 1 : 0 },
    );
  }

  unary<Response>(
    method: Method<never, Response>,
    request: Buffer,
    { timeoutMs, signal, idempotencyKey, waitMs = 0 }: Try,
  ): Promise<Response> {
    const metadata = this.#metadata.clone();
    if (idempotencyKey) metadata.set('idempotency-key', idempotencyKey);
    return new Promise((resolve, reject) => {
      if (this.#isClosed || signal?.aborted) throw cancelled();
      const call = this.#client.makeUnaryRequest(
        method.path,
        () => request,
        method.responseDeserialize,
        undefined,
        metadata,
        { deadline: Date.now() + timeoutMs + waitMs },
        (error, response) => {
          signal?.removeEventListener('abort', cancel);
          const wasClosed = this.#closing.delete(cancel) && this.#isClosed;
          if (error) reject(signal?.aborted || wasClosed ? cancelled() : this.#explain(error));
          else resolve(response as Response);
        },
      );
      const cancel = () => call.cancel();
      signal?.addEventListener('abort', cancel);
      // Like a stream, a call that waits would keep a closed client's process alive.
      if (waitMs > 0) this.#closing.add(cancel);
    });
  }

  async *stream<Response>(
    method: Method<never, Response>,
    request: Buffer,
    signal?: AbortSignal,
  ): AsyncGenerator<Response, void> {
    const isOver = () => this.#isClosed || signal?.aborted;
    if (isOver()) throw cancelled();
    const { path, responseDeserialize } = method;
    const call = this.#client.makeServerStreamRequest(
      path,
      () => request,
      responseDeserialize,
      undefined,
      this.#metadata,
    );
    const cancel = () => call.cancel();
    // Cancelling raises an error after the loop has stopped listening.
    call.on('error', () => undefined);
    signal?.addEventListener('abort', cancel);
    this.#closing.add(cancel);
    try {
      for await (const message of call) {
        if (isOver()) break;
        yield message as Response;
      }
    } catch (error) {
      if (!isOver()) throw this.#explain(error as ServiceError);
    } finally {
      signal?.removeEventListener('abort', cancel);
      this.#closing.delete(cancel);
      cancel();
    }
    if (isOver()) throw cancelled();
  }

  close(): void {
    this.#isClosed = true;
    for (const cancel of this.#closing) cancel();
    this.#client.close();
  }

  #explain(error: ServiceError): HooklineError {
    if (isFromHookline(error) || !connectionFailures.includes(error.code)) return fromServiceError(error);
    return new HooklineError(
      'unavailable',
      `No gRPC answer from Hookline at ${this.#authority}: ${error.details}`,
    );
  }
}
