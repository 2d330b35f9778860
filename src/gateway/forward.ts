import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { Metadata } from '@grpc/grpc-js';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { HooklineError } from '../../clients/typescript/src/errors.js';
import { grpcPath } from '../contract/descriptors.js';
import { invalid, Refusal } from '../rules/errors.js';
import { checkIdempotencyKey, IDEMPOTENCY_HEADER } from '../rules/input/idempotency.js';
import { callApi } from './api-client.js';
import type { ApiConnections } from './api-connections.js';
import { translateError, translateResults, translateWarnings, type ErrorBody } from './error-paths.js';
import { sendError, sendJson } from './http-errors.js';
import { readRequest } from './read-request.js';
import { fieldByProtoName, type Values } from './rest-shape.js';
import type { Route } from './routes.js';
import { writeResponse } from './write-json.js';

// gRPC metadata takes printable ASCII only.
const fitsMetadata = (text: string) => /^[ -~]{0,2048}$/.test(text);

function metadataOf({ id, headers: { authorization, traceparent } }: FastifyRequest): Metadata {
  const metadata = new Metadata();
  metadata.set('x-request-id', id);
  if (typeof traceparent === 'string' && fitsMetadata(traceparent)) metadata.set('traceparent', traceparent);
  if (authorization) {
    if (!fitsMetadata(authorization)) {
      throw new Refusal(
        'unauthenticated',
        'The Authorization header must be "Bearer" and a key, in plain ASCII',
      );
    }
    metadata.set('authorization', authorization);
  }
  return metadata;
}

function idempotencyKeyOf({ raw }: FastifyRequest): string | undefined {
  const [key, ...more] = raw.headersDistinct[IDEMPOTENCY_HEADER] ?? [];
  const path = 'header.Idempotency-Key';
  if (more.length > 0) throw invalid(path, 'is given more than once');
  if (key) checkIdempotencyKey(key, path);
  return key;
}

/** The handler that turns a route's requests into calls of its RPC. */
export function forward(route: Route, api: ApiConnections, log: Logger) {
  const { input, output } = route.rpc;
  const path = grpcPath(route.rpc);
  const results = fieldByProtoName(route.response, route.batch?.itemResults ?? '');

  return async (request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> => {
    const metadata = metadataOf(request);
    const read = readRequest(route, request);
    const idempotencyKey = route.keepsAnswer && idempotencyKeyOf(request);
    if (idempotencyKey) metadata.set(IDEMPOTENCY_HEADER, idempotencyKey);
    const call = callApi(api, path, toBinary(input, create(input, read.values)), metadata);
    reply.raw.once('close', call.cancel);
    const outcome = await call.outcome;
    reply.raw.off('close', call.cancel);

    if (outcome instanceof HooklineError) {
      if (outcome.code === 'internal' && outcome.cause) {
        log.error({ requestId: request.id, rpc: path, err: outcome.cause }, 'A call to the API failed');
      }
      const { retryAfterSeconds } = outcome;
      return sendError(reply, translateError(route, read, outcome), { retryAfterSeconds });
    }
    if (route.status === 204) return sendJson(reply, 204);

    const response: Values = fromBinary(output, outcome);
    translateWarnings(route, read, response);
    if (results) translateResults(route, read, response[results.proto.localName] as { error?: ErrorBody }[]);
    return sendJson(reply, route.status, writeResponse(route.response, response, route.responseBody));
  };
}
