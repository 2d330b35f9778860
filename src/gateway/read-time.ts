import { timestampFromDate, type Timestamp } from '@bufbuild/protobuf/wkt';
import { invalid } from '../rules/errors.js';
import { parseTime, type TimeProblem } from '../rules/time.js';

const example = 'such as 2030-01-31T09:30:00Z or 2030-01-31T10:30:00+01:00';
const refusals: Record<TimeProblem, string> = {
  notIso: `must be an ISO 8601 time, ${example}`,
  dateAlone: `has no time of day and no time zone; write it in full, ${example}`,
  noZone: `has no time zone; add Z or an offset, ${example}`,
  doesNotExist: 'names a day, time or offset that does not exist',
};
const earliest = new Date('0001-01-01T00:00:00.000Z');
const latest = new Date('9999-12-31T23:59:59.999Z');

export function readTime(text: string, path: string): Timestamp {
  const time = parseTime(text);
  if (typeof time === 'string') throw invalid(path, refusals[time]);
  if (time < earliest || time > latest) throw invalid(path, 'must lie in the years 0001 to 9999');
  return timestampFromDate(time);
}

/** In a query, the `+` of an offset arrives as a space unless the caller escaped it. */
export function restorePlus(text: string): string {
  return text.replace(/(:\d\d(?:[.,]\d+)? ?) (?=\d\d(?::?\d\d)?$)/, '$1+');
}
