import { connect } from 'amqplib';
import type { RabbitMq } from '../support/rabbitmq-server.js';
import { newName } from './aws.js';

/** Does something on a channel of its own, so that a restart of the broker leaves nothing broken behind. */
export async function onChannel(broker: RabbitMq, work) {
  const connection = await connect(broker.uri, { noDelay: true });
  return work(await connection.createChannel()).finally(() => connection.close());
}

/** A durable topic exchange with a queue of the same name that gets everything. */
export async function newExchange(broker: RabbitMq, queueOptions = {}) {
  const name = newName();
  const declare = () =>
    onChannel(broker, async (channel) => {
      await channel.assertExchange(name, 'topic');
      await channel.assertQueue(name, queueOptions);
      await channel.bindQueue(name, name, '#');
    });
  await declare();
  const { username, password } = broker;
  return {
    name,
    declare,
    settingsWith: (more = {}) => ({
      destination: {
        rabbitmq: { url: `amqps://127.0.0.1:${broker.tlsPort}`, username, password, exchange: name, ...more },
      },
      tls: { ca: broker.authority.cert },
    }),
    take: (most = Infinity) =>
      onChannel(broker, async (channel) => {
        const messages = [];
        for (let next; messages.length < most && (next = await channel.get(name, { noAck: true }));)
          messages.push(next);
        return messages;
      }),
  };
}
