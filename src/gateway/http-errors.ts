import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { ConnectionError, FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { invalid, Refusal, tooLarge, type ErrorCode } from '../rules/errors.js';
import { ownError, type ErrorBody } from './error-paths.js';

export const statusOfCode: Record<ErrorCode, number> = {
  validation_failed: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  endpoint_disabled: 409,
  event_cancelled: 409,
  wrong_state: 409,
  limit_reached: 409,
  idempotency_conflict: 409,
  already_exists: 409,
  too_large: 413,
  overloaded: 429,
  internal: 500,
  unavailable: 503,
};

const jsonHeaders = {
  'content-type': 'application/json; charset=utf-8',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
};

export function sendJson(reply: FastifyReply, status: number, text?: string): FastifyReply {
  return reply.code(status).headers(jsonHeaders).header('x-request-id', reply.request.id).send(text);
}

export function sendError(
  reply: FastifyReply,
  error: ErrorBody,
  {
    status = (statusOfCode as Partial<Record<string, number>>)[error.code] ?? 500,
    retryAfterSeconds = 1,
  } = {},
): FastifyReply {
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) reply.header('retry-after', Math.max(1, retryAfterSeconds));
  return sendJson(reply, status, JSON.stringify({ error }));
}

// Fastify's own messages quote the request, so none of them is passed on.
function asRefusal(error: FastifyError, request: FastifyRequest): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    return tooLarge(
      'body',
      `is larger than the ${request.routeOptions.bodyLimit} bytes that this route takes`,
    );
  }
  if (error.code === 'FST_ERR_BAD_URL') return invalid('path', 'has a broken percent escape');
  if (error.statusCode && error.statusCode < 500) return invalid('body', 'could not be read');
  return undefined;
}

/** Answers whatever was thrown while a request was read or handled. */
export function errorHandler(log: Logger) {
  return (error: FastifyError, request: FastifyRequest, reply: FastifyReply): void => {
    const context = { requestId: request.id, method: request.method, route: request.routeOptions.url };
    const refusal = asRefusal(error, request);
    if (refusal) log.debug({ ...context, code: refusal.code }, 'The gateway refused a request');
    else log.error({ ...context, err: error }, 'The gateway failed');
    // Closing on a caller that is still sending resets the connection, and it never sees the answer.
    // Left open, Node discards the rest of the body until the request times out.
    reply.removeHeader('connection');
    sendError(reply, ownError(refusal ?? new Refusal('internal', 'Internal error')));
  };
}

function socketRefusal({ code }: ConnectionError): [status: number, Refusal] {
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT') {
    return [408, new Refusal('validation_failed', 'The request took too long to arrive')];
  }
  if (code === 'HPE_HEADER_OVERFLOW')
    return [431, new Refusal('too_large', 'The URL and headers are too long')];
  return [400, new Refusal('validation_failed', 'The request is not valid HTTP/1.1')];
}

/** Answers what Node's HTTP parser gave up on. */
export function socketErrorHandler(log: Logger) {
  return (error: ConnectionError, socket: Socket): void => {
    if (socket.writable) {
      log.debug({ code: error.code }, 'The gateway refused a connection');
      const [status, refusal] = socketRefusal(error);
      const body = JSON.stringify({ error: ownError(refusal) });
      const headers = { ...jsonHeaders, 'content-length': body.length, connection: 'close' };
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
      socket.write([`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`, ...lines, '', body].join('\r\n'));
    }
    socket.destroy();
  };
}
