import {
  readNote,
  writeNote,
  type Listener,
  type Note,
  type Queue,
  type SetAsidePage,
} from '../queue/queue.js';
import { Link, StandingLink } from './link.js';
import { toMessage, type RabbitMqMessage } from './message.js';
import { Prefetch } from './prefetch.js';
import { consume } from './subscription.js';
import { readUri, type Broker } from './uri.js';

const PAGE_SIZE = 100;

/** A copy has none of the producer's other properties: `expiration` would drop it, and a `CC` header send it elsewhere. */
export class RabbitMqQueue implements Queue<RabbitMqMessage> {
  private readonly broker: Broker;
  private readonly prefetch = new Prefetch();
  private readonly counting = new StandingLink(() => Link.open(this.broker, 'counting'));
  /** A broker that is short of memory stops reading from a connection that publishes, acknowledgements included. */
  private readonly publishing = new StandingLink(() => Link.open(this.broker, 'publishing'));

  constructor(
    uri: string,
    private readonly name: string,
    private readonly setAsideName: string,
  ) {
    this.broker = readUri(uri);
    if ([name, setAsideName].some((each) => Buffer.byteLength(each) > 255))
      throw new Error("A RabbitMQ queue's name has at most 255 bytes");
  }

  countWaiting(): Promise<number> {
    return this.count(this.name);
  }

  countSetAside(): Promise<number> {
    return this.count(this.setAsideName);
  }

  async subscribe(listener: Listener<RabbitMqMessage>) {
    await this.countSetAside();
    return consume(await Link.open(this.broker, 'consuming'), this.name, this.prefetch, listener);
  }

  async copyAside({ body, id }: RabbitMqMessage, note: Note): Promise<void> {
    const link = await this.publishing.get();
    await link.publish(this.setAsideName, body, { messageId: id, headers: writeNote(note) });
  }

  async *browseSetAside(): AsyncIterable<SetAsidePage<RabbitMqMessage>> {
    // A message that is requeued and still wrong comes back behind these.
    let left = await this.countSetAside();
    const link = await Link.open(this.broker, 'browsing');
    const requeue = async (messages: RabbitMqMessage[]) => {
      await Promise.all(
        messages.map(async ({ body, id, delivery }) => {
          await link.publish(this.name, body, { messageId: id });
          await link.use((channel) => channel.ack(delivery));
        }),
      );
    };
    try {
      while (left > 0) {
        const gets = Array.from({ length: Math.min(left, PAGE_SIZE) }, () =>
          link.use((channel) => channel.get(this.setAsideName)),
        );
        left -= gets.length;
        const entries = (await Promise.all(gets))
          .filter((delivery) => delivery !== false)
          .map((delivery) => ({
            message: toMessage(delivery),
            ...readNote((name) => delivery.properties.headers?.[name]),
          }));
        yield { entries, requeue };
      }
    } finally {
      await link.close();
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.counting.close(), this.publishing.close()]);
  }

  private async count(queue: string): Promise<number> {
    const link = await this.counting.get();
    return (await link.use((channel) => channel.checkQueue(queue))).messageCount;
  }
}
