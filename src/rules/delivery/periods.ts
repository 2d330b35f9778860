import { notAfter, notBefore } from '../time.js';

/** From `since` up to, but not including, `until`. */
export interface Period {
  since: Date;
  until: Date;
}

// They are kept in an endpoint's row, which every emit reads.
const MAX_PERIODS = 10;

/** Oldest first. Beyond the limit the oldest are joined into one period, so that no time is lost. */
function capped(periods: Period[]): Period[] {
  const [oldest] = periods;
  const [next, ...rest] = periods.slice(-MAX_PERIODS);
  return oldest && next ? [{ since: oldest.since, until: next.until }, ...rest] : [];
}

export function withPeriod(periods: Period[], latest: Period): Period[] {
  return capped([...periods, latest]);
}

export function withoutPeriod(periods: Period[], removed: Period): Period[] {
  const parts = periods.flatMap(({ since, until }) => [
    { since, until: notAfter(removed.since, until) },
    { since: notBefore(removed.until, since), until },
  ]);
  return capped(parts.filter(({ since, until }) => since < until));
}
