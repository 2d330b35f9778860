import type { DeliveryStatus } from '../rules/delivery-state.js';
import { deliveryId } from '../rules/ids.js';
import type { StoredEvent } from './events.js';

export interface Attempt {
  series: number;
  number: number;
  startedAt: Date;
  durationMs?: number;
  statusCode?: number;
  error?: string;
}

/** Who has begun an attempt. The attempts of one write share a claim number. */
export interface Opening {
  workerId: string;
  claim: number;
  startedAt: Date;
}

/** A pending delivery has either `nextAttemptAt` or `open`; one that has ended has `endedAt`. */
export interface Delivery {
  _id: string;
  orgId: string;
  endpointId: string;
  eventId: string;
  eventType: string;
  /** The size of the event's body, known before the body is loaded. */
  bytes: number;
  status: DeliveryStatus;
  series: number;
  attemptCount: number;
  nextAttemptAt?: Date;
  open?: Opening;
  endedAt?: Date;
  lastStatusCode?: number;
  lastError?: string;
  attempts: Attempt[];
  /** `orgId series number`, set with each attempt so that a change stream can pick out one org's. */
  lastReport?: string;
  /** It has failed and the operator has not been told yet. */
  unannounced?: true;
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

/** A delivery that is due at once or, given an opening, has its first attempt begun. */
export function newDelivery(
  event: Pick<StoredEvent, '_id' | 'orgId' | 'type'> & { bytes: number },
  endpointId: string,
  { now, open, traceparent }: { now: Date; open?: Opening; traceparent?: string },
): Delivery {
  return {
    _id: deliveryId(event._id, endpointId),
    orgId: event.orgId,
    endpointId,
    eventId: event._id,
    eventType: event.type,
    bytes: event.bytes,
    status: 'pending',
    series: 1,
    attemptCount: open ? 1 : 0,
    nextAttemptAt: open ? undefined : now,
    open,
    attempts: [],
    traceparent,
    createdAt: now,
  };
}
