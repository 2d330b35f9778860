import type { SQS } from '@aws-sdk/client-sqs';
import {
  readNote,
  writeNote,
  type Listener,
  type Note,
  type Queue,
  type SetAsidePage,
} from '../queue/queue.js';
import { createClient, QueueCalls } from './calls.js';
import { ORIGIN_NAMES, type SqsMessage } from './message.js';
import { readQueueUrl } from './queue-url.js';
import { SqsSubscription } from './subscription.js';

/** So long the messages of a command that was killed stay hidden. */
const BROWSE_HIDE_SECONDS = 120;
/** SQS has no end of a queue to reach while messages keep coming. */
const MAX_FRUITLESS_RECEIVES = 5;

/** Attributes count towards a message's size, with their names and types. The last ones give way to the body. */
function fitting(attributes: Record<string, string | undefined>, room: number): Record<string, string> {
  const kept: Record<string, string> = {};
  for (const [name, text] of Object.entries(attributes)) {
    if (text && (room -= Buffer.byteLength(`${name}String${text}`)) >= 0) kept[name] = text;
  }
  return kept;
}

export class SqsQueue implements Queue<SqsMessage> {
  private readonly sqs: SQS;
  private readonly source: QueueCalls;
  private readonly setAside: QueueCalls;
  private maxSetAsideBytes = 0;

  constructor(url: string, setAsideUrl: string) {
    const [source, setAside] = [readQueueUrl('--from', url), readQueueUrl('--set-aside-to', setAsideUrl)];
    if (setAside.origin !== source.origin)
      throw new Error(`--set-aside-to: must be at ${source.origin}, like the queue that is read`);
    this.sqs = createClient(source);
    this.source = new QueueCalls(this.sqs, source);
    this.setAside = new QueueCalls(this.sqs, setAside);
  }

  countWaiting(): Promise<number> {
    return this.source.number('ApproximateNumberOfMessages');
  }

  countSetAside(): Promise<number> {
    return this.setAside.number('ApproximateNumberOfMessages');
  }

  async subscribe(listener: Listener<SqsMessage>) {
    this.maxSetAsideBytes = await this.setAside.number('MaximumMessageSize');
    const maxBytes = await this.source.number('MaximumMessageSize');
    if (this.maxSetAsideBytes < maxBytes)
      throw new Error(
        `The queue "${this.setAside.url.name}" could not take every wrong message: raise its MaximumMessageSize to ${maxBytes}`,
      );
    return SqsSubscription.open(this.source, listener);
  }

  /** In a FIFO queue each copy is a group of its own, since only the first messages of a group can be listed. */
  copyAside({ body, id, sqsId, group }: SqsMessage, note: Note): Promise<void> {
    const attributes = { [ORIGIN_NAMES.id]: id, [ORIGIN_NAMES.group]: group, ...writeNote(note) };
    const room = this.maxSetAsideBytes - body.length;
    return this.setAside.send(body, fitting(attributes, room), { group: sqsId, once: sqsId });
  }

  async *browseSetAside(): AsyncIterable<SetAsidePage<SqsMessage>> {
    const startedAt = new Date();
    const maxBytes = await this.source.number('MaximumMessageSize');
    const seen = new Set<string>();
    const hidden = new Map<string, { receipt: string }>();
    const requeue = async (messages: SqsMessage[]) => {
      for (const { body, id, sqsId, group = sqsId } of messages) {
        const attributes = fitting({ [ORIGIN_NAMES.id]: id }, maxBytes - body.length);
        await this.source.send(body, attributes, { group, once: sqsId });
      }
      await this.setAside.delete(messages);
      for (const { sqsId } of messages) hidden.delete(sqsId);
    };
    try {
      for (let fruitless = 0; fruitless < MAX_FRUITLESS_RECEIVES;) {
        // Only a receive that waits asks all of SQS's servers.
        const received = await this.setAside.receive(1, BROWSE_HIDE_SECONDS);
        if (received.length === 0) return;
        // A message that is requeued and still wrong comes back, and must not go round for ever.
        const fresh = received.filter(
          ({ sqsId, sentAt = startedAt }) => !seen.has(sqsId) && sentAt <= startedAt,
        );
        for (const { sqsId, receipt } of received) {
          seen.add(sqsId);
          hidden.set(sqsId, { receipt });
        }
        fruitless = fresh.length === 0 ? fruitless + 1 : 0;
        yield { entries: fresh.map((message) => ({ message, ...readNote(message.attribute) })), requeue };
      }
    } finally {
      await this.setAside.hide([...hidden.values()], 0);
    }
  }

  close(): Promise<void> {
    this.sqs.destroy();
    return Promise.resolve();
  }
}
