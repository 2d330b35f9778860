// Parsers for the values of arguments. Each throws an error that says what it takes.
import { readFileSync } from 'node:fs';
import { InvalidArgumentError, Option } from 'commander';
import { rawJson, type RawJson } from '../../../clients/typescript/src/json.js';
import { cleanJson, decodeText } from './text.js';

export function integer(text: string): number {
  if (!/^\d{1,9}$/.test(text.trim())) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

const secondsPerUnit: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

function readDuration(text: string): number | undefined {
  if (text.trim() === '0') return 0;
  const [, amount, unit = ''] = /^(\d{1,7}) ?([smhd])$/.exec(text.trim()) ?? [];
  const factor = secondsPerUnit[unit];
  return factor && Number(amount) * factor;
}

export function seconds(text: string): number {
  const duration = readDuration(text);
  if (duration === undefined)
    throw new InvalidArgumentError('Give a length of time such as 90s, 15m, 2h or 7d.');
  return duration;
}

const isoTime = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

/** ISO 8601. A date alone is midnight UTC; a time without an offset could be anywhere, and is refused. */
export function time(text: string): Date {
  const [, day, clock, offset] = isoTime.exec(text.trim().toUpperCase()) ?? [];
  if (!day)
    throw new InvalidArgumentError('Give a time such as 2026-03-01T09:30:00Z, or a date such as 2026-03-01.');
  if (clock && !offset)
    throw new InvalidArgumentError('The time needs its zone: add Z or an offset such as +02:00.');
  // Date misreads a fraction of ten digits or more.
  const date = new Date(
    `${day}T${clock?.slice(0, 'hh:mm:ss.sss'.length) ?? '00:00'}${offset?.length === 3 ? `${offset}:00` : (offset ?? 'Z')}`,
  );
  // Date rolls 30 February over into March.
  if (Number.isNaN(date.getTime()) || !new Date(day).toISOString().startsWith(day)) {
    throw new InvalidArgumentError('There is no such date or time.');
  }
  return date;
}

function timeOrDistance(text: string, direction: 1 | -1): Date {
  const distance = readDuration(text);
  if (distance !== undefined) return new Date(Date.now() + direction * distance * 1000);
  if (/^\s*\d{4}-/.test(text)) return time(text);
  throw new InvalidArgumentError(
    'Give a time such as 2026-03-01T09:30:00Z, or a distance from now such as 15m, 2h or 7d.',
  );
}

/** A time, or how long ago. */
export const pastTime = (text: string) => timeOrDistance(text, -1);

/** A time, or how long from now. */
export const futureTime = (text: string) => timeOrDistance(text, 1);

/** Gathers an option that may be repeated, or hold several values between commas. */
export function words(text: string, earlier: string[] | false = []): string[] {
  const given = text.split(/[\s,]+/).filter(Boolean);
  // An empty list means "all" to the server, which an unset shell variable should not ask for.
  if (given.length === 0) throw new InvalidArgumentError('Give at least one value.');
  return [...(earlier || []), ...given];
}

/** JSON text, or `@file`. */
export function json(text: string): RawJson {
  try {
    return rawJson(cleanJson(text.startsWith('@') ? decodeText(readFileSync(text.slice(1))) : text));
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}

export function limitOption(): Option {
  return new Option('--limit <n>', 'the most to show, or "all"')
    .argParser((text) => (text === 'all' ? Infinity : integer(text)))
    .default(50);
}

/** One more than the limit, to learn from the same page whether there are more. */
export const pageSizeFor = (limit: number) => Math.min(limit + 1, 250);
