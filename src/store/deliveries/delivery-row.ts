import { hash } from 'node:crypto';
import type { BodyFormat } from '../../rules/delivery/body-format.js';
import { partitionKeyBytes } from '../../rules/delivery/cloud-event.js';
import { EVENT_CANCELLED, type DeliveryStatus } from '../../rules/delivery/delivery-state.js';
import { deliveryId, timeOf } from '../../rules/ids.js';
import type { WithTransformError } from '../encryption/transform-errors.js';
import type { EventSummary } from '../events/event-row.js';

/** Its transform's error is erased with the event's data. */
export interface Attempt extends WithTransformError {
  series: number;
  number: number;
  startedAt: Date;
  durationMs?: number;
  statusCode?: number;
  error?: string;
  /** Masked. */
  url?: string;
  format?: BodyFormat;
  batchId?: string;
  /** The endpoint kept responses at the time. Without this, a read need not look for one. */
  hasResponse?: boolean;
}

/** Who has begun an attempt. */
export interface OpenAttempt {
  workerId: string;
  /**
   * The number of the worker's write that claimed the attempt. After a failed write, the worker finds its claims by
   * this.
   */
  claim?: number;
  startedAt: Date;
  /** The attempt was claimed with its parcel, and so its delivery may have no row. */
  ofParcel?: true;
  /** The event has been cancelled since, so any result but a success ends the delivery. */
  cancelled?: true;
  /** Set for a hand-out to a pull, which stays open until this time even if the process dies. */
  deadline?: Date;
  /** The format in which the message was handed out. */
  format?: BodyFormat;
}

/** Some deliveries are stored under a status of their own, so that an index keeps them out of the way. */
export const PUBLIC_STATUS = {
  pending: 'pending',
  /** Waits for its event's `deliverAt`, and is in no lane yet. */
  scheduled: 'pending',
  /**
   * `deliverAt` has come, and the first attempt is due. At an ordered endpoint that time gives its place, and not its
   * id.
   */
  released: 'pending',
  delivered: 'delivered',
  failed: 'failed',
  /** Failed, and its event is cancelled, so nothing may resend it. */
  cancelled: 'failed',
  /** Failed at a caller's request, so only a replay sends it again. */
  skipped: 'failed',
} as const satisfies Record<string, DeliveryStatus>;

export type StoredStatus = keyof typeof PUBLIC_STATUS;

export const PENDING_STATUSES: StoredStatus[] = ['pending', 'scheduled', 'released'];
export const ENDED_STATUSES: StoredStatus[] = ['delivered', 'failed', 'cancelled', 'skipped'];

/** A pending delivery has exactly one of `deliverAt`, `nextAttemptAt` and `open`. An ended delivery has `endedAt`. */
export interface Delivery {
  _id: string;
  orgId: string;
  endpointId: string;
  eventId: string;
  eventType: string;
  /** The size of the event's body, known before the body is loaded. */
  bytes: number;
  status: StoredStatus;
  series: number;
  attemptCount: number;
  /** A hash of its event's ordering key, whatever its endpoint's options, since those can change while it waits. */
  orderKey?: string;
  /** What the ordering key adds to the size of a CloudEvent. */
  orderKeyBytes?: number;
  /** Its place in order, if it has an ordering key or was scheduled: when its event was stored or came due. */
  place?: Date;
  /** The `orderKey` of deliveries that are parked behind it. It stays after the delivery's end, until it is passed on. */
  holdsBack?: string;
  /** Written only to make racing transactions conflict. */
  revision?: number;
  /** How many attempts of this series were behind a failure in their batch. The schedule leaves them out. */
  behindCount?: number;
  /** The most events with which it is sent, since a batch of this series was refused for its content. */
  batchLimit?: number;
  deliverAt?: Date;
  nextAttemptAt?: Date;
  /** Its event could not be decrypted once, so even its first attempt waits for `nextAttemptAt`. */
  wasPutOff?: true;
  open?: OpenAttempt;
  endedAt?: Date;
  /** The end of the latest earlier series that arrived. */
  previouslyDeliveredAt?: Date;
  lastStatusCode?: number;
  lastError?: string;
  attempts: Attempt[];
  /** `orgId series number`, set with each attempt so that a change stream can pick out one org's. */
  lastReport?: string;
  /** The delivery has failed, and the operator has not been told yet. */
  unannounced?: true;
  /** The ids of the latest resends that took the delivery. */
  resentBy?: string[];
  traceparent?: string;
  createdAt: Date;
}

export type DeliverySummary = Omit<Delivery, 'attempts'>;

export const SUMMARY = { attempts: 0 };

/** One endpoint's queue of deliveries. */
export interface Lane {
  orgId: string;
  endpointId: string;
}

/** An event with the size of its body in place of the body. */
export type SizedEvent = Pick<
  EventSummary,
  '_id' | 'orgId' | 'type' | 'route' | 'deliverAt' | 'orderingKey'
> & {
  bytes: number;
};

function orderOf({ _id, orgId, orderingKey }: SizedEvent, scheduledFor: Date | undefined) {
  if (orderingKey === undefined) return scheduledFor && { place: scheduledFor };
  return {
    orderKey: hash('sha256', `${orgId} ${orderingKey}`, 'base64url').slice(0, 22),
    orderKeyBytes: partitionKeyBytes(orderingKey),
    place: scheduledFor ?? timeOf(_id),
  };
}

/** A delivery that is due at once, unless its event is scheduled for later. */
export function newDelivery(
  event: SizedEvent,
  endpointId: string,
  now: Date,
  traceparent?: string,
): Delivery {
  const { deliverAt } = event;
  return {
    _id: deliveryId(event._id, endpointId),
    orgId: event.orgId,
    endpointId,
    eventId: event._id,
    eventType: event.type,
    bytes: event.bytes,
    ...(deliverAt && deliverAt > now
      ? { status: 'scheduled', deliverAt }
      : { status: 'pending', nextAttemptAt: now }),
    ...orderOf(event, deliverAt && deliverAt > timeOf(event._id) ? deliverAt : undefined),
    series: 1,
    attemptCount: 0,
    attempts: [],
    traceparent,
    createdAt: now,
  };
}

export function orderKeysOf(deliveries: DeliverySummary[]): string[] {
  return [...new Set(deliveries.flatMap(({ orderKey }) => orderKey ?? []))];
}

/** An unscheduled first attempt is due from the start, even if the clock has gone back since the emit. */
export function isResting({ attemptCount, wasPutOff, nextAttemptAt }: DeliverySummary, now: Date): boolean {
  return (attemptCount > 0 || wasPutOff === true) && nextAttemptAt !== undefined && nextAttemptAt > now;
}

/** The delivery once its next attempt has been claimed. */
export function withAttemptBegun<Row extends DeliverySummary>(delivery: Row, open: OpenAttempt): Row {
  return {
    ...delivery,
    status: 'pending',
    attemptCount: delivery.attemptCount + 1,
    nextAttemptAt: undefined,
    open,
  };
}

/** A cancelled event may be erased as well, and its ordering key with it. */
export const WITHOUT_KEY = { orderKey: undefined, orderKeyBytes: undefined };

/** The fields of a pending delivery that ends because its event was cancelled. */
export function endedByCancel(endedAt: Date) {
  const cleared = { deliverAt: undefined, nextAttemptAt: undefined, open: undefined, unannounced: undefined };
  return { status: 'cancelled', lastError: EVENT_CANCELLED, endedAt, ...cleared, ...WITHOUT_KEY } as const;
}
