import type { Source } from './source.js';

/** The age of the first waiting row. It goes on growing while the source cannot be read. */
export class Lag {
  private first: { label: string; since: Date } | undefined;

  constructor(private readonly source: Source) {}

  get seconds(): number {
    return this.first ? Math.max(Date.now() - this.first.since.getTime(), 0) / 1000 : 0;
  }

  async measure(): Promise<void> {
    const row = await this.source.first();
    // A row that does not tell its age counts from when it was first seen.
    const seenAt = row && row.label === this.first?.label ? this.first.since : new Date();
    this.first = row && { label: row.label, since: row.writtenAt ?? seenAt };
  }
}
