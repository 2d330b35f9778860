import { createHash } from 'node:crypto';
import type { OrgSettings } from '../../rules/access/org-settings.js';
import { buildEnvelope, MAX_DATA_BYTES, MAX_DATA_DEPTH } from '../../rules/delivery/envelope.js';
import { invalid, tooLarge, type Refusal } from '../../rules/errors.js';
import { timeOf } from '../../rules/ids.js';
import { checkJson } from '../../rules/json/json-text.js';
import type { SizedEvent } from '../../store/deliveries/delivery-row.js';
import type { Endpoint } from '../../store/endpoints/endpoint-row.js';
import type { EventSummary, StoredEvent } from '../../store/events/events.js';

export interface Emit {
  orgId: string;
  type: string;
  dataJson: string;
  /** What the caller named the data, for errors about it. */
  dataField?: string;
  timestamp?: Date;
  tags?: string[];
  channels?: string[];
  deliverAt?: Date;
  orderingKey?: string;
  idempotencyKey?: string;
  /** For a caller that must not learn the earlier event's data, which a conflict would let it guess at. */
  anyContentRepeats?: true;
  traceparent?: string;
  /** Aborts when its caller has gone. */
  signal?: AbortSignal;
}

export interface Accepted {
  event: EventSummary;
  duplicate: boolean;
  /** Why the event would have been refused, if its type's `validation` were not `warn`. */
  warning?: Refusal;
}

/** Each event of a group succeeds or fails alone. */
export type EmitResult = Accepted | Error;

/** An emit with the endpoints that get it. */
export interface Routed {
  emit: Emit;
  endpoints: Endpoint[];
  skipped: StoredEvent['skipped'];
  orgSettings?: OrgSettings;
  /** When the read of the endpoints began, by the monotonic clock. */
  readAt: number;
}

/** Those of the endpoints that must get the event in its turn. */
export function orderedIn({ emit, endpoints }: Routed): Endpoint[] {
  return endpoints.filter(
    ({ ordered, orderedByKey }) => ordered || (orderedByKey && emit.orderingKey !== undefined),
  );
}

export const dataFieldOf = ({ dataField = 'data_json' }: Emit) => dataField;

export function problemWithData(emit: Emit): Refusal | undefined {
  const { dataJson } = emit;
  if (Buffer.byteLength(dataJson) > MAX_DATA_BYTES)
    return tooLarge(dataFieldOf(emit), 'must be at most 1 MiB');
  const problem = checkJson(dataJson, MAX_DATA_DEPTH);
  return problem ? invalid(dataFieldOf(emit), problem) : undefined;
}

/**
 * Stored fingerprints must keep matching, so what an emit need not have adds to the hash only where it is given.
 */
export function fingerprintOf({
  type,
  timestamp,
  tags,
  channels,
  deliverAt,
  orderingKey,
  dataJson,
}: Emit): string {
  const more = JSON.stringify({
    tags: tags?.toSorted(),
    channels: channels?.toSorted(),
    deliverAt,
    orderingKey,
  });
  return createHash('sha256')
    .update(more === '{}' ? '' : more)
    .update(`${type} ${timestamp?.getTime() ?? ''} `)
    .update(dataJson)
    .digest('base64');
}

/** Gives the same text for an emit and for the stored event that has its idempotency key. */
export function keyOf({ orgId, idempotencyKey }: Emit | EventSummary): string {
  return `${orgId} ${idempotencyKey ?? ''}`;
}

export function newEvent({ emit, endpoints, skipped }: Routed, _id: string, now: Date): StoredEvent {
  const { orgId, type, tags, channels, deliverAt, orderingKey, idempotencyKey, timestamp = now } = emit;
  return {
    _id,
    orgId,
    type,
    timestamp,
    body: buildEnvelope({ id: _id, type, timestamp }, emit.dataJson),
    deliveryCount: endpoints.length,
    skipped,
    tags,
    channels,
    deliverAt,
    orderingKey,
    idempotencyKey,
    fingerprint: idempotencyKey && fingerprintOf(emit),
    createdAt: timeOf(_id),
  };
}

export function sized(event: StoredEvent): SizedEvent {
  const { _id, orgId, type, route, deliverAt, orderingKey, bytes = event.body.length } = event;
  return { _id, orgId, type, route, deliverAt, orderingKey, bytes };
}
