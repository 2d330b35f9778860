import type { Hookline } from '../../../clients/typescript/src/index.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { sleep, repeat } from '../../support/concurrency/waiting.js';
import type { Log } from '../../support/telemetry/log.js';
import { BATCH, emitRows, reasonFor, type Refused } from './emit-rows.js';
import { Lag } from './lag.js';
import { Lease } from './lease.js';
import { createRelayMetrics } from './metrics.js';
import { Rounds, type Round, type RoundResult } from './rounds.js';
import type { Source } from './source.js';

const CHECK_EVERY_MS = 2000;
const SWEEP_RETRY_MS = 1000;
const SAME_WARNING_EVERY_MS = 30_000;

const logLines = ({ source, row }: Source['words']) => ({
  unreadable: `The ${source} cannot be read`,
  heldBack: `${row.charAt(0).toUpperCase()}${row.slice(1)}s are held back, and will be tried again`,
  uncounted: `The ${row}s that are set aside cannot be counted`,
  setAside: `A ${row} was set aside`,
});

/** Turns the rows of an outbox, or the messages of a queue, into events. */
export class Relay {
  readonly metrics = createRelayMetrics({
    lagSeconds: () => this.lag.seconds,
    heldBackOrgs: () => (this.isActive ? this.rounds.heldBackOrgs : 0),
    isActive: () => this.isActive,
  });

  private canEmit = false;
  private canRead = false;
  private readonly lease: Lease;
  private readonly lag: Lag;
  private readonly lines: ReturnType<typeof logLines>;
  private readonly rounds = new Rounds(
    (round) => this.take(round),
    () => this.isActive,
  );
  // However many changes come during one sweep, they make one more.
  private readonly sweeps = new Batcher<undefined>(() => this.sweep(), { maxWeight: Infinity });
  private readonly warnedAt = new Map<string, number>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly source: Source,
    private readonly hookline: Hookline,
    private readonly log: Log,
  ) {
    this.lease = new Lease(source);
    this.lag = new Lag(source);
    this.lines = logLines(source.words);
  }

  /** Outlasts any outage. It ends after `stop`, once the open batches are settled, and rejects only for an org's key. */
  async run(pollMs: number): Promise<void> {
    const { signal } = this.stopping;
    await this.checkKey();
    // Apart from the check of the key, so that a slow Hookline does not cost the lease.
    const leasing = repeat(
      CHECK_EVERY_MS,
      () => this.checkSource(),
      (error) => {
        this.canRead = false;
        this.warn(this.lines.unreadable, error);
      },
    );
    const watching = repeat(
      CHECK_EVERY_MS,
      (over) => this.source.watch(() => this.sweeps.add(undefined), over),
      (error) => this.warn('Changes cannot be watched, so rows wait for the next poll', error),
    );
    const polling = setInterval(() => this.wake(), pollMs);
    try {
      while (!signal.aborted) {
        await sleep(CHECK_EVERY_MS, signal);
        await this.checkKey();
      }
    } finally {
      this.stop();
      clearInterval(polling);
      await Promise.all([leasing.stop(), watching.stop(), this.sweeps.idle(), this.rounds.idle()]);
      await this.lease.release().catch((error: unknown) => this.warn('The lease is left to expire', error));
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  /** Counting reads a whole outbox, so only a scrape asks for it. A failure leaves the last count. */
  async countSetAside(): Promise<void> {
    try {
      if (this.canRead) this.metrics.setAsideRows.set(await this.source.countSetAside());
    } catch (error) {
      this.warn(this.lines.uncounted, error);
    }
  }

  get isReady(): boolean {
    return this.canEmit && this.canRead;
  }

  private get isActive(): boolean {
    return this.lease.isHeld && !this.stopping.signal.aborted;
  }

  private async checkKey(): Promise<void> {
    const { signal } = this.stopping;
    const caller = await this.hookline.caller({ maxRetries: 0, signal }).catch((error: unknown) => {
      if (!signal.aborted) this.warn('Hookline cannot be reached, or refuses the key', error);
    });
    // To an org's key no other org exists, and their rows would all be set aside.
    if (caller?.org)
      throw new Error('The relay needs a service key or the admin key, not the key of one org.');
    this.canEmit = caller !== undefined;
  }

  /** A relay that cannot emit lets its lease lapse, so that one which can takes over. */
  private async checkSource(): Promise<void> {
    await this.lag.measure();
    if (this.canEmit && (await this.lease.renew()) === 'gained') {
      this.log.info('This relay is now the active one');
      this.wake();
    }
    this.canRead = true;
  }

  private wake(): void {
    void this.sweeps.add(undefined);
  }

  private async sweep(): Promise<void> {
    if (!this.isActive) return;
    try {
      this.rounds.add(await this.source.waitingOrgs());
    } catch (error) {
      this.warn(this.lines.unreadable, error);
      await sleep(SWEEP_RETRY_MS, this.stopping.signal);
      this.wake();
    }
  }

  private async take({ orgs, maxRows }: Round): Promise<RoundResult> {
    try {
      const rows = await this.source.read(orgs, { ...BATCH, rows: maxRows });
      const result = {
        rowsFound: rows.length,
        failedOrgs: new Set<string>(),
        limitedOrgs: new Set<string>(),
      };
      if (!this.isActive) return result;
      const { stored, wrong, failed } = await emitRows(this.hookline, rows);
      if (stored.length > 0) await this.source.delete(stored);
      this.metrics.rows.inc({ result: 'emitted' }, stored.length);
      if (wrong.length > 0) await this.setAside(wrong);
      for (const { row, error } of failed) {
        result.failedOrgs.add(row.org);
        if (error.code === 'overloaded') result.limitedOrgs.add(row.org);
        this.warn(this.lines.heldBack, error);
      }
      return result;
    } catch (error) {
      this.warn(this.lines.heldBack, error);
      return { rowsFound: 0, failedOrgs: new Set(orgs) };
    }
  }

  private async setAside(wrong: Refused[]): Promise<void> {
    await this.source.setAside(wrong.map(({ row, error }) => ({ row, reason: reasonFor(error) })));
    this.metrics.rows.inc({ result: 'set_aside' }, wrong.length);
    // The reason may quote the data, so it stays in the row.
    for (const { row, error } of wrong)
      this.log.warn({ row: row.label, code: error.code }, this.lines.setAside);
  }

  /** An outage fails every try in the same way, which is worth a line only now and then. */
  private warn(message: string, error: unknown): void {
    const now = performance.now();
    if (now - (this.warnedAt.get(message) ?? -Infinity) < SAME_WARNING_EVERY_MS) return;
    this.warnedAt.set(message, now);
    const { code, message: cause } = error as NodeJS.ErrnoException;
    this.log.warn({ code, cause }, message);
  }
}
