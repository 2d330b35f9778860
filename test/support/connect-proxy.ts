import http from 'node:http';
import https from 'node:https';
import { connect, type Socket } from 'node:net';
import { probedAuthority } from '../../src/egress/local-faults/proxy-probe.js';
import type { Certificate } from './certificates.js';
import { listenOnLoopback } from './ports.js';

interface Options {
  /** `user:password`, without which the proxy answers 407. */
  credentials?: string;
  tls?: Certificate;
  /** The loopback port to tunnel to, instead of the one asked for. */
  port?: number;
  /** The port to listen on, for a proxy that comes back. */
  listenPort?: number;
  /** Gives true if it has dealt with a request, the sender's probes included, in the proxy's place. */
  intercept?: (authority: string, client: Socket) => unknown;
}

const badGateway = 'HTTP/1.1 502 Bad Gateway\r\n\r\n';

/** A CONNECT proxy that records each `address:port` asked of it but a probe's, and only ever connects to 127.0.0.1. */
export async function startConnectProxy({ credentials, tls, port, listenPort, intercept }: Options = {}) {
  const tunnels: string[] = [];
  const sockets = new Set<Socket>();
  const server = tls ? https.createServer(tls) : http.createServer();

  server.on('connect', (request: http.IncomingMessage, client: Socket) => {
    sockets.add(client.on('error', () => undefined));
    if (credentials && request.headers['proxy-authorization'] !== `Basic ${btoa(credentials)}`) {
      client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
      return;
    }
    const target = request.url ?? '';
    if (intercept?.(target, client)) return;
    if (target === probedAuthority) return void client.end(badGateway);
    tunnels.push(target);
    const upstream = connect(port ?? Number(target.split(':').at(-1)), '127.0.0.1', () => {
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      client.pipe(upstream).pipe(client);
    });
    upstream.on('error', () => {
      if (upstream.bytesWritten > 0) client.destroy();
      else client.end(badGateway);
    });
    client.on('close', () => upstream.destroy());
  });

  const ownPort = await listenOnLoopback(server, { port: listenPort });
  const userInfo = credentials ? `${credentials.split(':').map(encodeURIComponent).join(':')}@` : '';
  return {
    url: `${tls ? 'https' : 'http'}://${userInfo}127.0.0.1:${ownPort}`,
    port: ownPort,
    tunnels,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
