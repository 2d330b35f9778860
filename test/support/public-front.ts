import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { afterAll } from '@jest/globals';
import { dialDirectly } from '../../src/egress/connect/dial.js';
import { createAuthority, createCertificate } from './certificates.js';
import { listenOnLoopback } from './ports.js';

const LOOPBACK = '127.0.0.1';
const HOST = 'hooks.example.com';

/**
 * Has the receiver stand in for a public host, since only such a host's answers are kept. With `network` every name
 * resolves to loopback, and every dial of port 443 leads to a TLS front of the receiver.
 */
export async function usePublicFront(receiverOrigin: () => string) {
  const authority = await createAuthority();
  const front = createServer(await createCertificate([HOST], { issuer: authority }), (socket) => {
    pipeline(socket, connect(Number(new URL(receiverOrigin()).port), LOOPBACK), socket, () => undefined);
  });
  const frontPort = await listenOnLoopback(front);
  afterAll(() => void front.close());
  return {
    network: {
      ca: authority.cert,
      resolver: async () => ({ addresses: [LOOPBACK], ttlSeconds: 0 }),
      isPublic: (address) => address === LOOPBACK,
      dial: (_address, port, signal) => dialDirectly(LOOPBACK, port === 443 ? frontPort : port, signal),
    },
    urlOf: (inbox: { url: string }) => `https://${HOST}${new URL(inbox.url).pathname}`,
  };
}
