import {
  Client,
  connectivityState,
  type ChannelCredentials,
  type ClientUnaryCall,
  type Metadata,
  type requestCallback,
} from '@grpc/grpc-js';
import { isFromHookline } from '../../clients/typescript/src/errors.js';

/**
 * Node's HTTP/2 server drops a connection, with all its calls, when 1,000 are cancelled in quick succession. Any REST
 * caller can cancel a call by hanging up, so a connection takes no call that could bring it near that number.
 */
const MOST_CANCELLED = 900;

interface Connection {
  client: Client;
  open: number;
  /** Calls that ended with no answer from the API, and so may have been cancelled. */
  unanswered: number;
  wasConnecting: boolean;
}

const unchanged = (bytes: Buffer) => bytes;

/** New calls share one connection to the API. A connection that has been replaced closes after its last call. */
export class ApiConnections {
  private readonly all = new Set<Connection>();
  private current: Connection;
  private readonly watchdog: NodeJS.Timeout;

  constructor(
    private readonly address: string,
    private readonly credentials: ChannelCredentials,
    private readonly keepAliveMs = 10_000,
  ) {
    this.current = this.connect();
    this.watchdog = setInterval(() => this.dropSilent(), keepAliveMs).unref();
  }

  call(
    {
      path,
      request,
      metadata,
      timeoutMs,
    }: { path: string; request: Buffer; metadata: Metadata; timeoutMs: number },
    done: requestCallback<Buffer>,
  ): ClientUnaryCall {
    const connection = this.current;
    const options = { deadline: Date.now() + timeoutMs };
    const call = connection.client.makeUnaryRequest(
      path,
      unchanged,
      unchanged,
      request,
      metadata,
      options,
      (error, answer) => {
        connection.open--;
        if (error && !isFromHookline(error)) connection.unanswered++;
        if (connection !== this.current && connection.open === 0) this.drop(connection);
        done(error, answer);
      },
    );
    connection.open++;
    if (connection.open + connection.unanswered >= MOST_CANCELLED) this.current = this.connect();
    return call;
  }

  close(): void {
    clearInterval(this.watchdog);
    for (const connection of this.all) this.drop(connection);
  }

  private connect(): Connection {
    const client = new Client(this.address, this.credentials, {
      'grpc.max_receive_message_length': 16 * 1024 * 1024,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 1_000,
      'grpc.keepalive_time_ms': this.keepAliveMs,
      'grpc.keepalive_timeout_ms': this.keepAliveMs,
      'grpc.keepalive_permit_without_calls': 1,
      // From the shared pool, a new client would get the socket of the client that it replaces.
      'grpc.use_local_subchannel_pool': 1,
      // Keys must not travel through whatever `http_proxy` names.
      'grpc.enable_http_proxy': 0,
    });
    const connection = { client, open: 0, unanswered: 0, wasConnecting: false };
    this.all.add(connection);
    return connection;
  }

  private drop(connection: Connection): void {
    if (this.all.delete(connection)) connection.client.close();
  }

  /** Pings end a connection that stops answering, but grpc-js would wait for ever on a new one that never says a word. */
  private dropSilent(): void {
    for (const connection of [...this.all]) {
      const state = connection.client.getChannel().getConnectivityState(false);
      const isConnecting = state !== connectivityState.READY && state !== connectivityState.IDLE;
      if (isConnecting && connection.wasConnecting) {
        if (connection === this.current) this.current = this.connect();
        this.drop(connection);
      }
      connection.wasConnecting = isConnecting;
    }
  }
}
