import type { Stats } from '../rest/types.js';
import { isInRepeatedHour } from './local-time.js';

export const formatCount = (count: number) => count.toLocaleString();

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const [unitMs, unit] = ms < 120_000 ? [1000, 's'] : ms < 7_200_000 ? [60_000, 'min'] : [3_600_000, 'h'];
  return `${(ms / unitMs).toLocaleString(undefined, { maximumFractionDigits: 1 })} ${unit}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const number = (bytes / 1000 ** power).toLocaleString(undefined, { maximumFractionDigits: 1 });
  return `${number} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

export const formatBacklog = (stats: Stats) => formatCount(stats.backlog) + (stats.backlogCapped ? '+' : '');

/** Rounded down, so that 100% means no failure at all. */
export function formatSuccessRate({ succeeded, failed }: { succeeded: number; failed: number }): string {
  const attempts = succeeded + failed;
  return attempts === 0 ? '–' : `${(Math.floor((succeeded * 1000) / attempts) / 10).toLocaleString()}%`;
}

/** The zone is named where the clock alone would be ambiguous. */
function clockOptions(time: string): Intl.DateTimeFormatOptions {
  return { hour: 'numeric', minute: '2-digit', timeZoneName: isInRepeatedHour(time) ? 'short' : undefined };
}

export const formatClock = (time: string) => new Date(time).toLocaleTimeString(undefined, clockOptions(time));

/** The reader's time zone at a time, or now if there is none, such as "GMT+2". */
export function zoneAt(time: string): string {
  const parts = new Intl.DateTimeFormat(undefined, { timeZoneName: 'short' }).formatToParts(
    Date.parse(time) || Date.now(),
  );
  return parts.find(({ type }) => type === 'timeZoneName')?.value ?? '';
}

export function formatTime(time: string, precision: 'minute' | 'second' = 'minute'): string {
  const date = new Date(time);
  return date.toLocaleString(undefined, {
    year: date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric',
    month: 'short',
    day: 'numeric',
    ...clockOptions(time),
    second: precision === 'second' ? '2-digit' : undefined,
  });
}

/** A period of less than a day. */
export const formatPeriod = (start: string, lengthMs: number) =>
  `${formatTime(start)} to ${formatClock(new Date(Date.parse(start) + lengthMs).toISOString())}`;

export const formatWeekday = (time: number) =>
  new Date(time).toLocaleDateString(undefined, { weekday: 'short' });
