import { connect, createServer, type Socket } from 'node:net';
import { listenOnLoopback } from './ports.js';
import { deferred } from './until.js';

/** Stands between a Hookline and its MongoDB, and can hold one command back while all others pass. */
export async function startHoldingProxy(uri: string) {
  const sockets = new Set<Socket>();
  const sent: Buffer[] = [];
  let hold: { texts: string[]; isOfAnswer: boolean; onHeld: (release: () => void) => void } | undefined;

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
      const { isOfAnswer, onHeld } = hold;
      hold = undefined;
      if (isOfAnswer) {
        upstream.unpipe(client).once('data', (answer) => {
          upstream.pause();
          onHeld(() => (client.write(answer), upstream.pipe(client)));
        });
        return void upstream.resume().write(chunk);
      }
      client.pause();
      onHeld(() => (upstream.write(chunk), client.resume()));
    });
  });
  const port = await listenOnLoopback(server);

  function holdAt(texts: string[], isOfAnswer: boolean) {
    const held = deferred<() => void>();
    hold = { texts, isOfAnswer, onHeld: held.resolve };
    return held.promise;
  }

  return {
    uri: Object.assign(new URL(uri), { port }).href,
    /** Resolves, with the function that lets it go on, when a command that has all these texts is being held. */
    holdNext: (...texts: string[]) => holdAt(texts, false),
    /** Likewise, but the command is carried out and its answer is held. */
    holdAnswerToNext: (...texts: string[]) => holdAt(texts, true),
    /** How many commands have had this text. */
    countOf: (text: string) => sent.filter((chunk) => chunk.includes(text)).length,
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
