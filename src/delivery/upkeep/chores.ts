import { after, before, MINUTE, SECOND } from '../../rules/time.js';
import type { Acceptor } from '../accept/acceptor.js';
import type { Context } from '../context.js';
import { disableEndpoints, sendNotices } from '../disable.js';
import { REPORT_DEADLINE_MS } from '../heartbeat.js';
import type { Recorder } from '../recorder.js';
import type { Chore } from '../waker.js';
import { announce } from './announce.js';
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

async function disableForExpiredKeys(context: Context): Promise<boolean> {
  const { store, clock } = context;
  if ((await store.endpoints.activeWithExpiredKey(clock.now(), 1)).length === 0) return false;
  await store.transaction(async (session) => {
    const endpoints = await store.endpoints.activeWithExpiredKey(clock.now(), BATCH, session);
    await disableEndpoints(context, endpoints, 'key_expired', session);
  });
  sendNotices(context);
  return true;
}

/** Waking a job that exists changes nothing, so this simply wakes everything that will soon have work. */
async function restoreLostJobs({ store, clock, waker }: Context): Promise<boolean> {
  const horizon = after(clock.now(), 2 * LOST_JOBS_EVERY_MS);
  for await (const lane of store.queue.lanesWaiting()) {
    if (lane.dueAt <= horizon) void waker.wakeLane(lane, lane.dueAt);
  }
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
    expiredKeys: { everyMs: 15 * SECOND, step: () => disableForExpiredKeys(context) },
    lostJobs: { everyMs: LOST_JOBS_EVERY_MS, step: () => restoreLostJobs(context) },
    announce: { everyMs: 15 * SECOND, step: () => announce(context, acceptor) },
    retention: { everyMs: 30 * SECOND, step: () => applyRetention(context) },
    purge: { everyMs: MINUTE, step: () => finishPurges(context) },
  };
}
