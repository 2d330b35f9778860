import type { Stats } from '../rest/types.js';

export const formatCount = (count: number) => count.toLocaleString();

export const plural = (count: number, one: string, many = `${one}s`) =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const [unitMs, unit] = ms < 120_000 ? [1000, 's'] : ms < 7_200_000 ? [60_000, 'min'] : [3_600_000, 'h'];
  return `${(ms / unitMs).toLocaleString(undefined, { maximumFractionDigits: 1 })} ${unit}`;
}

export const formatBacklog = (stats: Stats) => formatCount(stats.backlog) + (stats.backlogCapped ? '+' : '');

/** Rounded down, so that 100% means no failure at all. */
export function formatSuccessRate({ succeeded, failed }: { succeeded: number; failed: number }): string {
  const attempts = succeeded + failed;
  return attempts === 0 ? '–' : `${(Math.floor((succeeded * 1000) / attempts) / 10).toLocaleString()}%`;
}

export function formatTime(time: string, precision: 'minute' | 'second' = 'minute'): string {
  const date = new Date(time);
  return date.toLocaleString(undefined, {
    year: date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric',
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
    second: precision === 'second' ? '2-digit' : undefined,
  });
}

/** The value of a datetime-local input, which is in the reader's time zone. */
export function toLocalInput(time: string | undefined): string {
  const date = new Date(time ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export const fromLocalInput = (value: string) => (value ? new Date(value).toISOString() : undefined);
