import { connect, createServer, type Socket } from 'node:net';
import { listenOnLoopback } from './ports.js';
import { deferred } from './until.js';

/** A TCP proxy from one loopback port to another, which can fail the way a network does. */
export async function startTcpProxy(targetPort: number) {
  const links = new Set<{ client: Socket; upstream: Socket; isDead: boolean }>();
  let isSilent = false;
  let trigger: { text: string; onSeen: () => void } | undefined;

  function goSilent() {
    isSilent = true;
    for (const link of links) link.isDead = true;
  }

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: targetPort, host: '127.0.0.1', noDelay: true });
    const link = { client, upstream, isDead: isSilent };
    links.add(link);
    client.on('data', (chunk) => {
      if (trigger && chunk.includes(trigger.text)) trigger.onSeen();
    });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on('data', (chunk) => link.isDead || to.write(chunk));
      from.on('error', () => undefined).on('close', () => link.isDead || to.destroy());
    }
  });
  const port = await listenOnLoopback(server);

  async function close() {
    const closed = new Promise((resolve) => server.close(resolve));
    for (const { client, upstream } of links) for (const socket of [client, upstream]) socket.destroy();
    links.clear();
    await closed;
  }

  return {
    port,
    openConnections: () => [...links].filter(({ client }) => !client.destroyed).length,
    /** Breaks every connection and refuses new ones. */
    close,
    /** Half-open: connections are accepted and stay open, and not a byte or a close gets through. */
    goSilent,
    /** Goes silent when a client sends this text, which is the first thing lost. */
    goSilentAt(text: string) {
      const seen = deferred();
      trigger = { text, onSeen: () => (goSilent(), seen.resolve()) };
      return seen.promise;
    },
    /** New connections work again. Those that went silent stay so. */
    async restore() {
      isSilent = false;
      trigger = undefined;
      if (!server.listening) await listenOnLoopback(server, { port });
    },
  };
}

export type TcpProxy = Awaited<ReturnType<typeof startTcpProxy>>;
