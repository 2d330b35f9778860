import { closedEarly, closedUnanswered, errorCode, isReset, SendFailure } from '../failure.js';
import type { TimeLimit } from '../time-limit.js';
import type { AnswerBodyReader } from './answer-body.js';
import type { Answer } from './answer-head.js';
import type { Connection } from './connection.js';
import type { ConnectionPool } from './connection-pool.js';
import type { Wire } from './wire.js';

export interface Post {
  method: 'POST' | 'PUT';
  path: string;
  /** Names and values in turn. */
  headers: string[];
  body: Buffer;
  /** How long the connection may stay silent. */
  idle: TimeLimit;
  /** Is given the answer's body, which may go on arriving after the request has settled. */
  bodyReader?: AnswerBodyReader;
  /** Whether, with this status, the request settles only when its answer has ended. */
  needsAnswer?: (statusCode: number) => boolean;
}

interface Silence {
  failure: Error;
  /** False only if no byte of the request was handed to the socket. */
  wasWritten: boolean;
  /** The request was written, and the receiver closed or reset the connection with no byte of an answer. */
  wasHungUpOn: boolean;
}

export type Posted = Answer | Silence;

function silenceAfterWriting(wire: Wire, error: Error | null): Silence {
  const wasClosed = !error || errorCode(error) === 'UND_ERR_SOCKET';
  const wasReset = isReset(error);
  const silence = { wasWritten: true, wasHungUpOn: (wasClosed || wasReset) && !wire.hasHeardBack };
  // Closing a socket that holds unread bytes is what sends a reset.
  if ((wasClosed && wire.isUploading) || (wasReset && wire.isLarge))
    return { ...silence, failure: new SendFailure(closedEarly) };
  return { ...silence, failure: wasClosed ? new SendFailure(closedUnanswered) : error };
}

/**
 * Sends one request and settles as soon as its status is known. If the receiver accepts a large request, it
 * settles when the upload and the answer have both ended, so that the upload counts against the caller's limits
 * and a shutdown waits for it.
 */
export function post(
  pool: ConnectionPool,
  connection: Connection,
  { method, path, headers, body, idle, bodyReader, needsAnswer }: Post,
  limit: TimeLimit,
): Promise<Posted> {
  const { client, socket, wire } = connection;
  return new Promise((resolve) => {
    const timer = setTimeout(() => socket.destroy(new SendFailure(limit.message)), limit.ms);
    let written = false;
    let ended = false;
    let awaitsEnd = false;

    function settle(): void {
      clearTimeout(timer);
      socket.off('close', settle);
      const error = socket.errored;
      if (written) resolve(wire.answer ?? silenceAfterWriting(wire, error));
      else
        resolve({
          failure: error ?? new SendFailure(closedUnanswered),
          wasWritten: false,
          wasHungUpOn: false,
        });
    }

    function releaseIfUploaded(): void {
      // The next request would queue behind this one's bytes, so the socket closes once they have gone.
      if (wire.isUploading) wire.destroy();
      if (wire.destroyed) return;
      settle();
      wire.endRequest();
      pool.release(connection);
    }

    wire.limitSilence(idle);
    socket.once('close', settle);
    client.dispatch(
      { method, path, headers, body },
      {
        onRequestStart() {
          // The wire hears of a reset a turn later than the socket does.
          written = socket.writable;
          wire.beginRequest(body.length);
        },
        onResponseStart(_controller, statusCode, answerHeaders) {
          awaitsEnd = needsAnswer?.(statusCode) ?? false;
          bodyReader?.begin(answerHeaders);
          if (wire.mayStillBeRead || awaitsEnd) return;
          settle();
          // Most answers end in the packet that began them.
          queueMicrotask(() => {
            if (wire.isUploading) wire.destroy();
            else if (!ended && !socket.destroyed) pool.drain(connection);
          });
        },
        onResponseData(_controller, chunk) {
          bodyReader?.add(chunk);
        },
        onResponseEnd() {
          ended = true;
          // A body that has no length also seems to end when it is we who hang up.
          bodyReader?.end({ isCut: socket.destroyed && !socket.readableEnded });
          // TLS reports a finished write only at the end of the event loop's turn.
          if (wire.isLarge || awaitsEnd) setImmediate(releaseIfUploaded);
          else pool.release(connection);
        },
        onResponseError(_controller, error) {
          // A request that was not written is posted again, with the same reader.
          if (written) bodyReader?.end({ isCut: true });
          wire.destroy(error);
          if (socket.destroyed) settle();
        },
      },
    );
  });
}
