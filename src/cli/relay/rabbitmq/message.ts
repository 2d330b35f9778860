import type { Message as AmqpMessage } from 'amqplib';
import type { Message } from '../queue/queue.js';

export interface RabbitMqMessage extends Message {
  delivery: AmqpMessage;
}

export function toMessage(delivery: AmqpMessage): RabbitMqMessage {
  const { messageId, timestamp } = delivery.properties as { messageId?: string; timestamp?: number };
  // An id of raw bytes loses some of them in decoding, and could then pass for another message's.
  const id = messageId && !messageId.includes('\uFFFD') ? messageId : undefined;
  // A timestamp is in seconds. Milliseconds, which some producers write, would read as the far future.
  const sentAt = timestamp && timestamp * 1000 <= Date.now() ? new Date(timestamp * 1000) : undefined;
  return { body: delivery.content, id, sentAt, delivery };
}
