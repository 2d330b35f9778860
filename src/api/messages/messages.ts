import type * as access from '../../contract/gen/hookline/v1/access.js';
import type * as delivery from '../../contract/gen/hookline/v1/delivery.js';
import type * as event from '../../contract/gen/hookline/v1/event.js';
import { Webhook } from '../../contract/gen/hookline/v1/webhook.js';
import { webhookOptions } from '../../contract/gen/webhook-options.js';
import { optionsToMessage } from '../../contract/option-values.js';
import { externalIdOf } from '../../rules/access/external-id.js';
import { publicOrgId } from '../../rules/access/org-ids.js';
import { pauseTimes } from '../../rules/delivery/pause.js';
import type { Wait } from '../../rules/delivery/waiting.js';
import { maskUrl, withMaskedUrls } from '../../rules/network/masked-url.js';
import { notBefore } from '../../rules/time.js';
import type { Key } from '../../store/access/keys.js';
import type { Org } from '../../store/access/orgs.js';
import { PUBLIC_STATUS, type Attempt, type DeliverySummary } from '../../store/deliveries/delivery-row.js';
import {
  disablingOf,
  etagOf,
  kindOf,
  pauseOf,
  readableOptionsOf,
  type Endpoint,
} from '../../store/endpoints/endpoint-row.js';
import type { EventType } from '../../store/events/event-types.js';
import type { EventSummary } from '../../store/events/events.js';
import type { Caller } from '../pipeline/authenticate.js';
import { toEnum } from './enums.js';

// Stored rows as the contract's messages. Fields are named one by one, so that nothing stored leaks by default.

export function orgMessage(org: Org, now: Date): access.Org {
  const { publicId, name, createdAt, pause, settings } = org;
  return {
    id: publicId,
    name,
    createdAt,
    ...pauseTimes(pause, now),
    settings,
    externalId: externalIdOf(org),
    deletedAt: undefined,
    purgeAt: undefined,
  };
}

export function keyMessage(key: Key, webhookCount: number, now: Date): access.Key {
  const { _id, orgId, name, scopes, expiresAt, revokedAt, createdAt, lastUsedAt, earlierTokens = [] } = key;
  const overlapEnd = new Date(Math.max(0, ...earlierTokens.map(({ endsAt }) => endsAt.getTime())));
  return {
    id: _id,
    orgId: orgId && publicOrgId(orgId),
    name,
    scopes,
    hideData: key.hideData === true,
    expiresAt,
    revokedAt,
    createdAt,
    lastUsedAt,
    webhookCount,
    previousTokenExpiresAt: overlapEnd > now ? overlapEnd : undefined,
  };
}

export function eventMessage(row: EventSummary, dataJson?: string): event.Event {
  const {
    _id,
    orgId,
    type,
    timestamp,
    tags = [],
    channels = [],
    deliverAt,
    orderingKey,
    idempotencyKey,
    createdAt,
    cancelledAt,
    erasedAt,
  } = row;
  return {
    id: _id,
    orgId: publicOrgId(orgId),
    type,
    timestamp,
    dataJson,
    tags,
    channels,
    deliverAt,
    orderingKey,
    idempotencyKey,
    createdAt,
    cancelledAt,
    erasedAt,
  };
}

export function eventTypeMessage({
  _id,
  description,
  schema,
  example,
  validation = 'enforce',
  createdAt,
}: EventType): event.EventType {
  return {
    name: _id,
    description,
    schemaJson: schema,
    exampleJson: example,
    validation: toEnum('VALIDATION', validation),
    createdAt,
  };
}

/** Whoever could change an endpoint's URL may read it whole, as may the admin key. But a URL can lead to what was sent there. */
const readsWholeUrls = ({ kind, scopes, hideData }: Caller) =>
  !hideData && (kind === 'admin' || scopes.includes('webhook:manage'));

/** With no reader, its URLs are masked. */
export function webhookMessage(endpoint: Endpoint, now: Date, reader?: Caller): Webhook {
  const options = readableOptionsOf(endpoint);
  const { _id, orgId, keyId, createdAt, signatures, previousSecretExpiresAt: overlapEnd } = endpoint;
  const { reason, at: disabledAt } = disablingOf(endpoint, now) ?? {};
  const pause = pauseOf(endpoint, now);
  return Webhook.create({
    ...optionsToMessage(webhookOptions, reader && readsWholeUrls(reader) ? options : withMaskedUrls(options)),
    id: _id,
    orgId: publicOrgId(orgId),
    kind: toEnum('ENDPOINT_KIND', kindOf(endpoint)),
    status: toEnum('WEBHOOK_STATUS', reason ? 'disabled' : 'active'),
    disabledReason: reason && toEnum('DISABLED_REASON', reason),
    keyId,
    etag: etagOf(endpoint),
    createdAt,
    publicKey: signatures.includes('ed25519') ? endpoint.publicKey : undefined,
    disabledAt,
    updatedAt: notBefore(disabledAt ?? createdAt, endpoint.updatedAt ?? createdAt),
    ...pauseTimes(pause, now),
    pausedBy: pause && toEnum('PAUSE_SCOPE', pause.scope),
    pausedByAdmin: pause && pause.byAdmin === true,
    failingSince: endpoint.health?.failingSince,
    previousSecretExpiresAt: overlapEnd && overlapEnd > now ? overlapEnd : undefined,
  });
}

/** It masks the URL again, since a stream can resume among attempts that were stored before URLs were masked. */
export function attemptMessage({ format, transformError, url, ...attempt }: Attempt): delivery.Attempt {
  return { ...attempt, url: url && maskUrl(url), format: format && toEnum('SENT_FORMAT', format) };
}

export function deliveryMessage(
  row: DeliverySummary,
  wait: Wait | undefined,
  attempts: Attempt[] = [],
): delivery.Delivery {
  const { _id, endpointId, eventId, eventType, attemptCount, lastStatusCode, lastError, createdAt } = row;
  return {
    id: _id,
    webhookId: endpointId,
    eventId,
    eventType,
    status: toEnum('DELIVERY_STATUS', PUBLIC_STATUS[row.status]),
    attemptCount,
    nextAttemptAt: wait?.nextAttemptAt,
    lastStatusCode,
    lastError,
    createdAt,
    previouslyDeliveredAt: row.previouslyDeliveredAt,
    attempts: attempts.map(attemptMessage),
    waitingFor: wait && { reason: toEnum('WAIT_REASON', wait.reason), deliveryId: wait.deliveryId },
  };
}
