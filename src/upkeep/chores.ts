import { after, before, MINUTE, SECOND } from '../rules/time.js';
import type { Lane } from '../store/delivery-row.js';
import type { Acceptor } from '../intake/acceptor.js';
import type { Context } from '../context.js';
import { REPORT_DEADLINE_MS } from '../delivery/heartbeat.js';
import type { Recorder } from '../delivery/recorder.js';
import type { Chore } from '../jobs/waker.js';
import { announce } from '../notices/announce.js';
import { disableForLapsedKeys } from './lapsed-keys.js';
import { finishPurges } from './purge.js';
import { applyRetention } from './retention.js';

export interface ChoreDefinition {
  everyMs: number;
  /** Does a bounded piece of the work. True if there is more. */
  step: () => Promise<boolean>;
}

const BATCH = 500;
const LOST_JOBS_EVERY_MS = 10 * SECOND;
// Waking a job is cheaper than making one.
const IDLE_JOB_KEPT_MS = 10 * MINUTE;

async function endUnreported({ store, clock }: Context, recorder: Recorder): Promise<boolean> {
  const overdue = await store.queue.openedBefore(before(clock.now(), REPORT_DEADLINE_MS), BATCH);
  await recorder.recordLost(overdue, 'unreported');
  return overdue.length === BATCH;
}

/** Waking a job that exists changes nothing, so this simply wakes everything that will soon have work. */
async function restoreLostJobs({ store, clock, waker }: Context): Promise<boolean> {
  const horizon = after(clock.now(), 2 * LOST_JOBS_EVERY_MS);
  const later: Lane[] = [];
  for await (const lane of store.queue.lanesWaiting()) {
    if (lane.dueAt <= horizon) void waker.wakeLane(lane, lane.dueAt);
    else later.push(lane);
  }
  // What waits for a deleted endpoint ends now, such as the retry of an attempt that was open at the deletion.
  const existing = await store.endpoints.existing(later.map(({ endpointId }) => endpointId));
  for (const lane of later) if (!existing.has(lane.endpointId)) void waker.wakeLane(lane);

  for (const { _id, orgId } of await store.recoveries.running())
    void waker.wake('recover', { orgId, id: _id });
  await store.jobs.removeIdle(before(clock.now(), IDLE_JOB_KEPT_MS));
  return false;
}

export function defineChores(
  context: Context,
  recorder: Recorder,
  acceptor: Acceptor,
): Record<Chore, ChoreDefinition> {
  return {
    unreported: { everyMs: 15 * SECOND, step: () => endUnreported(context, recorder) },
    expiredKeys: { everyMs: 15 * SECOND, step: () => disableForLapsedKeys(context) },
    lostJobs: { everyMs: LOST_JOBS_EVERY_MS, step: () => restoreLostJobs(context) },
    announce: { everyMs: 15 * SECOND, step: () => announce(context, acceptor) },
    retention: { everyMs: 30 * SECOND, step: () => applyRetention(context) },
    purge: { everyMs: 10 * SECOND, step: () => finishPurges(context) },
  };
}
