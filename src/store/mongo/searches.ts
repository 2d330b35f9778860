import type { Collection, Document, Filter, Hint } from 'mongodb';

/** A page of a search that no index answers looks at this many rows at most. */
export const SEARCHED_ROWS = 2000;

/**
 * Where a page of such a search ends: the position of the last row that it looks at, going from the newest. Nothing if
 * the rows end sooner. The index alone must answer the filter.
 */
export async function lastSearched<Row extends Document>(
  rows: Collection<Row>,
  filter: Filter<Row>,
  hint: Hint,
  positionField = '_id',
): Promise<string | undefined> {
  const [last, next] = await rows
    .find(filter, { hint, sort: { [positionField]: -1 }, skip: SEARCHED_ROWS - 1, limit: 2 })
    .project<Record<string, string>>({ _id: 0, [positionField]: 1 })
    .toArray();
  return next && last?.[positionField];
}

const asHexEscape = (character: string) => `\\x{${character.charCodeAt(0).toString(16)}}`;

/** Matches the text itself, in any case, and whether its accents are stored composed or apart. */
export function containing(text: string) {
  const forms = new Set([text, text.normalize('NFC'), text.normalize('NFD')]);
  const literals = [...forms].map((form) => form.replace(/[^\w\x80-\uffff]/g, asHexEscape));
  return { $regex: literals.join('|'), $options: 'i' };
}
