import { after, DAY, HOUR, MINUTE, SECOND, startOfMinute } from '../time.js';
import type { Ending } from './delivery-state.js';
import { isUnanswered, type Outcome } from './outcome.js';

/** How many attempts one process opens at once to an endpoint that has no limit of its own. */
export const DEFAULT_CONCURRENCY = 64;

/** Failures in a row that open the circuit breaker. */
export const BREAKER_THRESHOLD = 10;

/** An open breaker lets twice as many attempts through for each such time that a due delivery has waited. */
const BREAKER_DOUBLES_EVERY = 30 * SECOND;

const ANNOUNCE_AFTER = 15 * MINUTE;
const MAIL_AFTER = HOUR;
const FAILING_LIMIT = 5 * DAY;
// Nothing is known of an endpoint that got no attempt, so a longer gap starts the five days again.
const LONGEST_GAP = 2 * DAY;
// Noting every failure would cost a write for each attempt at an endpoint that stays down.
const NOTE_FAILURE_EVERY = 15 * MINUTE;

export interface LastFailure {
  error: string;
  wasAnswered: boolean;
  /** When it was noted. No finer, so that endpoints which fail together change alike. */
  minute: Date;
}

/** What recent attempts say about an endpoint. A healthy one has none of this. */
export interface Health {
  /** The first failure since the last success or long gap. */
  failingSince?: Date;
  /** The time that the endpoint had spent paused by `failingSince`. What it spends paused later is not failing. */
  pausedMs?: number;
  /** The latest failure, to within a quarter of an hour. */
  failedAt?: Date;
  lastFailure?: LastFailure;
  /** Failures in a row, counted up to the breaker's threshold. */
  failures?: number;
  /** Attempts allowed at once since the receiver asked to be slowed down. */
  throttle?: number;
  /** The trouble was serious, so the operator hears when it ends. */
  alarmed?: true;
  /** The operator has been told of this outage, which only a success ends. */
  announced?: true;
  /** The endpoint's contact has been, if it has one. */
  mailed?: true;
}

export interface Observation {
  outcome: Outcome;
  at: Date;
  /** It was the last attempt of its series. */
  wasLast: boolean;
  /** All the time that the endpoint has spent paused so far. */
  pausedMs?: number;
}

/** `failing` and `recovered` are for the operator, and `stillFailing` is for the endpoint's contact. */
export type HealthNews = 'failing' | 'stillFailing' | 'recovered';

export interface HealthVerdict {
  health: Health | undefined;
  disable?: 'gone' | 'failing';
  /** Oldest first. */
  news: HealthNews[];
}

/** Whether an ending is the receiver's doing, and so says something about its health. */
export function reflectsHealth(ending: Ending): ending is Outcome {
  if ('wasStale' in ending || 'isFinal' in ending) return false;
  return !['localFault', 'behind', 'interrupted', 'unreported'].includes(ending.kind);
}

function afterSuccess({ throttle }: Health = {}): Health | undefined {
  return throttle && throttle + 1 < DEFAULT_CONCURRENCY ? { throttle: throttle + 1 } : undefined;
}

function failingTimes(
  { failingSince, failedAt = failingSince }: Health = {},
  { at, pausedMs }: Observation,
): Health {
  if (!failedAt || after(failedAt, LONGEST_GAP) < at)
    return { failingSince: at, failedAt: at, ...(pausedMs && { pausedMs }) };
  return { failingSince, failedAt: after(failedAt, NOTE_FAILURE_EVERY) <= at ? at : failedAt };
}

/** Behind an open breaker, errors that alternate cost a write a minute, and one that repeats costs none. */
function lastFailureOf({ lastFailure, failures }: Health = {}, { outcome, at }: Observation) {
  if (outcome.kind === 'delivered' || outcome.error === lastFailure?.error) return lastFailure;
  const minute = startOfMinute(at);
  const isTooSoon = failures === BREAKER_THRESHOLD && lastFailure && lastFailure.minute >= minute;
  if (isTooSoon && outcome.kind !== 'gone') return lastFailure;
  return { error: outcome.error, wasAnswered: !isUnanswered(outcome), minute };
}

