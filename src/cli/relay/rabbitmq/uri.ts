import { readFileSync } from 'node:fs';
import type { Options, SocketOptions } from 'amqplib';

/** RabbitMQ's own default of a minute would leave a dead connection unnoticed for two. */
const HEARTBEAT_SECONDS = 10;

export interface Broker {
  address: Options.Connect & { hostname: string; port: number; username: string; vhost: string };
  tls: SocketOptions;
}

function parse(uri: string) {
  try {
    const url = new URL(uri);
    // A `/`, `?` or `#` in a password ends the host early, and errors would then show the password as host and vhost.
    if (url.hostname && !`${url.pathname}${url.search}${url.hash}`.includes('@')) {
      const [username, password, vhost] = [url.username, url.password, url.pathname.slice(1)].map(
        decodeURIComponent,
      );
      return { url, username, password, vhost };
    }
  } catch {
    // The error would quote the URI.
  }
  throw new Error(
    "The broker's URI must be amqp(s)://user:password@host:port/vhost, with any of / ? # @ % in a part percent-encoded",
  );
}

/** Takes the parameters that RabbitMQ's own URIs have for TLS and heartbeats. */
export function readUri(uri: string): Broker {
  const { url, username, password, vhost } = parse(uri);
  const isTls = url.protocol === 'amqps:';
  function file(parameter: string): Buffer | undefined {
    const path = url.searchParams.get(parameter);
    if (path === null) return undefined;
    if (!isTls) throw new Error(`The URI's ${parameter} goes with amqps://`);
    try {
      return readFileSync(path);
    } catch (cause) {
      throw new Error(`The URI's ${parameter} cannot be read: ${(cause as Error).message}`, { cause });
    }
  }
  const heartbeat = url.searchParams.get('heartbeat') ?? String(HEARTBEAT_SECONDS);
  if (!/^\d{1,4}$/.test(heartbeat)) throw new Error("The URI's heartbeat must be a number of seconds");

  return {
    address: {
      protocol: isTls ? 'amqps' : 'amqp',
      hostname: url.hostname.replace(/^\[|\]$/g, ''),
      port: Number(url.port) || (isTls ? 5671 : 5672),
      ...(username ? { username, password } : { username: 'guest', password: 'guest' }),
      // amqplib decodes the vhost, though neither the user nor the password.
      vhost: encodeURIComponent(vhost || '/'),
      heartbeat: Number(heartbeat),
    },
    tls: { ca: file('cacertfile'), cert: file('certfile'), key: file('keyfile') },
  };
}
