// The system gives its ephemeral ports to any socket that asks. So a test cannot count on such a port while it is
// closed: before its server starts, between a stop and a restart, or as an address that refuses connections.
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Below the ephemeral ports of Linux and macOS, and above every port that Chromium or `fetch` refuses. */
const [FIRST_PORT, END_OF_PORTS] = [11_000, 32_768];

/** A loopback port where nothing listens, and that no other test gets while this process lives. */
export async function reservePort() {
  for (;;) {
    const port = randomInt(FIRST_PORT, END_OF_PORTS);
    // The UDP port of the same number is the lock, which the system releases however the process ends.
    const lock = createSocket('udp4').unref().bind(port, LOOPBACK);
    if ((await getsItsPort(lock)) && (await isFree(port))) return port;
    lock.close();
  }
}

/** Starts a server on a reserved port, and returns the port. */
export async function listenOnLoopback(server, options = {}) {
  const port = options.port ?? (await reservePort());
  await once(server.listen({ ...options, port, host: LOOPBACK }), 'listening');
  return port;
}

async function isFree(port) {
  const server = createServer().listen(port, LOOPBACK);
  if (!(await getsItsPort(server))) return false;
  await once(server.close(), 'close');
  return true;
}

async function getsItsPort(socket) {
  try {
    await once(socket, 'listening');
    return true;
  } catch (error) {
    if (error.code === 'EADDRINUSE') return false;
    throw error;
  }
}
