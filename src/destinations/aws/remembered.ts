import { LRUCache } from 'lru-cache';
import { after, type Clock } from '../../rules/time.js';

/** What AWS has said about each endpoint, for as long as that holds. Concurrent callers share one question. */
export class Remembered<Value> {
  private readonly entries = new LRUCache<string, { value: Promise<Value>; until?: Date }>({ max: 10_000 });

  constructor(
    private readonly clock: Clock,
    private readonly holdsForMs: (value: Value) => number,
  ) {}

  get(id: string, ask: () => Promise<Value>): Promise<Value> {
    const known = this.entries.get(id);
    if (known && !(known.until && known.until <= this.clock.now())) return known.value;
    const entry = { value: ask(), until: undefined as Date | undefined };
    this.entries.set(id, entry);
    entry.value.then(
      (value) => (entry.until = after(this.clock.now(), this.holdsForMs(value))),
      () => this.forget(id),
    );
    return entry.value;
  }

  forget(id: string): void {
    this.entries.delete(id);
  }
}
