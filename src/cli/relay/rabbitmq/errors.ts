import type { Broker } from './uri.js';

const ACCESS_REFUSED = 403;
const NOT_FOUND = 404;

const placeOf = ({ address }: Broker) => `${address.hostname} port ${address.port}`;
const vhostOf = ({ address }: Broker) => decodeURIComponent(address.vhost);

/** amqplib gives the errors of a handshake no code, so they are told apart by their text. */
export function connectError(broker: Broker, cause: unknown): Error {
  const { message, code } = cause as NodeJS.ErrnoException;
  const { username } = broker.address;
  if (message.includes('ACCESS-REFUSED'))
    return new Error(`RabbitMQ refused the password of the user "${username}", or has no such user`);
  if (message.includes('Expected ConnectionOpenOk'))
    return new Error(
      `RabbitMQ has no vhost "${vhostOf(broker)}", or the user "${username}" has no permissions in it`,
    );
  return new Error(`RabbitMQ at ${placeOf(broker)} cannot be reached: ${message.trim() || code}`);
}

export const missingQueue = (broker: Broker, queue: string) =>
  new Error(`RabbitMQ has no queue "${queue}" in the vhost "${vhostOf(broker)}". The relay makes none.`);

/** For an error that has closed a channel or its connection. */
export function channelError(broker: Broker, cause: unknown): Error {
  const { message, code } = cause as { message: string; code?: unknown };
  const [, kind, name] = /(queue|exchange) '(.*?)' in vhost/.exec(message) ?? [];
  if (code === NOT_FOUND && name && message.includes('no queue')) return missingQueue(broker, name);
  if (code === ACCESS_REFUSED && name && message.includes('refused for user')) {
    const permission = kind === 'queue' ? 'read' : 'write';
    return new Error(
      `The RabbitMQ user "${broker.address.username}" lacks the ${permission} permission for the ${kind} "${name}"`,
    );
  }
  return new Error(`The connection to RabbitMQ at ${placeOf(broker)} has ended: ${message}`);
}
