import type { Access } from './access.js';
import type { Source } from './items.js';
import type { Writer } from './writer.js';

/** What it takes to take an item. */
export interface Taking {
  access: Access;
  writer: Writer;
  source: Source;
}

export const differsIn = (names: string[]) =>
  names.length > 0 ? [`Exists, and was left as it is. It differs in: ${names.join(', ')}`] : [];