function afterFailure(health: Health | undefined, observation: Observation): Health {
  const { outcome, at, wasLast } = observation;
  const failures = Math.min((health?.failures ?? 0) + 1, BREAKER_THRESHOLD);
  const lastFailure = lastFailureOf(health, observation);
  const next: Health = { ...health, ...failingTimes(health, observation), failures, lastFailure };
  const hasFailedFor = (ms: number) => after(health?.failingSince ?? at, ms) <= at;
  if (failures === BREAKER_THRESHOLD || hasFailedFor(ANNOUNCE_AFTER)) next.announced = true;
  if (hasFailedFor(MAIL_AFTER)) next.mailed = true;
  if (wasLast || next.announced) next.alarmed = true;
  if (outcome.kind === 'slowDown') {
    next.throttle = Math.ceil((health?.throttle ?? DEFAULT_CONCURRENCY / 4) / 2);
  }
  return next;
}

function reasonToDisable(
  health: Health,
  { outcome, at, pausedMs = 0 }: Observation,
): HealthVerdict['disable'] {
  if (outcome.kind === 'gone') return 'gone';
  const pausedMeanwhile = pausedMs - (health.pausedMs ?? 0);
  return after(health.failingSince ?? at, FAILING_LIMIT + pausedMeanwhile) <= at ? 'failing' : undefined;
}

/** Folds attempts, oldest first, into an endpoint's health. */
export function judgeHealth(start: Health | undefined, observations: Observation[]): HealthVerdict {
  const verdict: HealthVerdict = { health: start, news: [] };
  for (const observation of observations) {
    const { health } = verdict;
    if (observation.outcome.kind === 'delivered') {
      if (health?.alarmed) verdict.news.push('recovered');
      verdict.health = afterSuccess(health);
      continue;
    }
    verdict.health = afterFailure(health, observation);
    // Schema version 2 announced an open breaker without noting that.
    const wasAnnounced = health?.announced ?? health?.failures === BREAKER_THRESHOLD;
    if (verdict.health.announced && !wasAnnounced) verdict.news.push('failing');
    if (verdict.health.mailed && !health?.mailed) verdict.news.push('stillFailing');
    const disable = reasonToDisable(verdict.health, observation);
    if (disable) return { ...verdict, disable };
  }
  return verdict;
}

interface Limits {
  ordered: boolean;
  orderedByKey?: boolean;
  batch?: object;
  maxConcurrency?: number;
  rateLimit?: number;
  health?: Health;
}

/**
 * The most attempts that all processes together may have open, where there is such a limit. `overdueMs` is how
 * long the endpoint's oldest due delivery has waited.
 */
export function concurrencyLimit(
  { ordered, maxConcurrency, health }: Limits,
  overdueMs = 0,
): number | undefined {
  if (ordered) return 1;
  const limits = [maxConcurrency, health?.throttle].filter((limit) => limit !== undefined);
  if (health?.failures === BREAKER_THRESHOLD) {
    limits.push(2 ** Math.floor(overdueMs / BREAKER_DOUBLES_EVERY), maxConcurrency ?? DEFAULT_CONCURRENCY);
  }
  return limits.length > 0 ? Math.min(...limits) : undefined;
}

export function isFailing({ health }: Limits): boolean {
  return health?.failures !== undefined;
}

export function hasLimit(endpoint: Limits): boolean {
  return endpoint.rateLimit !== undefined || concurrencyLimit(endpoint) !== undefined;
}

/** Whether only the holder of the endpoint's lease may begin its attempts. */
export function needsLease(endpoint: Limits): boolean {
  return hasLimit(endpoint) || endpoint.orderedByKey === true || endpoint.batch !== undefined;
}
