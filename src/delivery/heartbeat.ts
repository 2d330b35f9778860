import { before, MINUTE } from '../rules/time.js';
import type { OpenDelivery } from '../store/delivery-queue.js';
import type { Heartbeat as Beat } from '../store/workers.js';
import type { Context } from '../context.js';
import type { Openings } from './openings.js';
import type { Recorder } from './recorder.js';

/** An attempt with no report for this long ends its delivery. */
export const REPORT_DEADLINE_MS = 5 * MINUTE;

/** Counted in this worker's own successful beats, so an outage of the database makes nobody look dead. */
const SILENT_BEATS_UNTIL_DEAD = 8;

/** Shows that this worker lives, and reports the attempts that a dead worker or a failed write left open. */
export class Heartbeat {
  private others = new Map<string, Beat & { silentFor: number }>();

  constructor(
    private readonly context: Context,
    private readonly openings: Openings,
    private readonly recorder: Recorder,
  ) {}

  async beat(): Promise<void> {
    const { workers } = this.context.store;
    await workers.beat(this.openings.workerId);
    const seen = (await workers.all()).filter(({ _id }) => _id !== this.openings.workerId);
    this.others = new Map(
      seen.map((beat) => {
        const last = this.others.get(beat._id);
        return [beat._id, { ...beat, silentFor: last?.beats === beat.beats ? last.silentFor + 1 : 0 }];
      }),
    );
  }

  /** Apart from `beat`, so that a long clean-up does not make this worker look dead in turn. */
  async rescue(): Promise<void> {
    const { store, clock, log } = this.context;
    await this.interruptAbandoned();
    for (const { _id, beats, silentFor } of this.others.values()) {
      if (silentFor < SILENT_BEATS_UNTIL_DEAD) continue;
      const open = await store.queue.openedBy(_id);
      log.warn({ workerId: _id, openAttempts: open.length }, 'A worker has died; taking over its attempts');
      await this.interrupt(open);
      await store.paces.release(_id);
      await store.jobs.releaseAllOf(_id, clock.now());
      await store.workers.remove(_id, beats);
      this.others.delete(_id);
    }
  }

  /** Call once every attempt has reported. */
  async leave(): Promise<void> {
    await this.interruptAbandoned();
    await this.context.store.workers.remove(this.openings.workerId);
  }

  private async interruptAbandoned(): Promise<void> {
    const claims = this.openings.abandoned();
    if (claims.length === 0) return;
    await this.interrupt(await this.context.store.queue.openedBy(this.openings.workerId, claims));
    this.openings.forgetOld();
  }

  private interrupt(open: OpenDelivery[]): Promise<void> {
    const deadline = before(this.context.clock.now(), REPORT_DEADLINE_MS);
    const inTime = open.filter((delivery) => delivery.open.startedAt > deadline);
    return this.recorder.recordLost(inTime, 'interrupted');
  }
}
