// amqplib's `connect` dials by itself, and hears its broker before anybody can listen for errors. So these are its inner parts.
import type { EventEmitter } from 'node:events';
import { createRequire } from 'node:module';
import type { Duplex } from 'node:stream';
import { promisify } from 'node:util';
import { credentials, type ChannelModel } from 'amqplib';

interface Connection extends EventEmitter {
  open(fields: object, done: (error: Error | null) => void): void;
}

const inAmqplib = createRequire(createRequire(import.meta.url).resolve('amqplib'));
const { Connection } = inAmqplib('./lib/connection.js') as { Connection: new (stream: Duplex) => Connection };
const { ChannelModel: Model } = inAmqplib('./lib/channel_model.js') as {
  ChannelModel: new (connection: Connection) => ChannelModel;
};

const MAX_FRAME_BYTES = 131_072;

export interface Login {
  username: string;
  password: string;
  vhost: string;
}

/** A client on the stream, whose events can be listened to before `logIn` is called. */
export function createClient(stream: Duplex) {
  const connection = new Connection(stream);
  function logIn({ username, password, vhost }: Login): Promise<void> {
    const plain = credentials.plain(username, password);
    return promisify(connection.open.bind(connection))({
      clientProperties: {
        product: 'Hookline',
        capabilities: { 'basic.nack': true, 'connection.blocked': true, authentication_failure_close: true },
      },
      mechanism: plain.mechanism,
      response: plain.response(),
      locale: 'en_US',
      channelMax: 1,
      frameMax: MAX_FRAME_BYTES,
      maxFrameSize: MAX_FRAME_BYTES,
      // A connection is closed soon after its last message, and each message has a time limit.
      heartbeat: 0,
      virtualHost: vhost,
      capabilities: '',
      insist: 0,
    });
  }
  return { client: new Model(connection), logIn };
}
