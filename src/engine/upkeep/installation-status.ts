import type { Uses } from '../../context.js';
import { pauseTimes } from '../../rules/delivery/pause.js';
import { timeOf } from '../../rules/ids.js';
import { before } from '../../rules/time.js';
import { SILENT_BEATS_UNTIL_DEAD } from '../attempts/heartbeat.js';
import { currentSurvey } from './survey.js';

const BACKLOG_CAP = 1_000_000;

async function listWorkers({ store, tuning }: Uses<'store' | 'tuning'>, now: Date) {
  const aliveSince = before(now, SILENT_BEATS_UNTIL_DEAD * tuning.beatMs);
  return (await store.processes.all())
    .filter(({ isWorker }) => isWorker)
    .map(({ _id, beatAt }) => ({
      id: _id,
      startedAt: timeOf(_id),
      lastSeenAt: beatAt,
      alive: beatAt > aliveSince,
    }))
    .sort((one, other) => one.id.localeCompare(other.id));
}

/**
 * The backlog, the workers and the delays of the whole installation. They come from the database, so every process
 * reports the same.
 */
export async function measureInstallation(context: Uses<'store' | 'clock' | 'tuning'>) {
  const { store, clock } = context;
  const now = clock.now();
  const [{ oldestDueMs, behindMs }, backlog, workers, pause] = await Promise.all([
    currentSurvey(context),
    store.pending.countWaiting(BACKLOG_CAP),
    listWorkers(context, now),
    store.sending.pause(),
  ]);
  return { oldestDueMs, behindMs, backlog, workers, sending: pauseTimes(pause, now) };
}
