import type { Uses } from '../../context.js';
import type { SentBatch } from '../../destinations/destination.js';
import { retryScheduleOf } from '../../rules/access/org-settings.js';
import { reflectsHealth } from '../../rules/delivery/endpoint-health.js';
import type { DeliverySummary } from '../../store/deliveries/delivery-row.js';
import { withResult } from '../../store/deliveries/result-writes.js';
import { pausedMsOf } from '../../store/endpoints/endpoint-row.js';
import { isOutage } from '../../store/mongo/errors.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { HealthKeeper } from './health.js';
import { judge, type Report, type Result, type Timing } from './judge.js';
import type { OwedRows } from './owed-rows.js';
import { ResponseKeeper } from './response-keeper.js';
import type { ThroughOutages } from './through-outages.js';

/** Stores the results of attempts in groups. While the database is away a write is repeated; the send never is. */
export class Results {
  private readonly batcher = new Batcher<Report & Timing>((group) => this.write(group), {
    maxWeight: 500,
    ownerOf: ({ delivery }) => delivery.orgId,
  });
  private readonly health: HealthKeeper;
  private readonly responses: ResponseKeeper;
  private readonly timings = new WeakMap<SentBatch, Timing>();
  private readonly observed = new WeakSet<SentBatch>();
  private latest = Promise.resolve();

  constructor(
    private readonly context: Uses<
      'store' | 'waker' | 'clock' | 'policy' | 'random' | 'newId' | 'metrics' | 'log'
    >,
    private readonly owed: OwedRows,
    private readonly throughOutages: ThroughOutages,
  ) {
    this.health = new HealthKeeper(context);
    this.responses = new ResponseKeeper(context);
  }

  record(report: Report): Promise<void> {
    const { delivery, batch, response, startedAt } = report;
    const addResult = () => (this.latest = this.batcher.add({ ...report, ...this.timingOf(batch) }));
    if (!response) return addResult();
    // The response goes first, so that whoever sees the attempt can read it.
    const attempt = { series: delivery.series, number: delivery.attemptCount, startedAt, batchId: batch?.id };
    return this.responses.keep({ delivery, attempt, batch }, response).then(addResult);
  }

  /** Records the end of an attempt whose worker will not report it. */
  recordLost(delivery: DeliverySummary, kind: 'interrupted' | 'unreported'): Promise<void> {
    return this.record({
      delivery,
      ending: { kind },
      startedAt: delivery.open?.startedAt ?? delivery.createdAt,
    });
  }

  /** Waits until the latest result is stored, and so roughly all the earlier results. */
  caughtUp(): Promise<void> {
    return this.latest;
  }

  /** The members of a batch share theirs, so that their retries come due together. */
  private timingOf(batch: SentBatch | undefined): Timing {
    const { clock, random } = this.context;
    const timing = (batch && this.timings.get(batch)) ?? { now: clock.now(), random: random() };
    if (batch) this.timings.set(batch, timing);
    return timing;
  }

  /** Reads the schedules of the orgs that have a failure, since a new schedule applies from the next. */
  private async judgeAll(reports: (Report & Timing)[]): Promise<Result[]> {
    const { store, policy } = this.context;
    const failed = reports.filter(({ ending }) => ending.kind !== 'delivered');
    const orgIds = [...new Set(failed.map(({ delivery }) => delivery.orgId))];
    const orgs = await this.throughOutages('read orgs', () =>
      Promise.all(orgIds.map((id) => store.orgs.restorable(id))),
    );
    const schedules = new Map(orgs.map((org) => [org?._id, retryScheduleOf(org?.settings, policy)]));
    return reports.map((report) =>
      judge(this.context, report, schedules.get(report.delivery.orgId) ?? policy.retrySchedule),
    );
  }

  private async write(reports: (Report & Timing)[]): Promise<void> {
    const { clock, waker, log } = this.context;
    const group = await this.judgeAll(reports);
    const at = clock.now();
    const observations = this.oneForEachRequest(group).flatMap(({ endpoint, ending, next }) =>
      endpoint && reflectsHealth(ending)
        ? [
            {
              endpoint,
              outcome: ending,
              at,
              pausedMs: pausedMsOf(endpoint, at),
              wasLast: next.status === 'failed',
            },
          ]
        : [],
    );
    // Health is stored first, so that a retry or a notice which follows a result finds the endpoint already throttled
    // or disabled.
    await this.throughOutages('store health', () => this.health.update(observations)).catch(
      (err: unknown) => {
        log.error({ err }, 'Could not store the health of endpoints');
      },
    );
    await this.storeEachThatCanBe(group);

    for (const { delivery, endpoint, next } of group) {
      if (next.status === 'pending') void waker.wakeLane(delivery, { dueAt: next.nextAttemptAt });
      // The key's next delivery may go now, or be parked. The report of a lost attempt does not know its endpoint.
      if (delivery.orderKey && (!endpoint || endpoint.orderedByKey))
        void waker.wakeLane(delivery, { dueAt: at });
    }
    if (group.some(({ next }) => next.status === 'failed')) void waker.wake('upkeep', { chore: 'announce' });
  }

  /** Health counts requests. */
  private oneForEachRequest(group: Result[]): Result[] {
    return group.filter(({ batch, ending }) => {
      if (!batch) return true;
      if (this.observed.has(batch) || ending !== batch.countsAs) return false;
      this.observed.add(batch);
      return true;
    });
  }

  /** Halves a group that the database refuses, until the result at fault is alone. */
  private async storeEachThatCanBe(group: Result[]): Promise<void> {
    try {
      await this.throughOutages('store results', () => this.store(group));
    } catch (err) {
      if (isOutage(err)) throw err;
      if (group.length > 1) {
        await this.storeEachThatCanBe(group.slice(0, group.length / 2));
        return this.storeEachThatCanBe(group.slice(group.length / 2));
      }
      this.context.metrics.resultsRefused.inc();
      this.context.log.error(
        { err, orgId: group[0]?.delivery.orgId, deliveryId: group[0]?.delivery._id },
        'The database refuses the result of an attempt',
      );
    }
  }

  /**
   * A first attempt's result is the insert of its row. Where a row exists, the result lands only if its attempt is the
   * open one.
   */
  private async store(group: Result[]): Promise<void> {
    const { store, clock } = this.context;
    const now = clock.now();
    const rowOf = (result: Result) => withResult({ ...result.delivery, attempts: [] }, result, now);
    const inserted = await this.owed.insertFirstRows(group, rowOf, now);
    await store.queue.record(
      group.filter(({ delivery }) => !inserted.has(delivery._id)),
      now,
    );
  }
}
