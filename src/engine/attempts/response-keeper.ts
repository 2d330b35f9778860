import { warnOf, type Uses } from '../../context.js';
import type { SentBatch } from '../../destinations/destination.js';
import { timeOf } from '../../rules/ids.js';
import { after, DAY, notAfter, SECOND } from '../../rules/time.js';
import type { Attempt, DeliverySummary } from '../../store/deliveries/delivery-row.js';
import { responseId, type KeptResponse } from '../../store/deliveries/responses.js';
import type { Sealed } from '../../store/keyring.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { within } from '../../support/concurrency/waiting.js';

const KEPT_MS = 7 * DAY;
const MAX_WAIT_MS = SECOND;
// Attempts do not wait for a backlog of responses, so beyond this many the new responses are dropped.
const MAX_UNSTORED = 5000;

interface Subject {
  delivery: DeliverySummary;
  attempt: Attempt;
  batch?: SentBatch;
}

/** Stores what receivers answered, in groups. A response is worth less than its result, so no write is repeated. */
export class ResponseKeeper {
  private readonly batcher = new Batcher<KeptResponse>((group) => this.write(group), {
    maxWeight: 100,
    weigh: ({ batchEventIds }) => batchEventIds?.length ?? 1,
    ownerOf: ({ orgId }) => orgId,
  });
  /** The attempts of a batch share one response. */
  private readonly ofBatches = new WeakMap<SentBatch, Promise<void>>();
  private unstored = 0;

  constructor(private readonly context: Uses<'store' | 'policy' | 'log'>) {}

  /** Resolves once the response is stored, has failed to be, or has been waited for long enough. Never rejects. */
  keep(subject: Subject, body: Sealed): Promise<void> {
    const { batch } = subject;
    const keeping = (batch && this.ofBatches.get(batch)) ?? this.store(subject, body);
    if (batch) this.ofBatches.set(batch, keeping);
    return keeping;
  }

  private async store({ delivery, attempt, batch }: Subject, body: Sealed): Promise<void> {
    if (this.unstored >= MAX_UNSTORED) return;
    const { orgId, endpointId } = delivery;
    const batchEventIds = batch?.eventIds;
    const eventId = batchEventIds?.toSorted()[0] ?? delivery.eventId;
    // A response may quote the event's data, and must not outlive the event, through which it is erased.
    const eventEnd = after(timeOf(eventId), this.context.policy.retentionMs);
    const expiresAt = notAfter(eventEnd, after(attempt.startedAt, KEPT_MS));
    const row = {
      _id: responseId(delivery, attempt),
      orgId,
      endpointId,
      eventId,
      batchEventIds,
      body,
      expiresAt,
    };
    this.unstored++;
    await within(MAX_WAIT_MS, this.batcher.add(row));
  }

  private async write(group: KeptResponse[]): Promise<void> {
    const { store } = this.context;
    await store
      .transaction((session) => store.responses.insertUnlessErased(group, session))
      .catch(warnOf(this.context, 'Could not keep what receivers answered'));
    this.unstored -= group.length;
  }
}
