import type { Writable } from 'node:stream';
import { Tally } from '../concurrency/tally.js';
import { within } from '../concurrency/waiting.js';
import { Refusal } from '../rules/errors.js';
import type { Call } from './call.js';

// Each stream keeps one of the database pool's hundred connections busy.
const MAX_STREAMS = 40;
const MAX_STREAMS_PER_CALLER = 10;

export interface Stream {
  call: Call;
  messages: AsyncIterable<unknown>;
  reader: Writable;
  recheck: () => Promise<unknown>;
}

/** Writes streams to their readers, no faster than they read. */
export class Streams {
  private readonly byCaller = new Tally();
  private readonly closing = new AbortController();
  private count = 0;

  constructor(private readonly stalledReaderMs: number) {}

  async pump(stream: Stream): Promise<void> {
    const { orgId, keyId } = stream.call.caller;
    const owner = orgId ?? keyId ?? '';
    if (this.count >= MAX_STREAMS || this.byCaller.of(owner) >= MAX_STREAMS_PER_CALLER) {
      throw new Refusal('overloaded', 'Too many streams are open');
    }
    this.count += 1;
    this.byCaller.add(owner, 1);
    try {
      await this.write(stream);
    } finally {
      this.count -= 1;
      this.byCaller.add(owner, -1);
    }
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
