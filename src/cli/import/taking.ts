import type { Access } from './access.js';
import type { Source } from './items.js';
import type { Listings } from './listings.js';
import type { Writer } from './writer.js';

/** What the command's flags choose. */
export interface Choices {
  /** What exists is changed to match its entry. */
  update?: boolean;
  /** An update may shorten an org's retention. */
  yes?: boolean;
  /** An endpoint that has no secret is made active, with a new one. */
  newSecrets?: boolean;
  /** New types from another program refuse the emits that misfit their schemas. */
  enforce?: boolean;
}

/** What it takes to take an item. */
export interface Taking extends Choices {
  access: Access;
  listings: Listings;
  writer: Writer;
  source: Source;
}

export const differsIn = (names: string[]) =>
  names.length > 0 ? [`Exists, and was left as it is. It differs in: ${names.join(', ')}`] : [];
