// A gRPC server whose answers the test chooses, for what a healthy Hookline cannot be made to do on demand.
import { create, fromBinary, toBinary, toJson, type JsonValue } from '@bufbuild/protobuf';
import {
  credentials,
  Metadata,
  Server,
  ServerCredentials,
  status,
  type ServerUnaryCall,
} from '@grpc/grpc-js';
import { HealthImplementation } from 'grpc-health-check';
import { pino } from 'pino';
import {
  BadRequest,
  ErrorInfo,
  RetryInfo,
} from '../../clients/typescript/src/gen/google/rpc/error_details.js';
import { Status } from '../../clients/typescript/src/gen/google/rpc/status.js';
import { grpcPath, methods } from '../../src/contract/descriptors.js';
import { startGateway, type GatewayOptions } from '../../src/gateway/server.js';
import { reservePort } from '../support/ports.js';

export interface ReceivedCall {
  rpc: string;
  /** The request in protobuf's own JSON form, with proto field names. */
  request: JsonValue;
  call: ServerUnaryCall<Buffer, Buffer>;
}

/** An error as Hookline's server sends it. */
export function richError(reason: string, message: string, violations: object[] = [], retrySeconds?: number) {
  const pack = (name: string, value: Uint8Array) => ({
    typeUrl: `type.googleapis.com/google.rpc.${name}`,
    value: Buffer.from(value),
  });
  const details = [
    pack('ErrorInfo', ErrorInfo.encode(ErrorInfo.fromPartial({ reason })).finish()),
    pack('BadRequest', BadRequest.encode(BadRequest.fromPartial({ fieldViolations: violations })).finish()),
  ];
  if (retrySeconds) {
    details.push(
      pack('RetryInfo', RetryInfo.encode({ retryDelay: { seconds: retrySeconds, nanos: 0 } }).finish()),
    );
  }
  const code = status.FAILED_PRECONDITION;
  const metadata = new Metadata();
  metadata.set('grpc-status-details-bin', Buffer.from(Status.encode({ code, message, details }).finish()));
  return Object.assign(new Error(message), { code, metadata });
}

export async function startScriptedApi(options: Partial<GatewayOptions> = {}) {
  const script = {
    /** Every call but GetCaller, which the gateway also makes of its own accord. */
    calls: [] as ReceivedCall[],
    /** The names of all calls. */
    rpcs: [] as string[],
    answer: (() => ({})) as (received: ReceivedCall) => object | Promise<object>,
  };
  const health = new HealthImplementation({ '': 'SERVING' });
  const unchanged = (bytes: Buffer) => bytes;

  async function listen(port: number) {
    const server = new Server({ 'grpc.max_receive_message_length': 16 * 1024 * 1024 });
    health.addToServer(server);
    for (const method of methods) {
      const handle = async (call: ReceivedCall['call'], done: (error: unknown, answer?: Buffer) => void) => {
        const message = fromBinary(method.input, call.request);
        const request = toJson(method.input, message, { useProtoFieldName: true });
        const received = { rpc: method.name, request, call };
        script.rpcs.push(method.name);
        if (method.name !== 'GetCaller') script.calls.push(received);
        const answer = await script.answer(received);
        if (answer instanceof Error) done(answer);
        else done(null, Buffer.from(toBinary(method.output, create(method.output, { ...answer }))));
      };
      server.register(grpcPath(method), handle, unchanged, unchanged, 'unary');
    }
    const bound = await new Promise<number>((resolve, reject) =>
      server.bindAsync(`127.0.0.1:${port}`, ServerCredentials.createInsecure(), (error, chosen) =>
        error ? reject(error) : resolve(chosen),
      ),
    );
    return { server, port: bound };
  }

  let api = await listen(await reservePort());
  const logLines: string[] = [];
  const gateway = await startGateway({
    host: '127.0.0.1',
    port: 0,
    apiAddress: `127.0.0.1:${api.port}`,
    apiCredentials: credentials.createInsecure(),
    frameAncestors: [],
    log: pino({ level: 'debug' }, { write: (line) => void logLines.push(line) }),
    ...options,
  });

  async function send(method: string, path: string, body?: string | Buffer, headers = {}) {
    const response = await fetch(`http://127.0.0.1:${gateway.port}${path}`, { method, body, headers });
    const text = await response.text();
    return { status: response.status, headers: response.headers, text, json: text && JSON.parse(text) };
  }

  return Object.assign(script, {
    apiPort: api.port,
    gateway,
    health,
    logLines,
    send,
    reset() {
      script.calls = [];
      script.rpcs = [];
      script.answer = () => ({});
    },
    stopApi: () => api.server.forceShutdown(),
    async restartApi() {
      api = await listen(api.port);
    },
    async close() {
      await gateway.close();
      api.server.forceShutdown();
    },
  });
}

export type ScriptedApi = Awaited<ReturnType<typeof startScriptedApi>>;
