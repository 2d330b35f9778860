import type { Writable } from 'node:stream';
import { FairBudget } from '../concurrency/fair-budget.js';
import { within } from '../concurrency/waiting.js';
import { Refusal } from '../rules/errors.js';
import type { Call } from './call.js';

// Each stream keeps one of the database pool's hundred connections busy.
const MAX_STREAMS = 40;

export interface Stream {
  call: Call;
  messages: AsyncIterable<unknown>;
  reader: Writable;
  recheck: () => Promise<unknown>;
}

/** Writes streams to their readers, no faster than they read. */
export class Streams {
  private readonly budget = new FairBudget(MAX_STREAMS);
  private readonly closing = new AbortController();

  constructor(private readonly stalledReaderMs: number) {}

  async pump(stream: Stream): Promise<void> {
    const { orgId, keyId } = stream.call.caller;
    const giveBack = this.budget.take(orgId ?? keyId ?? '', 1);
    if (!giveBack) throw new Refusal('overloaded', 'Too many streams are open');
    await this.write(stream).finally(giveBack);
  }

  /** Ends every stream at its next message, which comes within a second. */
  close(): void {
    this.closing.abort();
  }

  private async write({ call, messages, reader, recheck }: Stream): Promise<void> {
    for await (const message of messages) {
      if (call.signal.aborted) return;
      if (this.closing.signal.aborted) throw new Refusal('unavailable', 'The server is stopping');
      await recheck();
      if (!reader.writable) return;
      if (reader.write(message)) continue;
      const drained = new Promise((resolve) => reader.once('drain', resolve));
      if (!(await within(this.stalledReaderMs, drained, call.signal))) {
        throw new Refusal('overloaded', 'The reader fell too far behind; resume from its last cursor');
      }
    }
  }
}
