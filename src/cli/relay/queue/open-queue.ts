import type { Source } from '../source.js';

export const isQueueUri = (uri: string) => /^(amqps?|https?):\/\//.test(uri);

/** Loads only the library that the URI needs. No error repeats a URI, which may hold a password. */
export async function openQueue(
  uri: string,
  { queue, setAsideTo }: { queue?: string; setAsideTo?: string },
): Promise<Source> {
  const isAmqp = uri.startsWith('amqp');
  if (isAmqp && !queue) throw new Error('--queue: name the RabbitMQ queue to read');
  if (!isAmqp && queue !== undefined)
    throw new Error('--queue: goes with RabbitMQ. An SQS queue is named by its URL.');
  if (!setAsideTo) throw new Error('--set-aside-to: name the queue that takes the messages which are wrong');
  if (setAsideTo === (queue ?? uri)) throw new Error('--set-aside-to: must not be the queue that is read');

  const { QueueSource } = await import('./queue-source.js');
  if (!queue) return new QueueSource(new (await import('../sqs/queue.js')).SqsQueue(uri, setAsideTo));
  return new QueueSource(new (await import('../rabbitmq/queue.js')).RabbitMqQueue(uri, queue, setAsideTo));
}
