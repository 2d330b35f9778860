import type { Uses } from '../../context.js';
import { after, MINUTE, notBefore } from '../../rules/time.js';
import type { Process } from '../../store/coordination/processes.js';
import { SILENT_BEATS_UNTIL_DEAD, type Heartbeat } from '../attempts/heartbeat.js';
import type { Results } from '../attempts/results.js';

/** An attempt with no report for this long ends its delivery. Time without the database does not count. */
const REPORT_DEADLINE_MS = 5 * MINUTE;

/** Finishes what dead processes have left. */
export class Takeover {
  private others = new Map<string, Process & { silentFor: number }>();

  constructor(
    private readonly context: Uses<'store' | 'waker' | 'clock' | 'processId' | 'log'>,
    private readonly heartbeat: Heartbeat,
    private readonly results: Results,
  ) {}

  /** Call after each of this worker's own successful beats. */
  async observe(): Promise<void> {
    const { store, processId } = this.context;
    const seen = (await store.processes.all()).filter(({ _id }) => _id !== processId);
    this.others = new Map(
      seen.map((process) => {
        const last = this.others.get(process._id);
        return [
          process._id,
          { ...process, silentFor: last?.beats === process.beats ? last.silentFor + 1 : 0 },
        ];
      }),
    );
  }

  /**
   * Writes the rows that each dead process owed, and removes its heartbeat. `reportLostAttempts` then ends its open
   * attempts.
   */
  async takeOverFromDead(): Promise<void> {
    const { store, waker, clock, log } = this.context;
    for (const process of this.others.values()) {
      if (process.silentFor < SILENT_BEATS_UNTIL_DEAD) continue;
      log.warn({ processId: process._id }, 'A process has died; taking over its deliveries');
      await store.deliveries.completeFor(process, clock.now());
      await store.processes.remove(process._id, process.beats);
      this.others.delete(process._id);
      await Promise.all([
        waker.wake('upkeep', { chore: 'lostAttempts' }),
        waker.wake('upkeep', { chore: 'dueLanes' }),
      ]);
    }
  }

  /** Records the open attempts as lost whose worker is gone, or has not reported them in time. */
  async reportLostAttempts(): Promise<false> {
    const { store, clock } = this.context;
    const attempts = await store.pending.allOpen();
    if (attempts.length === 0) return false;
    await this.heartbeat.beat();
    // Read after the attempts, so that a worker which is missing here has really gone since it began them.
    const workers = new Map((await store.processes.all()).map((process) => [process._id, process]));
    const thisWorker = { beatAt: clock.now(), backAt: this.heartbeat.backAt };

    await Promise.all(
      attempts.map(async (delivery) => {
        const { workerId, startedAt } = delivery.open;
        const worker = workers.get(workerId);
        // A living worker's deadline counts only the time for which it could reach the database.
        const { beatAt, backAt = startedAt } = worker ?? thisWorker;
        const isOverdue = after(notBefore(backAt, startedAt), REPORT_DEADLINE_MS) <= beatAt;
        if (isOverdue || !worker)
          await this.results.recordLost(delivery, isOverdue ? 'unreported' : 'interrupted');
      }),
    );
    return false;
  }
}
