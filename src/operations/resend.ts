import { retentionCutoff } from '../context.js';
import { timeOf } from '../rules/ids.js';
import { after } from '../rules/time.js';
import type { Delivery } from '../store/delivery-row.js';
import { disabledReasonOf } from '../store/endpoint-row.js';
import type { Operation } from '../store/operations.js';
import {
  coversOrg,
  coversTime,
  coversType,
  isCounting,
  READ_LIMIT,
  type Context,
  type Stage,
} from './stage.js';

// Each one becomes a request at once, so this is also how many live traffic may find ahead of it.
const DELIVERIES_PER_TRANSACTION = 100;

type Found = Delivery & { isDisabled: boolean };

function isSelected(operation: Operation, delivery: Delivery, now: Date): boolean {
  const {
    eventId,
    eventType,
    status,
    nextAttemptAt,
    endedAt,
    attempts: [latest],
  } = delivery;
  // One that has been tried since the operation began has had its chance, perhaps from this very operation.
  if (latest && latest.startedAt >= operation.createdAt) return false;
  if (status === 'pending' && !(nextAttemptAt && nextAttemptAt > now)) return false;
  const failedAt = endedAt ?? (latest && after(latest.startedAt, latest.durationMs ?? 0));
  const isInRange = coversTime(operation, timeOf(eventId)) || coversTime(operation, failedAt);
  return isInRange && coversOrg(operation, delivery) && coversType(operation, eventType);
}

async function withTag({ store }: Context, { tag }: Operation, deliveries: Delivery[]): Promise<Delivery[]> {
  if (tag === undefined) return deliveries;
  const tagged = await store.events.tagged(
    deliveries.map(({ eventId, orgId }) => ({ _id: eventId, orgId })),
    tag,
  );
  return deliveries.filter(({ eventId }) => tagged.has(eventId));
}

/** Leaves out the deliveries of deleted endpoints, which nothing can ever send. */
async function withEndpoints({ store, clock }: Context, deliveries: Delivery[]): Promise<Found[]> {
  if (deliveries.length === 0) return [];
  const endpoints = await store.endpoints.withIds([
    ...new Set(deliveries.map(({ endpointId }) => endpointId)),
  ]);
  const byId = new Map(endpoints.map((endpoint) => [endpoint._id, endpoint]));
  return deliveries.flatMap((delivery) => {
    const endpoint = byId.get(delivery.endpointId);
    return endpoint ? { ...delivery, isDisabled: disabledReasonOf(endpoint, clock.now()) !== undefined } : [];
  });
}

/** Makes waiting deliveries due now, or gives failed ones a fresh series. */
export function resending(status: 'pending' | 'failed'): Stage<Found> {
  return {
    async read(context, operation) {
      const { orgId, endpointId, position } = operation;
      const query = { orgId, endpointId, status, since: retentionCutoff(context) };
      const limit = isCounting(operation) ? READ_LIMIT : DELIVERIES_PER_TRANSACTION;
      const { rows, next } = await context.store.deliveryWalk.after(query, position, limit);
      const selected = rows.filter((delivery) => isSelected(operation, delivery, context.clock.now()));
      return { rows: await withEndpoints(context, await withTag(context, operation, selected)), next };
    },

    async apply({ store, clock }, _operation, rows, { session }) {
      const sendable = rows.filter(({ isDisabled }) => !isDisabled);
      const count = await (status === 'pending'
        ? store.deliveries.hurry(sendable, clock.now(), session)
        : store.deliveries.restart(sendable, ['failed'], clock.now(), session));
      return { count, lanes: sendable };
    },
  };
}
