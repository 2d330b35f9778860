import { invalid } from '../rules/errors.js';
import { isOverTime } from './errors.js';

/** A search that no index answers reads rows until it has a page, for this long at most. */
export const SEARCH_LIMIT_MS = 10_000;

export function refuseSlowSearch(error: unknown): never {
  throw isOverTime(error) ? invalid('since', 'must narrow the search, which took too long') : error;
}
