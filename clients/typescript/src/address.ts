import { isIPv4 } from 'node:net';

export const defaultAddress = '127.0.0.1:50051';

export interface Address {
  /** `host:port` */
  authority: string;
  tls: boolean;
}

/** A key leaves this machine in plaintext only when the address asks for that with `http://`. */
export function parseAddress(text: string): Address {
  const address = text.trim();
  const hasScheme = address.includes('://');
  const url = URL.parse(hasScheme ? address : `http://${address}`);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.href !== `${url.origin}/`) {
    throw new TypeError('The address must be host:port, https://host:port or http://host:port');
  }
  if (hasScheme) {
    const tls = url.protocol === 'https:';
    return { authority: `${url.hostname}:${url.port || (tls ? 443 : 80)}`, tls };
  }
  const port = /:(\d+)\/?$/.exec(address)?.[1] ?? 50051;
  return { authority: `${url.hostname}:${port}`, tls: !isLoopback(url.hostname) };
}

function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '[::1]' || (isIPv4(host) && host.startsWith('127.'));
}
