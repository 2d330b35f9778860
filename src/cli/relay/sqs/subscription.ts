import { setMaxListeners } from 'node:events';
import { repeat, sleep } from '../../../support/concurrency/waiting.js';
import { MAX_HELD_BYTES, type Listener, type Subscription } from '../queue/queue.js';
import type { QueueCalls } from './calls.js';
import type { SqsMessage } from './message.js';

/** A call brings ten messages at most. */
const RECEIVERS = 8;
const MAX_HELD = 1000;
const LONG_POLL_SECONDS = 20;
const FULL_REST_MS = 50;
/** So long after a relay's death its messages go to another. */
const HIDE_SECONDS = 30;
const HIDE_AGAIN_MS = 7000;

/** Receives ahead, and keeps what it holds hidden. SQS meanwhile gives nobody a later message of the same FIFO group. */
export class SqsSubscription implements Subscription<SqsMessage> {
  private readonly held = new Map<string, { message: SqsMessage; hiddenAt: number }>();
  private heldBytes = 0;
  private readonly closing = new AbortController();
  private readonly hiding;

  private constructor(
    private readonly queue: QueueCalls,
    private readonly listener: Listener<SqsMessage>,
    first: SqsMessage[],
  ) {
    setMaxListeners(0, this.closing.signal);
    this.take(first);
    const onError = (error: unknown) => listener.onEnd(error as Error);
    this.hiding = repeat(HIDE_AGAIN_MS, () => this.hideAgain(), onError);
    for (let n = 0; n < RECEIVERS; n++) this.keepReceiving().catch(onError);
  }

  /** The first receive does not wait, and shows whether the relay may receive at all. */
  static async open(queue: QueueCalls, listener: Listener<SqsMessage>): Promise<SqsSubscription> {
    return new SqsSubscription(queue, listener, await queue.receive(0, HIDE_SECONDS));
  }

  async acknowledge(messages: SqsMessage[]): Promise<void> {
    await this.queue.delete(messages);
    for (const { sqsId, body } of messages) if (this.held.delete(sqsId)) this.heldBytes -= body.length;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.hiding.stop();
    const messages = [...this.held.values()].map(({ message }) => message);
    // Failing that, they show again when their time is up.
    await this.queue.hide(messages, 0).catch(() => undefined);
  }

  private async keepReceiving(): Promise<void> {
    const { signal } = this.closing;
    while (!signal.aborted) {
      if (this.held.size >= MAX_HELD || this.heldBytes >= MAX_HELD_BYTES) await sleep(FULL_REST_MS, signal);
      else this.take(await this.queue.receive(LONG_POLL_SECONDS, HIDE_SECONDS, signal));
    }
  }

  private take(messages: SqsMessage[]): void {
    for (const message of messages) {
      const earlier = this.held.get(message.sqsId)?.message;
      this.held.set(message.sqsId, { message: earlier ?? message, hiddenAt: performance.now() });
      if (earlier) {
        earlier.receipt = message.receipt;
      } else {
        this.heldBytes += message.body.length;
        this.listener.onMessage(message);
      }
    }
  }

  private async hideAgain(): Promise<void> {
    const now = performance.now();
    const due = [...this.held.values()].filter(({ hiddenAt }) => now - hiddenAt >= HIDE_AGAIN_MS);
    for (const entry of due) entry.hiddenAt = now;
    await this.queue.hide(
      due.map(({ message }) => message),
      HIDE_SECONDS,
    );
  }
}
