import { succeeded } from '../rules/delivery-state.js';
import { concurrencyLimit } from '../rules/endpoint-health.js';
import { SECOND } from '../rules/time.js';
import type { DeliverySummary } from '../store/delivery-row.js';
import type { Endpoint } from '../store/endpoints.js';
import { headOf, type StoredEvent } from '../store/events.js';
import { warnOf, type Context } from '../context.js';
import type { Openings } from './openings.js';
import type { Recorder } from './recorder.js';
import type { Sent, SignedSend } from '../destinations/http.js';
import type { Slot, Slots } from './slots.js';
import type { StatsBuffer } from './stats-buffer.js';

/** An attempt whose number is durable. The delivery's `attemptCount` is that number. */
export interface BegunAttempt {
  delivery: DeliverySummary;
  endpoint: Endpoint;
  event: StoredEvent;
  slot: Slot;
}

export interface DispatcherParts {
  slots: Slots;
  openings: Openings;
  send: SignedSend;
  recorder: Recorder;
  stats: StatsBuffer;
  stopping: AbortSignal;
}

/** Carries out attempts, whether they come straight from an emit or from an endpoint's job. */
export class Dispatcher {
  readonly slots: Slots;
  readonly openings: Openings;
  readonly recorder: Recorder;

  constructor(
    private readonly context: Context,
    private readonly parts: DispatcherParts,
  ) {
    this.slots = parts.slots;
    this.openings = parts.openings;
    this.recorder = parts.recorder;
  }

  /** A slot for a first attempt that skips the endpoint's job, where that breaks no limit and jumps no queue. */
  takeShortcut(endpoint: Endpoint, bytes: number): Slot | undefined {
    const { _id: endpointId, orgId } = endpoint;
    const hasLimits = endpoint.rateLimit !== undefined || concurrencyLimit(endpoint) !== undefined;
    const mustWait = hasLimits || this.slots.isWatched(endpointId) || this.slots.roomAt(endpointId) <= 0;
    return mustWait || this.parts.stopping.aborted
      ? undefined
      : this.slots.take({ orgId, endpointId }, bytes);
  }

  dispatch(attempt: BegunAttempt): void {
    this.carryOut(attempt)
      .catch(warnOf(this.context, 'Stopped before the result of an attempt was stored'))
      .finally(() => attempt.slot.release());
  }

  private async carryOut({ delivery, endpoint, event }: BegunAttempt): Promise<void> {
    const span = this.context.tracing.start('attempt', 'client', delivery.traceparent);
    const sent = await this.parts.send(endpoint, headOf(event), event.body);
    const statusCode = 'statusCode' in sent.outcome ? sent.outcome.statusCode : undefined;
    span.end(
      {
        'hookline.event_id': event._id,
        'hookline.webhook_id': endpoint._id,
        'hookline.attempt': delivery.attemptCount,
        'http.response.status_code': statusCode,
      },
      !succeeded(sent.outcome),
    );
    this.slots.noteAnswer(endpoint._id, statusCode !== undefined);
    this.measure(delivery, sent);
    await this.recorder.record({ delivery, endpoint, ...sent, ending: sent.outcome });
  }

  private measure(delivery: DeliverySummary, sent: Sent): void {
    const { metrics, clock } = this.context;
    this.parts.stats.add(delivery, sent);
    metrics.attemptDuration.observe(sent.durationMs / SECOND);
    if (delivery.series === 1 && delivery.attemptCount === 1) {
      metrics.deliveryLatency.observe((clock.now().getTime() - delivery.createdAt.getTime()) / SECOND);
    }
  }
}
