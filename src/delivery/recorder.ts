import { LRUCache } from 'lru-cache';
import { Batcher } from '../concurrency/batcher.js';
import { persist } from '../concurrency/waiting.js';
import { afterAttempt, succeeded, type Ending } from '../rules/delivery-state.js';
import { MINUTE } from '../rules/time.js';
import type { OpenDelivery } from '../store/delivery-queue.js';
import type { DeliverySummary } from '../store/delivery-row.js';
import type { Endpoint } from '../store/endpoints.js';
import type { AttemptResult } from '../store/result-writes.js';
import { warnOf, type Context } from '../context.js';
import { updateHealth, type Sighting } from './update-health.js';

export interface Report {
  delivery: DeliverySummary;
  ending: Ending;
  startedAt: Date;
  durationMs?: number;
  /** The endpoint as it was when the request was sent. */
  endpoint?: Endpoint;
}

type Judged = Report & AttemptResult;

function outcomeLabel(ending: Ending): string {
  if (typeof ending === 'string') return ending;
  if ('error' in ending) return 'error';
  return succeeded(ending) ? 'delivered' : 'rejected';
}

/** Stores the results of attempts in groups. A failed write is tried again until `givingUp`; the send never is. */
export class Recorder {
  private readonly batcher = new Batcher<Judged>((group) => this.write(group), {
    maxWeight: 500,
    ownerOf: ({ delivery }) => delivery.orgId,
  });
  private readonly justFailed = new LRUCache<string, true>({ max: 50_000, ttl: MINUTE });
  private latest = Promise.resolve();

  constructor(
    private readonly context: Context,
    private readonly givingUp: AbortSignal,
  ) {}

  record(report: Report): Promise<void> {
    const { policy, clock, random, metrics, log } = this.context;
    const { delivery, ending, startedAt, durationMs } = report;
    const { series, attemptCount: number } = delivery;
    const next = afterAttempt(number, ending, {
      schedule: policy.retrySchedule,
      now: clock.now(),
      random: random(),
    });
    const { statusCode } = next;
    const error = statusCode === undefined ? next.lastError : undefined;

    metrics.attempts.inc({ outcome: outcomeLabel(ending) });
    const fields = {
      deliveryId: delivery._id,
      webhookId: delivery.endpointId,
      attempt: number,
      statusCode,
      error,
    };
    if (next.status === 'delivered') log.debug(fields, 'Delivered');
    else log.info(fields, next.status === 'failed' ? 'Delivery failed' : 'Attempt failed');

    return (this.latest = this.batcher.add({
      ...report,
      next,
      attempt: { series, number, startedAt, durationMs, statusCode, error },
    }));
  }

  /** Waits for the latest result so far, and so roughly for all before it. */
  caughtUp(): Promise<void> {
    return this.latest;
  }

  /** Reports on behalf of attempts that will not report themselves. */
  async recordLost(deliveries: OpenDelivery[], ending: 'interrupted' | 'unreported'): Promise<void> {
    await Promise.all(
      deliveries.map((delivery) => this.record({ delivery, ending, startedAt: delivery.open.startedAt })),
    );
  }

  private async write(group: Judged[]): Promise<void> {
    const { store, clock, waker } = this.context;
    const onError = warnOf(this.context, 'Could not store results yet');
    const sightings = group.flatMap(({ endpoint, ending, next }): Sighting[] =>
      endpoint && typeof ending !== 'string'
        ? [{ endpoint, outcome: ending, at: clock.now(), wasLast: next.status === 'failed' }]
        : [],
    );
    // Health first, so that whatever a result sets off finds the endpoint slowed down or disabled already.
    await persist(() => updateHealth(this.context, sightings, this.justFailed), onError, this.givingUp);
    await persist(() => store.queue.record(group, clock.now()), onError, this.givingUp);

    for (const { delivery, next } of group) {
      if (next.status === 'pending') void waker.wakeLane(delivery, next.nextAttemptAt);
    }
    if (group.some(({ next }) => next.status === 'failed')) void waker.wake('upkeep', { chore: 'announce' });
  }
}
