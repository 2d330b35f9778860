import type { DestinationKind } from './contract/endpoint-kinds.js';
import type { PlainOptions } from './contract/gen/webhook-options.js';
import type { Waker } from './engine/jobs/waker.js';
import { retentionOf, type OrgSettings } from './rules/access/org-settings.js';
import type { RetrySchedule } from './rules/delivery/retry.js';
import type { NewId } from './rules/ids.js';
import type { UrlAllowances } from './rules/network/url-policy.js';
import { before, SECOND, type Clock } from './rules/time.js';
import type { ThreadPool } from './sandbox/thread-pool.js';
import type { Store } from './store/store.js';
import type { Log } from './support/telemetry/log.js';
import type { Metrics } from './support/telemetry/metrics.js';
import type { Tracing } from './support/telemetry/tracing.js';

/** What the operator has decided. */
export interface Policy extends UrlAllowances {
  retrySchedule: RetrySchedule;
  retentionMs: number;
  auditRetentionMs: number;
  /** How long a deleted org can be restored. Absent: its rows go at once. */
  orgGraceMs?: number;
  signatureHeader: string;
  /** What goes before `/orgs/` in a CloudEvent's `source`. */
  eventSource: string;
  /** The options that a new endpoint has unless it is given others. */
  endpointDefaults: Partial<PlainOptions>;
  /** The kinds of queue and bucket that may be registered. */
  destinationKinds: DestinationKind[];
  /** The ARN of Hookline's own AWS identity, for customers' trust policies. */
  awsPrincipal?: string;
  /** Origins that take the place of AWS's own, by the service's name in `AWS_ENDPOINT_URL_…`. */
  awsEndpoints: Record<string, string | undefined>;
}

/** Pace and sizes that no setting changes. Tests pass their own. */
export const DEFAULT_TUNING = {
  /** How often a worker looks for jobs that no signal announced. */
  pollMs: 2 * SECOND,
  /** Without repeats, a chore runs when a worker starts and when it is woken. */
  repeatsChores: true,
  /** Without parcels, a process that is no worker gives every delivery a row before it answers the emit. */
  offersParcels: true,
  /** How often a process checks that the database works, and reads its schema version. */
  databaseCheckMs: SECOND,
  /** How often a process shows that it lives. */
  beatMs: 2 * SECOND,
  /** How long a job goes on before it lets others have a turn. */
  sliceMs: 2 * SECOND,
  /** How long a job's lock and an endpoint's lease last. */
  lockMs: 20 * SECOND,
  /** How long a gRPC request may take to arrive. */
  slowRequestMs: 30 * SECOND,
  /** How long a call waits for room in its org's share. */
  queueMs: 10 * SECOND,
  /** How long a stream or a large answer waits for a reader that takes nothing. */
  stalledReaderMs: 30 * SECOND,
  /** The memory that emits may take while they wait to be stored. */
  queueBytes: 48 * 2 ** 20,
  /** The attempts that one process has open at most, counting one more for every 32 KiB of body. */
  slots: 8192,
};

export type Tuning = typeof DEFAULT_TUNING;

export interface Context {
  /** Names this process in heartbeats, leases and open attempts. */
  processId: string;
  store: Store;
  waker: Waker;
  pool: ThreadPool;
  policy: Policy;
  tuning: Tuning;
  clock: Clock;
  random: () => number;
  newId: NewId;
  log: Log;
  metrics: Metrics;
  tracing: Tracing;
}

/** The parts of the context that something uses, so that its signature says what it touches. */
export type Uses<Part extends keyof Context> = Pick<Context, Part>;

/** Events stored before this are past retention, whether or not they have been removed yet. */
export function retentionCutoff({ clock, policy }: Uses<'clock' | 'policy'>, ofOrg?: OrgSettings): Date {
  return before(clock.now(), retentionOf(ofOrg, policy.retentionMs));
}

/** A handler for errors of background work, which is always tried again. */
export function warnOf({ log }: Uses<'log'>, message: string): (error: unknown) => void {
  return (err) => log.warn({ err }, message);
}
