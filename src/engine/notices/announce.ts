import type { Uses } from '../../context.js';
import { publicOrgId } from '../../rules/access/org-ids.js';
import { MAX_ENDPOINTS } from '../../rules/access/org-settings.js';
import { Refusal } from '../../rules/errors.js';
import { readData } from '../../rules/filter/filter.js';
import { OPERATOR_ORG } from '../../store/access/orgs.js';
import { keyPrefixAbout } from '../../store/access/purges.js';
import type { Notice } from '../../store/coordination/notices.js';
import type { DeliverySummary } from '../../store/deliveries/delivery-row.js';
import { disabledReasonOf } from '../../store/endpoints/endpoint-row.js';
import type { Emit } from '../intake/emit.js';
import type { Intake } from '../intake/intake.js';
import { wantsEvent } from '../intake/subscriptions.js';

const BATCH = 200;

function aboutEndpoint(notice: Notice): Emit {
  const { _id, orgId, endpointId, url, contactEmail, disabledReason, isFailing, createdAt } = notice;
  return {
    orgId: OPERATOR_ORG,
    type: `hookline.endpoint.${disabledReason ? 'disabled' : isFailing ? 'failing' : 'recovered'}`,
    dataJson: JSON.stringify({
      orgId: publicOrgId(orgId),
      webhookId: endpointId,
      url,
      disabledReason,
      contactEmail,
    }),
    timestamp: createdAt,
    idempotencyKey: keyPrefixAbout(orgId) + _id,
  };
}

function aboutDelivery(delivery: DeliverySummary): Emit {
  const { _id, orgId, endpointId, eventId, eventType, attemptCount, lastStatusCode, lastError } = delivery;
  const data = {
    orgId: publicOrgId(orgId),
    webhookId: endpointId,
    deliveryId: _id,
    eventId,
    eventType,
    attemptCount,
  };
  return {
    orgId: OPERATOR_ORG,
    type: 'hookline.delivery.failed',
    dataJson: JSON.stringify({ ...data, lastStatusCode, lastError }),
    timestamp: delivery.endedAt,
    idempotencyKey: `${keyPrefixAbout(orgId)}${_id}/${delivery.series}`,
  };
}

async function eventsFor(
  { store, clock }: Uses<'store' | 'clock'>,
  notices: Notice[],
  failed: DeliverySummary[],
): Promise<Emit[]> {
  const [orgIds, endpoints] = await Promise.all([
    store.orgs.existing([...notices, ...failed].map(({ orgId }) => orgId)),
    store.endpoints.activeIn([OPERATOR_ORG], MAX_ENDPOINTS),
  ]);
  const orgExists = ({ orgId }: { orgId: string }) => orgIds.includes(orgId);
  // An outage fails deliveries by the million, and their own rows already are the record.
  const isWanted = (emit: Emit) =>
    endpoints.some(
      (endpoint) =>
        !disabledReasonOf(endpoint, clock.now()) && wantsEvent(endpoint, emit, readData(emit.dataJson)),
    );
  return [
    ...notices.filter(orgExists).map(aboutEndpoint),
    ...failed.filter(orgExists).map(aboutDelivery).filter(isWanted),
  ];
}

/**
 * Stores events for the operator. Each has an idempotency key, so a crash before its notice is removed raises it only
 * once.
 */
export async function raise(intake: Intake, emits: Emit[]): Promise<void> {
  for (const result of await intake.accept(emits)) {
    const raisedBefore = result instanceof Refusal && result.code === 'idempotency_conflict';
    if (result instanceof Error && !raisedBefore) throw result;
  }
}

/** Tells the operator of endpoints and of failed deliveries. True if there may be more. */
export async function announce(context: Uses<'store' | 'clock'>, intake: Intake): Promise<boolean> {
  const { store } = context;
  const [notices, failed] = await Promise.all([
    store.notices.forOperator(BATCH),
    store.deliveries.unannounced(BATCH),
  ]);
  if (notices.length + failed.length === 0) return false;
  await raise(intake, await eventsFor(context, notices, failed));
  await store.notices.remove(notices.map((notice) => notice._id));
  await store.deliveries.markAnnounced(failed);
  return notices.length === BATCH || failed.length === BATCH;
}
