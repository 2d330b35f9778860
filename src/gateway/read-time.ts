import { timestampFromMs, type Timestamp } from '@bufbuild/protobuf/wkt';
import { invalid } from '../rules/errors.js';

const example = 'such as 2030-01-31T09:30:00Z or 2030-01-31T10:30:00+01:00';
const isoTime =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:(Z|UTC)|([+-]\d\d)(?::?(\d\d))?)?)?$/i;
const earliest = Date.parse('0001-01-01T00:00:00.000Z');
const latest = Date.parse('9999-12-31T23:59:59.999Z');

/** Reads an ISO 8601 time to the millisecond. */
export function readTime(text: string, path: string): Timestamp {
  const match = isoTime.exec(text.trim());
  if (!match) throw invalid(path, `must be an ISO 8601 time, ${example}`);
  const [, date = '', clock, seconds = '00', fraction = '', utc, offsetHours, offsetMinutes = '00'] = match;
  if (!clock) throw invalid(path, `has no time of day and no time zone; write it in full, ${example}`);
  if (!utc && !offsetHours) throw invalid(path, `has no time zone; add Z or an offset, ${example}`);

  const zone = offsetHours ? `${offsetHours}:${offsetMinutes}` : 'Z';
  const time = Date.parse(`${date}T${clock}:${seconds}.${fraction.padEnd(3, '0').slice(0, 3)}${zone}`);
  // Date.parse turns 30 February into a day in March.
  if (Number.isNaN(time) || !new Date(date).toISOString().startsWith(date)) {
    throw invalid(path, 'names a day, time or offset that does not exist');
  }
  if (time < earliest || time > latest) throw invalid(path, 'must lie in the years 0001 to 9999');
  return timestampFromMs(time);
}

/** In a query, the `+` of an offset arrives as a space unless the caller escaped it. */
export function restorePlus(text: string): string {
  return text.replace(/(:\d\d(?:[.,]\d+)? ?) (?=\d\d(?::?\d\d)?$)/, '$1+');
}
