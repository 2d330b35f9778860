import { unescape } from 'node:querystring';
import type { EndpointItem } from './items.js';

/** Takes `scheme://user:password@host/` apart. The rest of the URL keeps its text. */
function split(url: string | null | undefined) {
  const parts = /^(\s*(?:http|amqp)s?:\/\/)([^/?#:]*)(?::([^/?#]*))?@(.*)$/is.exec(url ?? '');
  if (!parts) return undefined;
  const [, scheme = '', username = '', password = '', rest = ''] = parts;
  return { url: scheme + rest, username: unescape(username), password: unescape(password) };
}

/** Other senders turn a URL's user and password into Basic authentication, or into the login at a broker. */
export function withUrlCredentials(options: EndpointItem['options']): EndpointItem['options'] {
  const { rabbitmq } = options.destination ?? {};
  const broker = rabbitmq && !rabbitmq.username && !rabbitmq.password && split(rabbitmq.url);
  if (broker) return { ...options, destination: { rabbitmq: { ...rabbitmq, ...broker } } };
  const receiver = !options.auth && split(options.url);
  if (!receiver) return options;
  const { url, ...basic } = receiver;
  return { ...options, url, auth: { basic } };
}
