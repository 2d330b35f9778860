import type { Collection, Db } from 'mongodb';
import { RELAXED } from './jobs.js';

/**
 * Tells every worker at once that jobs of some names have come due, through a capped collection that they tail.
 * A change stream would do, except that through mongos it waits seconds for idle shards.
 */
export class Signals {
  private readonly rows: Collection<{ names: string[] }>;

  constructor(db: Db) {
    this.rows = db.collection('signals', RELAXED);
  }

  async send(names: string[]): Promise<void> {
    await this.rows.insertOne({ names });
  }

  /** Starts with the few old signals that are kept. Returns when the cursor ends or the signal aborts. */
  async listen(onSignal: (name: string) => void, signal: AbortSignal): Promise<void> {
    const cursor = this.rows.find({}, { tailable: true, awaitData: true, maxAwaitTimeMS: 1000 });
    try {
      while (!signal.aborted && !cursor.closed) {
        for (const name of (await cursor.tryNext())?.names ?? []) onSignal(name);
      }
    } finally {
      await cursor.close();
    }
  }
}
