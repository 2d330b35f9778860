import type { NewEvent } from '../../../clients/typescript/src/index.js';
import { readEvent } from './event-text.js';
import { readJsonEntries, type JsonEntry } from './json-entries.js';

export type Entry = JsonEntry<{ event: NewEvent }>;

/** The events of the input, in groups as they arrive. */
export function readEntries(input: AsyncIterable<Buffer>): AsyncGenerator<Entry[]> {
  return readJsonEntries(input, (text) => ({ event: readEvent(text) }));
}
