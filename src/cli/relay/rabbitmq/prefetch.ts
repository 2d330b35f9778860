import { MAX_HELD_BYTES } from '../queue/queue.js';

/** Enough for a full batch in each of the rounds that run at once. */
const FULL = 4000;

/**
 * How many messages the broker may send ahead. RabbitMQ limits their number and not their size, so a backlog of large
 * messages lowers the number, and a long run of small ones restores it.
 */
export class Prefetch {
  count = FULL;
  private run = { messages: 0, bytes: 0 };

  /** Takes note of a message, and of what is held with it. True if `count` has changed. */
  adjust(bytes: number, held: { messages: number; bytes: number }): boolean {
    const before = this.count;
    this.run.messages++;
    this.run.bytes += bytes;
    if (held.bytes > MAX_HELD_BYTES) this.count = Math.ceil(held.messages / 2);
    else if (this.run.messages < FULL) return false;
    else if (this.run.bytes < MAX_HELD_BYTES / 2) this.count = FULL;
    this.run = { messages: 0, bytes: 0 };
    return this.count !== before;
  }
}
