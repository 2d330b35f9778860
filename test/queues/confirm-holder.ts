import { connect, type Socket } from 'node:net';
import { createServer } from 'node:tls';
import { createCertificate } from '../support/certificates.js';
import { listenOnLoopback } from '../support/ports.js';
import type { RabbitMq } from '../support/rabbitmq-server.js';

/** Ends TLS in front of the broker, and from each publish on holds back what the broker answers. */
export async function startConfirmHolder(broker: RabbitMq) {
  const byEventId = new Map<string, { client: Socket; upstream: Socket }>();
  const sockets = new Set<Socket>();
  const server = createServer(
    await createCertificate(['127.0.0.1'], { issuer: broker.authority }),
    (client) => {
      const upstream = connect({ port: broker.port, host: '127.0.0.1', noDelay: true });
      client.on('data', (chunk) => {
        const id = /evt_(test_)?[\dA-Z]{26}/.exec(chunk.toString('latin1'))?.[0];
        if (id) byEventId.set(id, { client, upstream: upstream.pause() });
        upstream.write(chunk);
      });
      upstream.on('data', (chunk) => client.write(chunk));
      for (const [from, to] of [
        [client, upstream],
        [upstream, client],
      ])
        sockets.add(from.on('error', () => undefined).on('close', () => to.destroy()));
    },
  );
  const port = await listenOnLoopback(server);
  return {
    origin: `amqps://127.0.0.1:${port}`,
    confirm: (eventId: string) => void byEventId.get(eventId)!.upstream.resume(),
    hangUp: (eventId: string) => void byEventId.get(eventId)!.client.destroy(),
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
