import type { Outcome } from '../rules/delivery-state.js';
import type { Connection } from './connection.js';
import type { ConnectionPool } from './connection-pool.js';
import { describeFailure, SendFailure } from './failure.js';
import type { TimeLimit } from './time-limit.js';

export interface Post {
  path: string;
  headers: Record<string, string>;
  body: Buffer;
}

const maxBodyBytes = 64 * 1024;
const defaultHeaders = Object.entries({ 'content-type': 'application/json', 'user-agent': 'Hookline' });

function headerList(headers: Record<string, string>): string[] {
  const list: string[] = [];
  for (const [name, value] of Object.entries(headers)) list.push(name, value);
  const given = Object.keys(headers).map((name) => name.toLowerCase());
  for (const [name, value] of defaultHeaders) if (!given.includes(name)) list.push(name, value);
  return list;
}

/**
 * Sends one request and settles as soon as its status is known. `written` is false only if no byte of the
 * request was handed to the socket.
 */
export function post(
  pool: ConnectionPool,
  connection: Connection,
  { path, headers, body }: Post,
  limit: TimeLimit,
): Promise<{ outcome: Outcome; written: boolean }> {
  const { client, socket, statusLine } = connection;
  return new Promise((resolve) => {
    const timer = setTimeout(() => socket.destroy(new SendFailure(limit.message)), limit.ms);
    let written = false;
    let ended = false;
    let bodyBytes = 0;

    function settle(outcome: Outcome): void {
      clearTimeout(timer);
      resolve({ outcome, written });
    }

    client.dispatch(
      { method: 'POST', path, headers: headerList(headers), body },
      {
        onRequestStart() {
          written = true;
          statusLine.expectAnswer();
        },
        onResponseStart(_controller, statusCode, answerHeaders) {
          const header = answerHeaders['retry-after'];
          const retryAfter = Array.isArray(header) ? header[0] : header;
          settle(retryAfter ? { statusCode, retryAfter } : { statusCode });
          // Most answers end in the packet that began them.
          queueMicrotask(() => {
            if (!ended && !socket.destroyed) pool.drain(connection);
          });
        },
        onResponseData(_controller, chunk) {
          bodyBytes += chunk.length;
          if (bodyBytes > maxBodyBytes) socket.destroy();
        },
        onResponseEnd() {
          ended = true;
          pool.release(connection);
        },
        onResponseError(_controller, error) {
          socket.destroy();
          const statusCode = written ? statusLine.statusCode : undefined;
          settle(statusCode ? { statusCode } : { error: describeFailure(error) });
        },
      },
    );
  });
}
