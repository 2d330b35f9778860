import { createServer, maxHeaderSize } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { ChannelCredentials } from '@grpc/grpc-js';
import { fastify, type FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import { Refusal } from '../rules/errors.js';
import { requestIdFrom } from '../rules/input/request-id.js';
import { callDeadlineMs, isServing } from './api-client.js';
import { ApiConnections } from './api-connections.js';
import { budgetBodies } from './body-budget.js';
import { drainer } from './drain.js';
import { ownError } from './error-paths.js';
import { forward } from './forward.js';
import { errorHandler, sendError, sendJson, socketErrorHandler } from './http-errors.js';
import { openApiDocument } from './openapi/document.js';
import { registerPages } from './pages.js';
import { routes } from './routes.js';

export interface GatewayOptions {
  host: string;
  port: number;
  /** The gRPC server, as `host:port`. */
  apiAddress: string;
  apiCredentials: ChannelCredentials;
  tls?: { cert: Buffer; key: Buffer };
  /** The origins that may frame the portal. */
  frameAncestors: string[];
  log: Logger;
  /** How long a request's headers and body may take to arrive. */
  requestTimeoutMs?: number;
  /** How often the link to the API is pinged, and how long it has to answer. */
  keepAliveMs?: number;
}

export interface Gateway {
  port: number;
  /** Stops listening and lets running requests finish. */
  close(): Promise<void>;
}

// The server enforces the exact limits. These leave room for the JSON around the payloads.
const mebibyte = 1024 * 1024;
const bodyLimit = 1.25 * mebibyte;
const batchBodyLimit = 10 * mebibyte;

function createApp({ tls, log, requestTimeoutMs = 30_000 }: GatewayOptions): FastifyInstance {
  const timeouts = {
    requestTimeout: requestTimeoutMs,
    headersTimeout: requestTimeoutMs,
    connectionsCheckingInterval: Math.min(1_000, requestTimeoutMs),
    // Longer than the 60 seconds for which load balancers commonly keep a connection.
    keepAliveTimeout: 72_000,
  };
  const app = fastify({
    serverFactory: (handler) =>
      tls
        ? createTlsServer({ ...timeouts, ...tls, handshakeTimeout: requestTimeoutMs }, handler)
        : createServer(timeouts, handler),
    bodyLimit,
    genReqId: ({ headers }) => requestIdFrom(headers['x-request-id']),
    routerOptions: { maxParamLength: maxHeaderSize },
    return503OnClosing: false,
    forceCloseConnections: false,
    frameworkErrors: errorHandler(log),
    clientErrorHandler: socketErrorHandler(log),
  });
  app.setErrorHandler(errorHandler(log));

  // Every body is JSON, whatever it is labelled: `curl -d` calls it a form.
  app.addHook('onRequest', (request, _, done) => {
    delete request.raw.headers['content-type'];
    done();
  });
  app.removeAllContentTypeParsers();
  return app;
}

/** `app` must be a scope of its own, so that no other route reads a body. */
function registerRpcs(app: FastifyInstance, api: ApiConnections, log: Logger): void {
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  budgetBodies(app, api, callDeadlineMs);
  for (const route of routes) {
    app.route({
      method: route.verb,
      url: route.template.replace(/\{(\w+)\}/g, ':$1'),
      bodyLimit: route.batch ? batchBodyLimit : bodyLimit,
      handler: forward(route, api, log),
    });
  }
}

function registerApi(app: FastifyInstance, api: ApiConnections, log: Logger): void {
  void app.register((scope, _, done) => {
    registerRpcs(scope, api, log);
    done();
  });
  let openApi: string | undefined;
  app.get('/openapi.json', (_, reply) => sendJson(reply, 200, (openApi ??= openApiDocument())));
  app.get('/healthz', (_, reply) => sendJson(reply, 200, '{"status":"ok"}'));
  app.get('/readyz', async (_, reply) =>
    (await isServing(api))
      ? sendJson(reply, 200, '{"status":"ok"}')
      : sendError(reply, ownError(new Refusal('unavailable', 'Hookline is not ready to serve'))),
  );
}

function registerNotFound(app: FastifyInstance): void {
  app.setNotFoundHandler(({ url }, reply) => {
    // findRoute gives null for no match, whatever its type says.
    const allowed = app.supportedMethods
      .filter((method) => app.findRoute({ method, url }) as unknown)
      .join(', ');
    if (!allowed) throw new Refusal('not_found', 'No such route; /openapi.json lists them');
    const refusal = new Refusal('not_found', `This route takes only ${allowed}`);
    return sendError(reply.header('allow', allowed), ownError(refusal), { status: 405 });
  });
}

/** Serves the contract's REST routes by calling the gRPC server. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const api = new ApiConnections(options.apiAddress, options.apiCredentials, options.keepAliveMs);
  const app = createApp(options);
  const drain = drainer(app.server, callDeadlineMs);
  registerApi(app, api, options.log);
  registerPages(app, options.frameAncestors);
  registerNotFound(app);
  app.addHook('preClose', (done) => {
    drain();
    done();
  });
  app.addHook('onClose', () => api.close());

  await app.listen({ host: options.host, port: options.port });
  return { port: (app.server.address() as AddressInfo).port, close: () => app.close() };
}
