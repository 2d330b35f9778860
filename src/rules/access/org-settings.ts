import {
  longestSeriesMs,
  parseRetrySchedule,
  printRetrySchedule,
  RETRY_SCHEDULE_TAKES,
} from '../delivery/retry.js';
import type { RetrySchedule } from '../delivery/retry.js';
import { invalid } from '../errors.js';
import { parseDuration, printDuration, roundedUp } from '../time.js';

/** The most active endpoints that an org has unless its settings say otherwise. */
export const DEFAULT_MAX_ENDPOINTS = 20;
/** The most endpoints of any status. An org that had more before this limit keeps them. */
export const MAX_ENDPOINTS = 2000;

/** What an org has in place of the installation's defaults. Durations are kept as they were written. */
export interface OrgSettings {
  maxEndpoints?: number;
  retrySchedule?: string;
  retention?: string;
  emitsPerSecond?: number;
}

export const ORG_SETTINGS = ['maxEndpoints', 'retrySchedule', 'retention', 'emitsPerSecond'] as const;

/** The installation's side of the settings. */
export interface Defaults {
  retrySchedule: RetrySchedule;
  retentionMs: number;
}

export const maxEndpointsOf = (settings: OrgSettings | undefined) =>
  settings?.maxEndpoints ?? DEFAULT_MAX_ENDPOINTS;

export function retryScheduleOf(settings: OrgSettings | undefined, defaults: Defaults): RetrySchedule {
  const own = settings?.retrySchedule;
  return (own === undefined ? undefined : parseRetrySchedule(own)) ?? defaults.retrySchedule;
}

/** Never longer than the installation's, which may have been shortened since the org's was set. */
export function retentionOf(settings: OrgSettings | undefined, installationMs: number): number {
  const own = settings?.retention;
  return own === undefined ? installationMs : Math.min(parseDuration(own) ?? Infinity, installationMs);
}

export function settingsInForce(settings: OrgSettings | undefined, defaults: Defaults): OrgSettings {
  const { retention, retrySchedule = printRetrySchedule(defaults.retrySchedule) } = settings ?? {};
  const retentionMs = retentionOf(settings, defaults.retentionMs);
  return {
    maxEndpoints: maxEndpointsOf(settings),
    retrySchedule,
    retention: retention && parseDuration(retention) === retentionMs ? retention : printDuration(retentionMs),
    emitsPerSecond: settings?.emitsPerSecond,
  };
}

/** Refuses a retry schedule or a retention that cannot be read, or that cannot work with the other. */
export function checkOrgSettings(settings: OrgSettings, defaults: Defaults): void {
  const { retrySchedule, retention } = settings;
  if (retrySchedule === undefined && retention === undefined) return;
  if (retrySchedule !== undefined && !parseRetrySchedule(retrySchedule))
    throw invalid('settings.retry_schedule', `must be ${RETRY_SCHEDULE_TAKES}`);
  const retentionMs = retention === undefined ? defaults.retentionMs : parseDuration(retention);
  if (!retentionMs)
    throw invalid('settings.retention', 'must be a duration with a unit (ms, s, m, h or d), such as 7d');
  if (retentionMs > defaults.retentionMs)
    throw invalid(
      'settings.retention',
      `must be no longer than the installation's, ${printDuration(defaults.retentionMs)}`,
    );

  const seriesMs = longestSeriesMs(retryScheduleOf(settings, defaults));
  if (seriesMs <= retentionMs) return;
  const series = printDuration(roundedUp(seriesMs));
  throw retention === undefined
    ? invalid(
        'settings.retry_schedule',
        `can take ${series}, which is longer than the retention of ${printDuration(retentionMs)}`,
      )
    : invalid(
        'settings.retention',
        `must leave time for a whole series of attempts, which can take ${series}`,
      );
}
