import type { DeliverySummary } from '../../store/delivery-row.js';
import type { Notice } from '../../store/notices.js';
import { OPERATOR_ORG } from '../../store/orgs.js';
import { Refusal } from '../../rules/errors.js';
import type { Acceptor } from '../accept/acceptor.js';
import type { Emit } from '../accept/emit.js';
import type { Context } from '../context.js';

const BATCH = 200;

function aboutEndpoint({
  _id,
  orgId,
  endpointId,
  url,
  contactEmail,
  disabledReason,
  createdAt,
}: Notice): Emit {
  return {
    orgId: OPERATOR_ORG,
    type: disabledReason ? 'hookline.endpoint.disabled' : 'hookline.endpoint.recovered',
    dataJson: JSON.stringify({ orgId, webhookId: endpointId, url, disabledReason, contactEmail }),
    timestamp: createdAt,
    idempotencyKey: _id,
  };
}

function aboutDelivery(delivery: DeliverySummary): Emit {
  const { _id, orgId, endpointId, eventId, eventType, attemptCount, lastStatusCode, lastError } = delivery;
  const data = { orgId, webhookId: endpointId, deliveryId: _id, eventId, eventType, attemptCount };
  return {
    orgId: OPERATOR_ORG,
    type: 'hookline.delivery.failed',
    dataJson: JSON.stringify({ ...data, lastStatusCode, lastError }),
    timestamp: delivery.endedAt,
    idempotencyKey: `${_id}/${delivery.series}`,
  };
}

/** Raises the operator's events. Their idempotency keys make a crash before the clean-up harmless. */
export async function announce({ store }: Context, acceptor: Acceptor): Promise<boolean> {
  const [notices, failed] = await Promise.all([
    store.notices.forOperator(BATCH),
    store.deliveries.unannounced(BATCH),
  ]);
  for (const result of await acceptor.accept([...notices.map(aboutEndpoint), ...failed.map(aboutDelivery)])) {
    const raisedBefore = result instanceof Refusal && result.code === 'idempotency_conflict';
    if (result instanceof Error && !raisedBefore) throw result;
  }
  await store.notices.remove(notices.map((notice) => notice._id));
  await store.deliveries.markAnnounced(failed);
  return notices.length === BATCH || failed.length === BATCH;
}
