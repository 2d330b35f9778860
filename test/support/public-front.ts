// A receiver stands in for a public host: every name resolves to loopback, and every dial leads to its TLS front.
import { once } from 'node:events';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { dialDirectly } from '../../src/egress/connect/dial.js';
import { createAuthority, createCertificate } from './certificates.js';

const LOOPBACK = '127.0.0.1';

/** Give `network` to the service. The receiver's origin is asked for at each connection. */
export async function startPublicFront(host: string, receiverOrigin: () => string) {
  const authority = await createAuthority();
  const front = createServer(await createCertificate([host], { issuer: authority }), (socket) => {
    pipeline(socket, connect(Number(new URL(receiverOrigin()).port), LOOPBACK), socket, () => undefined);
  });
  await once(front.listen(0, LOOPBACK), 'listening');
  return {
    network: {
      ca: authority.cert,
      resolver: async () => ({ addresses: [LOOPBACK], ttlSeconds: 0 }),
      isPublic: (address) => address === LOOPBACK,
      dial: (_address, port, signal) =>
        dialDirectly(LOOPBACK, port === 443 ? front.address().port : port, signal),
    },
    close: () => front.close(),
  };
}
