import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { deferred } from './until.js';

/** Stands between a Hookline and its MongoDB, and can hold one command back while all others pass. */
export async function startHoldingProxy(uri: string) {
  const sockets = new Set<Socket>();
  const sent: Buffer[] = [];
  let hold: { texts: string[]; onHeld: (release: () => void) => void } | undefined;

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(new URL(uri).port), host: '127.0.0.1', noDelay: true });
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket.on('error', () => undefined).on('close', () => (client.destroy(), upstream.destroy()));
    }
    upstream.pipe(client);
    client.on('data', (chunk) => {
      sent.push(chunk);
      if (!hold?.texts.every((text) => chunk.includes(text))) return void upstream.write(chunk);
      client.pause();
      hold.onHeld(() => (upstream.write(chunk), client.resume()));
      hold = undefined;
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    uri: Object.assign(new URL(uri), { port: (server.address() as AddressInfo).port }).href,
    /** Resolves, with the function that lets it go on, when a command that has all these texts is being held. */
    holdNext(...texts: string[]) {
      const held = deferred<() => void>();
      hold = { texts, onHeld: held.resolve };
      return held.promise;
    },
    /** How many commands have had this text. */
    countOf: (text: string) => sent.filter((chunk) => chunk.includes(text)).length,
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
