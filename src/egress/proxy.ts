import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP, isIPv6, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import type { Dial } from './dial.js';
import { SendFailure, withCode } from './failure.js';

/** Dials through a CONNECT proxy. The proxy is given the judged address, so it has no name to resolve anew. */
export function dialThroughProxy(proxyUrl: string, ca: string | undefined): Dial {
  const proxy = URL.parse(proxyUrl);
  if (proxy?.protocol !== 'http:' && proxy?.protocol !== 'https:') {
    throw new Error('The proxy URL must start with http:// or https:// and a host');
  }
  const { request } = proxy.protocol === 'https:' ? https : http;
  const host = proxy.hostname.replace(/^\[|\]$/g, '');
  // Without a server name Node would check the proxy's certificate against the Host header.
  const options = { host, port: proxy.port, servername: isIP(host) ? '' : host, ca, agent: false };
  const credentials = Buffer.from(`${unescape(proxy.username)}:${unescape(proxy.password)}`).toString(
    'base64',
  );
  const authorization =
    proxy.username || proxy.password ? { 'proxy-authorization': `Basic ${credentials}` } : {};

  return async (address, port, signal) => {
    const path = `${isIPv6(address) ? `[${address}]` : address}:${port}`;
    const headers = { host: path, connection: 'keep-alive', ...authorization };
    const tunnel = request({ ...options, method: 'CONNECT', path, headers, signal }).end();
    const [{ statusCode = 0 }, socket] = (await once(tunnel, 'connect').catch((error: unknown) => {
      throw new SendFailure(withCode('The egress proxy could not be reached', error));
    })) as [IncomingMessage, Socket];
    if (statusCode >= 200 && statusCode < 300) return socket.setNoDelay();
    socket.destroy();
    throw new SendFailure(`The egress proxy did not open a connection to the host (status ${statusCode})`);
  };
}
