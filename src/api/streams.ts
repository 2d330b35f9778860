import type { Writable } from 'node:stream';
import { Refusal } from '../rules/errors.js';
import { FairBudget } from '../support/concurrency/fair-budget.js';
import type { Call } from './call.js';
import { ownerOf } from './pipeline/pipeline.js';

// An owner gets at most half, so a thousand streams fit however they are spread over orgs and keys.
const MAX_STREAMS = 2000;

export type Batch<Message> = Message[] | AsyncIterable<Message>;

export interface Stream {
  call: Call;
  batches: AsyncIterable<Batch<unknown>>;
  reader: Writable;
  recheck: () => Promise<unknown>;
  screen: (message: unknown, call: Call) => unknown;
}

/** Writes streams to their readers, no faster than they read. */
export class Streams {
  private readonly budget = new FairBudget(MAX_STREAMS);
  private isClosing = false;

  constructor(private readonly stalledReaderMs: number) {}

  async pump(stream: Stream): Promise<void> {
    const free = this.budget.take(ownerOf(stream.call.caller), 1);
    if (!free) throw new Refusal('overloaded', 'Too many streams are open');
    await this.writeAll(stream).finally(free);
  }

  /** Ends every stream at its next batch, which comes within a second. */
  close(): void {
    this.isClosing = true;
  }

  private async writeAll(stream: Stream): Promise<void> {
    const { call, batches, recheck, screen } = stream;
    for await (const batch of batches) {
      if (this.isClosing) throw new Refusal('unavailable', 'The server is stopping');
      await recheck();
      for await (const message of batch) {
        if (call.signal.aborted) return;
        await this.write(stream, screen(message, call));
      }
    }
  }

  /** Waits until the message has left, since the writable would otherwise hold sixteen of any size. */
  private write({ call: { signal }, reader }: Stream, message: unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      const done = () => {
        clearTimeout(timer);
        signal.removeEventListener('abort', done);
        resolve();
      };
      const timer = setTimeout(() => {
        reject(new Refusal('overloaded', 'The reader fell too far behind; resume from its last cursor'));
      }, this.stalledReaderMs);
      signal.addEventListener('abort', done);
      reader.write(message, done);
    });
  }
}
