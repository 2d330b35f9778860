import type * as access from '../contract/gen/hookline/v1/access.js';
import type * as delivery from '../contract/gen/hookline/v1/delivery.js';
import type * as event from '../contract/gen/hookline/v1/event.js';
import { Webhook } from '../contract/gen/hookline/v1/webhook.js';
import { webhookOptions } from '../contract/gen/webhook-options.js';
import { optionsToMessage } from '../contract/option-values.js';
import { publicOrgId } from '../rules/org-ids.js';
import { notBefore } from '../rules/time.js';
import type { Attempt, DeliverySummary } from '../store/delivery-row.js';
import { disablingOf, readableOptionsOf, type Endpoint } from '../store/endpoints.js';
import type { EventType } from '../store/event-types.js';
import type { EventSummary } from '../store/events.js';
import type { Key } from '../store/keys.js';
import type { Org } from '../store/orgs.js';
import type { Recovery } from '../store/recoveries.js';

// Stored rows as the contract's messages. Fields are named one by one, so that nothing stored leaks by default.

function toEnum<Prefix extends string, Word extends string>(prefix: Prefix, word: Word) {
  return `${prefix}_${word.toUpperCase()}` as `${Prefix}_${Uppercase<Word>}`;
}

export function orgMessage({ publicId, name, createdAt }: Org): access.Org {
  return { id: publicId, name, createdAt };
}

export function keyMessage({ _id, orgId, name, scopes, expiresAt, revokedAt, createdAt }: Key): access.Key {
  return { id: _id, orgId: orgId && publicOrgId(orgId), name, scopes, expiresAt, revokedAt, createdAt };
}

export function eventMessage(row: EventSummary, dataJson?: string): event.Event {
  const { _id, orgId, type, timestamp, idempotencyKey, createdAt } = row;
  return { id: _id, orgId: publicOrgId(orgId), type, timestamp, dataJson, idempotencyKey, createdAt };
}

export function eventTypeMessage({
  _id,
  description,
  schema,
  example,
  createdAt,
}: EventType): event.EventType {
  return { name: _id, description, schemaJson: schema, exampleJson: example, createdAt };
}

export function webhookMessage(endpoint: Endpoint, now: Date): Webhook {
  const { _id, orgId, keyId, createdAt, signatures, previousSecretExpiresAt: overlapEnd } = endpoint;
  const { reason, at: disabledAt } = disablingOf(endpoint, now) ?? {};
  return Webhook.create({
    ...optionsToMessage(webhookOptions, readableOptionsOf(endpoint)),
    id: _id,
    orgId: publicOrgId(orgId),
    status: toEnum('WEBHOOK_STATUS', reason ? 'disabled' : 'active'),
    disabledReason: reason && toEnum('DISABLED_REASON', reason),
    keyId,
    createdAt,
    publicKey: signatures.includes('ed25519') ? endpoint.publicKey : undefined,
    disabledAt,
    updatedAt: notBefore(disabledAt ?? createdAt, endpoint.updatedAt ?? createdAt),
    failingSince: endpoint.health?.failingSince,
    previousSecretExpiresAt: overlapEnd && overlapEnd > now ? overlapEnd : undefined,
  });
}

export function deliveryMessage(row: DeliverySummary, attempts: Attempt[] = []): delivery.Delivery {
  const {
    _id,
    endpointId,
    eventId,
    eventType,
    attemptCount,
    nextAttemptAt,
    lastStatusCode,
    lastError,
    createdAt,
  } = row;
  return {
    id: _id,
    webhookId: endpointId,
    eventId,
    eventType,
    status: toEnum('DELIVERY_STATUS', row.status),
    attemptCount,
    nextAttemptAt,
    lastStatusCode,
    lastError,
    createdAt,
    attempts,
  };
}

export function recoveryMessage(row: Recovery): delivery.Recovery {
  const {
    _id,
    endpointId,
    since,
    until,
    includeMissed,
    total,
    scanned,
    replayed,
    created,
    createdAt,
    endedAt,
  } = row;
  return {
    id: _id,
    webhookId: endpointId,
    status: toEnum('RECOVERY_STATUS', row.status),
    since,
    until,
    includeMissed,
    total,
    scanned,
    replayed,
    created,
    createdAt,
    endedAt,
  };
}
