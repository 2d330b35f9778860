export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface Clock {
  now(): Date;
}

export const systemClock: Clock = { now: () => new Date() };

export function after(time: Date, milliseconds: number): Date {
  return new Date(time.getTime() + milliseconds);
}

export function before(time: Date, milliseconds: number): Date {
  return after(time, -milliseconds);
}

export function notBefore(earliest: Date, time: Date): Date {
  return time < earliest ? earliest : time;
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
