// A broker's refusals in Hookline's own words. amqplib gives some of their codes only inside its messages.
import type { Outcome } from '../../rules/delivery/outcome.js';
import { neverTaken } from '../service-kind.js';

const rejected = (error: string): Outcome => ({ kind: 'rejected', error });

export const UNROUTABLE = rejected(
  'The broker returned the message, since no queue is bound for its routing key. Bind a queue to the exchange',
);
export const NOT_STORED: Outcome = {
  kind: 'slowDown',
  error:
    'The broker did not store the message. A queue is full or has failed: check its length limit and its consumers',
};
export const BLOCKED: Outcome = {
  kind: 'slowDown',
  error:
    'The broker is blocking publishers, as it is short of memory or disk. Free some, or consume its queues',
};

const BY_REPLY_CODE: Record<number, Outcome> = {
  320: { kind: 'unreachable', error: 'The broker is shutting down, or its operator closed the connection' },
  403: rejected('The user may not publish to the exchange. Give the user write permission on it'),
  404: rejected('The exchange does not exist in that vhost. Declare it, or correct its name'),
};

/** Nothing if the broker has not said why the login failed. */
export function outcomeOfLogin({ message }: Error): Outcome | undefined {
  if (message.startsWith('Handshake terminated by server: 403'))
    return rejected('The broker refused the user name or the password');
  if (message.startsWith('Expected ConnectionOpenOk; got <ConnectionClose'))
    return rejected(
      'The broker refused the vhost. It must exist, give the user permissions, and have room for a connection',
    );
  if (message.startsWith('SASL mechanism'))
    return rejected('The broker does not take a user name and a password (PLAIN)');
  return undefined;
}

/** What the broker's closing of the channel or the connection means for a message of this size. Nothing if it has not closed them. */
export function outcomeOfClosing(
  { code, message }: Error & { code?: unknown },
  bytes: number,
): Outcome | undefined {
  if (typeof code !== 'number') return undefined;
  // The code for a message that is too large has other uses, and the broker names no message. Its limit tells which.
  const limit =
    code === 406 ? /larger than (?:configured )?max size (\d{1,10})/.exec(message)?.[1] : undefined;
  if (limit === undefined)
    return BY_REPLY_CODE[code] ?? rejected(`The broker closed the channel with the code ${code}`);
  if (bytes > Number(limit))
    return neverTaken(`The message is too large: it has ${bytes} bytes, and the broker takes ${limit}`);
  return {
    kind: 'rejected',
    error: 'The broker closed the channel over another message, which was too large',
    wasStale: true,
  };
}
