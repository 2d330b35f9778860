import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import { afterEach } from '@jest/globals';
import { dialDirectly } from '../../src/egress/connect/dial.js';
import { createSender } from '../../src/egress/http/sender.js';
import { listenOnLoopback } from '../support/ports.js';

export const host = 'receiver.hookline.example.com';

export const delivered = { kind: 'delivered', statusCode: 200 };

const opened = [];
afterEach(async () => {
  await Promise.all(opened.splice(0).map((resource) => resource.close()));
});

export function closedAfterTest(resource) {
  opened.push(resource);
  return resource;
}

export async function listen(server, scheme) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => undefined)));
  const port = await listenOnLoopback(server);
  return closedAfterTest({
    port,
    origin: `${scheme}://127.0.0.1:${port}`,
    sockets,
    openSockets: () => sockets.filter((socket) => !socket.destroyed).length,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  });
}

export async function startReceiver({ tls = undefined, answer = (response) => response.end() } = {}) {
  const requests = [];
  const server = tls ? https.createServer(tls) : http.createServer();
  server.keepAliveTimeout = 600_000;
  server.on('request', async (request, response) => {
    const { method, url, headers, socket } = request;
    requests.push({ method, url, headers, servername: socket.servername, body: await buffer(request) });
    answer(response, request);
  });
  return { ...(await listen(server, tls ? 'https' : 'http')), requests };
}

/** Answers each chunk it reads (a small request is one) with whatever `answer` does to the socket. */
export function startRawReceiver(answer) {
  return listen(
    net.createServer({ noDelay: true }, (socket) => socket.on('data', () => answer(socket))),
    'http',
  );
}

export function drip(socket, text) {
  const timer = setInterval(() => socket.write(text), 20);
  socket.on('close', () => clearInterval(timer));
}

export function startSender(options = {}) {
  const sender = closedAfterTest(createSender({ allowedOrigins: new Set(), ...options }));
  const send = (url, request = {}) => sender.send({ url, headers: {}, body: Buffer.from('{}'), ...request });
  return { ...sender, send };
}

export function senderTo({ origin }, options = {}) {
  const sender = startSender({ allowedOrigins: new Set([origin]), ...options });
  return {
    ...sender,
    send: (path = '/', request = {}) => sender.send(origin + path, request),
    fault: () => sender.fault(origin),
  };
}

export const answering =
  (...addresses) =>
  async () => ({ addresses, ttlSeconds: 0 });

/** Counts 127.0.1.x as public and leads every dial to one loopback port, so that no fault can send further. */
export function pretendInternet(port) {
  const dialled = [];
  return {
    dialled,
    isPublic: (address) => address.startsWith('127.0.1.'),
    dial(address, askedPort, signal) {
      dialled.push(`${address}:${askedPort}`);
      return dialDirectly('127.0.0.1', port, signal);
    },
  };
}
