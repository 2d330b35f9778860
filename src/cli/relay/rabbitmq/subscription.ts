import type { Listener, Subscription } from '../queue/queue.js';
import type { Link } from './link.js';
import { toMessage, type RabbitMqMessage } from './message.js';
import type { Prefetch } from './prefetch.js';

/** Consumes on a link of its own, whose close gives every message that is held back to the queue at once, in order. */
export async function consume(
  link: Link,
  queue: string,
  prefetch: Prefetch,
  listener: Listener<RabbitMqMessage>,
): Promise<Subscription<RabbitMqMessage>> {
  /** In the order of delivery. */
  const held = new Set<RabbitMqMessage>();
  let heldBytes = 0;
  let hasEnded = false;
  function end(error?: Error): void {
    hasEnded = true;
    listener.onEnd(error);
  }

  function receive(message: RabbitMqMessage): void {
    held.add(message);
    heldBytes += message.body.length;
    // A consumer's prefetch is fixed, so another needs a new subscription.
    if (prefetch.adjust(message.body.length, { messages: held.size, bytes: heldBytes })) end();
    else listener.onMessage(message);
  }

  void link.ended.then(end);
  await link.use(async (channel) => {
    await channel.prefetch(prefetch.count);
    await channel.consume(queue, (delivery) => {
      if (!delivery)
        end(new Error(`RabbitMQ stopped delivering from the queue "${queue}", which may have been deleted`));
      else if (!hasEnded) receive(toMessage(delivery));
    });
  });

  return {
    acknowledge: (messages) =>
      link.use((channel) => {
        for (const message of messages) if (held.delete(message)) heldBytes -= message.body.length;
        // One frame acknowledges all that came before the first message which is still held.
        const firstHeld = held.values().next().value;
        const isLeading = (message: RabbitMqMessage) => !firstHeld || tagOf(message) < tagOf(firstHeld);
        const inOrder = messages.toSorted((a, b) => tagOf(a) - tagOf(b));
        const lastLeading = inOrder.findLast(isLeading);
        if (lastLeading) channel.ack(lastLeading.delivery, true);
        for (const message of inOrder) if (!isLeading(message)) channel.ack(message.delivery);
      }),
    close: () => link.close(),
  };
}

const tagOf = ({ delivery }: RabbitMqMessage) => delivery.fields.deliveryTag;
