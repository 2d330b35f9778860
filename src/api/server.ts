import { promisify } from 'node:util';
import { toBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import {
  Server,
  type sendUnaryData,
  type ServerCredentials,
  type ServerDuplexStream,
  type UntypedHandleCall,
} from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { HealthImplementation } from 'grpc-health-check';
import { descriptorSet, grpcPath, methods } from '../contract/descriptors.js';
import { MAX_OPEN_PULLS } from '../engine/pull/pulls.js';
import { Refusal } from '../rules/errors.js';
import { within } from '../support/concurrency/waiting.js';
import type { ApiContext, Call, Handlers } from './call.js';
import { auditHandlers } from './handlers/audit.js';
import { catalogHandlers } from './handlers/catalog.js';
import { deliveryHandlers } from './handlers/deliveries.js';
import { emitHandlers, MAX_BATCH_BYTES } from './handlers/emit.js';
import { eventHandlers } from './handlers/events.js';
import { keyHandlers } from './handlers/keys.js';
import { linkHandlers } from './handlers/links.js';
import { operationHandlers } from './handlers/operations.js';
import { orgHandlers } from './handlers/orgs.js';
import { overviewHandlers } from './handlers/overview.js';
import { pauseHandlers } from './handlers/pauses.js';
import { previewHandlers } from './handlers/preview.js';
import { pullHandlers } from './handlers/pull.js';
import { resendHandlers } from './handlers/resend.js';
import { streamHandlers, type StreamHandlers } from './handlers/streams.js';
import { troubledHandlers } from './handlers/troubled.js';
import { usageHandlers } from './handlers/usage.js';
import { webhookHandlers } from './handlers/webhooks.js';
import { createAuthenticator } from './pipeline/authenticate.js';
import { definitionOf, type definitions } from './pipeline/definitions.js';
import { screenOf } from './pipeline/event-data.js';
import { createPipeline } from './pipeline/pipeline.js';
import type { Incoming } from './pipeline/receive-request.js';
import { toStatus } from './pipeline/status.js';
import { wireLimits } from './pipeline/wire-limits.js';
import { Streams, type Stream } from './streams.js';

export interface ApiServer {
  /** Returns the port. */
  listen(address: string, credentials: ServerCredentials): Promise<number>;
  /** While not ready, calls get `unavailable` at once and the health service says so. */
  setReady(ready: boolean): void;
  /** Stops listening, ends the streams and lets other calls finish. */
  close(): Promise<void>;
}

// Enough for a test send, the longest call.
const CLOSE_LIMIT_MS = 40_000;

type UnaryName = Exclude<keyof typeof definitions, keyof StreamHandlers>;

const unchanged = (bytes: Buffer) => bytes;

function allHandlers(
  context: ApiContext,
  adminKey: string,
): Handlers<typeof definitions, UnaryName> & StreamHandlers {
  return {
    ...orgHandlers(context),
    ...linkHandlers(context, adminKey),
    ...emitHandlers(context),
    ...eventHandlers(context),
    ...catalogHandlers(context),
    ...webhookHandlers(context),
    ...resendHandlers(context),
    ...previewHandlers(context),
    ...pullHandlers(context),
    ...deliveryHandlers(context),
    ...streamHandlers(context),
    ...keyHandlers(context),
    ...pauseHandlers(context),
    ...operationHandlers(context),
    ...troubledHandlers(context),
    ...overviewHandlers(context),
    ...usageHandlers(context),
    ...auditHandlers(context),
  };
}

function addReflection(server: Server): void {
  // The library's documented input, a loaded package, gives descriptors that grpcurl and buf cannot call with.
  const fileDescriptorProtos = descriptorSet.file.map((file) =>
    Buffer.from(toBinary(FileDescriptorProtoSchema, file)),
  );
  const everything = { all: { format: 'Protocol Buffer 3 DescriptorProto', type: {}, fileDescriptorProtos } };
  new ReflectionService(
    everything as unknown as ConstructorParameters<typeof ReflectionService>[0],
  ).addToServer(server);
}

function addMethods(
  server: Server,
  handlers: ReturnType<typeof allHandlers>,
  pipeline: ReturnType<typeof createPipeline>,
  streams: Streams,
) {
  for (const method of methods) {
    const name = method.localName as keyof typeof definitions;
    const definition = definitionOf(method);
    const run = pipeline.forMethod(method);
    const screen = screenOf(method);
    const handle = (call: Call) => {
      let request: unknown;
      try {
        request = definition.requestDeserialize(call.bytes);
      } catch {
        throw new Refusal('validation_failed', 'The request holds a number or a time that is out of range');
      }
      return (handlers[name] as (request: unknown, call: Call) => unknown)(request, call);
    };

    const unary = async (incoming: Incoming, answer: sendUnaryData<unknown>) => {
      let response: Buffer | undefined;
      const refusal = await run(incoming, async (call) => {
        response = definition.responseSerialize(screen(await handle(call), call));
        return response.length;
      });
      answer(refusal ? toStatus(refusal) : null, response);
    };
    const streaming = async (reader: ServerDuplexStream<Buffer, unknown>) => {
      const refusal = await run(reader, async (call, recheck) => {
        await call.waitFor(
          streams.pump({ call, batches: handle(call) as Stream['batches'], reader, recheck, screen }),
        );
        return 0;
      });
      if (refusal) reader.emit('error', toStatus(refusal));
      else reader.end();
    };

    // On the wire one request is a stream of one. Told that it is a stream, grpc-js hands the call over with only
    // its metadata read, so nothing is buffered for a caller who has not been authenticated.
    const raw = {
      ...definition,
      requestStream: true,
      requestDeserialize: unchanged,
      responseSerialize: definition.responseStream ? definition.responseSerialize : unchanged,
    };
    const implementation: UntypedHandleCall = definition.responseStream
      ? (reader: ServerDuplexStream<Buffer, unknown>) => void streaming(reader)
      : (incoming: Incoming, answer: sendUnaryData<unknown>) => void unary(incoming, answer);
    server.addService({ [name]: raw }, { [name]: implementation });
  }
}

export function createApiServer(context: ApiContext, adminKey: string): ApiServer {
  const pathsWithKey = new Set(methods.map(grpcPath));
  const server = new Server({
    // A little over the batch limit, so that a batch just past it gets Hookline's own refusal.
    'grpc.max_receive_message_length': MAX_BATCH_BYTES + 2 ** 20,
    // A client has one connection, and its other calls must not queue behind pulls that wait.
    'grpc.max_concurrent_streams': MAX_OPEN_PULLS + 2000,
    interceptors: [wireLimits((path) => pathsWithKey.has(path))],
  });
  const health = new HealthImplementation();
  const streams = new Streams(context.tuning.stalledReaderMs);
  let isReady = false;
  const pipeline = createPipeline(context, {
    authenticate: createAuthenticator(context, adminKey),
    isReady: () => isReady,
  });
  addMethods(server, allHandlers(context, adminKey), pipeline, streams);
  addReflection(server);
  health.addToServer(server);

  function setHealth(serving: boolean): void {
    for (const service of new Set(['', ...methods.map((method) => method.parent.typeName)])) {
      health.setStatus(service, serving ? 'SERVING' : 'NOT_SERVING');
    }
  }

  return {
    listen: promisify(server.bindAsync.bind(server)),
    setReady(ready) {
      isReady = ready;
      setHealth(ready);
      if (!ready) pipeline.interruptAll();
    },
    async close() {
      setHealth(false);
      streams.close();
      const closed = new Promise((resolve) => server.tryShutdown(resolve));
      await within(CLOSE_LIMIT_MS, pipeline.idle());
      // The last answers get a moment to leave. A client that only watches the health service would stay for ever.
      await within(1000, closed);
      server.forceShutdown();
    },
  };
}
