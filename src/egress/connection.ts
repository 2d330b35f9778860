import type { Socket } from 'node:net';
import { Client } from 'undici';
import { SendFailure } from './failure.js';
import { maxHeaderBytes, StatusLineReader } from './status-line.js';
import type { TimeLimit } from './time-limit.js';

/** One socket to one judged address, carrying one request at a time. */
export interface Connection {
  origin: string;
  address: string;
  socket: Socket;
  client: Client;
  statusLine: StatusLineReader;
}

// A request is never sent again unrecorded, so one that crosses the server's close of an idle socket costs
// an attempt. Closing first avoids that: most servers wait 5 s or more, or announce their limit.
const keepAliveMs = 4000;
const announcedLimitMarginMs = 1000;

export function createConnection(
  origin: string,
  address: string,
  socket: Socket,
  idle: TimeLimit,
): Connection {
  let handedOver = false;
  const client = new Client(origin, {
    // undici gets this socket and can open no other. It expects the callback to come later.
    connect(_options, callback) {
      queueMicrotask(() => {
        if (handedOver)
          callback(new SendFailure('The connection was closed before the request was sent'), null);
        else callback(null, socket);
        handedOver = true;
      });
    },
    keepAliveTimeout: keepAliveMs,
    keepAliveMaxTimeout: keepAliveMs,
    keepAliveTimeoutThreshold: announcedLimitMarginMs,
    maxHeaderSize: maxHeaderBytes,
    // The socket's own timeout stands in for these, and also sees an upload make progress.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  socket.setTimeout(idle.ms, () => socket.destroy(new SendFailure(idle.message)));
  return { origin, address, socket, client, statusLine: new StatusLineReader(socket) };
}
