export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface Clock {
  now(): Date;
  /** Milliseconds that never go back, whatever the date does. */
  monotonicMs(): number;
  /** Resolves once `monotonicMs` has gone on by so much. */
  sleep(milliseconds: number): Promise<void>;
}

export function after(time: Date, milliseconds: number): Date {
  return new Date(time.getTime() + milliseconds);
}

export function before(time: Date, milliseconds: number): Date {
  return after(time, -milliseconds);
}

export function notBefore(earliest: Date, time: Date): Date {
  return time < earliest ? earliest : time;
}

export function notAfter(latest: Date, time: Date): Date {
  return time > latest ? latest : time;
}

export function startOfMinute(time: Date): Date {
  return before(time, time.getTime() % MINUTE);
}

export function startOfHour(time: Date): Date {
  return before(time, time.getTime() % HOUR);
}

const units: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };

/** Reads `90d` or `1.5h` as milliseconds. A bare number is ambiguous, so it is not a duration. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(text) ?? [];
  const scale = Object.hasOwn(units, unit) ? units[unit] : undefined;
  const milliseconds = scale && Math.round(Number(amount) * scale);
  return Number.isSafeInteger(milliseconds) ? milliseconds : undefined;
}

/** In the largest unit that holds the duration a whole number of times. */
export function printDuration(milliseconds: number): string {
  const [unit, scale] = Object.entries(units).findLast(([, size]) => milliseconds % size === 0) ?? ['ms', 1];
  return `${milliseconds / scale}${unit}`;
}

/** To a whole number of the largest unit that fits ten times, so that it prints briefly. */
export function roundedUp(milliseconds: number): number {
  const scale = Object.values(units).findLast((size) => milliseconds >= 10 * size) ?? 1;
  return Math.ceil(milliseconds / scale) * scale;
}

const isoTime =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:(Z|UTC)|([+-]\d\d)(?::?(\d\d))?)?)?$/i;

export type TimeProblem = 'notIso' | 'dateAlone' | 'noZone' | 'doesNotExist';

/** Reads an ISO 8601 time to the millisecond. One without a zone could be anywhere, so it is not a time. */
export function parseTime(text: string): Date | TimeProblem {
  const match = isoTime.exec(text.trim());
  if (!match) return 'notIso';
  const [, date = '', clock, seconds = '00', fraction = '', utc, offsetHours, offsetMinutes = '00'] = match;
  if (!clock) return 'dateAlone';
  if (!utc && !offsetHours) return 'noZone';

  const zone = offsetHours ? `${offsetHours}:${offsetMinutes}` : 'Z';
  const time = new Date(`${date}T${clock}:${seconds}.${fraction.padEnd(3, '0').slice(0, 3)}${zone}`);
  // Date turns 30 February into a day in March.
  const exists = !Number.isNaN(time.getTime()) && new Date(date).toISOString().startsWith(date);
  return exists ? time : 'doesNotExist';
}
