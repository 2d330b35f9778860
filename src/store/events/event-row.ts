import type { EnvelopeHead } from '../../rules/delivery/envelope-head.js';
import { FRAME_BYTES } from '../../rules/delivery/envelope.js';
import { Refusal } from '../../rules/errors.js';

/** The endpoints that an event goes to. Until a delivery has a row, this is its only record. */
export interface Route {
  /** The process that owes the rows. */
  by: string;
  at: Date;
  /** The endpoints whose first attempt that process has begun. */
  begun?: string[];
  /** The endpoints whose first attempt is offered to the workers, and the id of that parcel. */
  packed?: string[];
  parcelId?: string;
  /** The other endpoints. */
  waiting?: string[];
  traceparent?: string;
}

/**
 * The active endpoints that did not want an event. Most events are skipped by most of an org's endpoints, so each is
 * named only by a short mark.
 */
export interface Skipped {
  /** The marks, run together, of the endpoints that did not subscribe to the event's type. */
  type?: string;
  /** The marks of the endpoints that shared no channel with the event. */
  channel?: string;
  /** The path at which the event failed an endpoint's filter, by the endpoint's mark. */
  filter?: Record<string, string>;
  /** The org had too many endpoints to name them. */
  areUnnamed?: true;
}

export interface StoredEvent {
  _id: string;
  orgId: string;
  type: string;
  timestamp: Date;
  /** The envelope, exactly as it is sent. Empty once the event has been erased, or if it is unreadable. */
  body: Buffer;
  /** Never stored: reading adds it if the data cannot be decrypted. */
  isUnreadable?: true;
  /** The size of the envelope, in an event whose row is encrypted. */
  bytes?: number;
  /** The size that its data had, once it has been erased. */
  erasedBytes?: number;
  deliveryCount: number;
  /** Before schema version 3, absent if the event was stored together with the rows of its deliveries. */
  route?: Route;
  /** Absent only from the events of schema version 1. */
  skipped?: Skipped;
  tags?: string[];
  channels?: string[];
  deliverAt?: Date;
  orderingKey?: string;
  idempotencyKey?: string;
  /** With an idempotency key: a hash of what the caller sent, to tell a repeat from a conflict. */
  fingerprint?: string;
  /** What an encrypted row holds of the fingerprint, which would let a guess at the data be confirmed. */
  digest?: Buffer;
  createdAt: Date;
  cancelledAt?: Date;
  erasedAt?: Date;
  /** Raised by a transaction that must conflict with an erasure. */
  revision?: number;
}

export type EventSummary = Omit<StoredEvent, 'body'>;

export interface EventRow extends EventSummary {
  /** The data, under the org's key. */
  sealed?: Buffer;
  /** In place of `sealed` once the event has been erased, and until an event of schema version 1 or 2 is encrypted. */
  body?: Buffer;
}

export interface EventRef {
  _id: string;
  orgId: string;
}

export function headOf({ _id, type, timestamp }: EventSummary): EnvelopeHead {
  return { id: _id, type, timestamp };
}

export function requireReadable(event: StoredEvent): StoredEvent {
  if (!event.isUnreadable) return event;
  throw new Refusal('internal', `The data of ${event._id} cannot be decrypted; Hookline's log has the cause`);
}

export const SIZE = { bytes: { $ifNull: ['$bytes', { $binarySize: '$body' }] } };
/** The expression for the size of an event's data. */
export const DATA_BYTES = {
  $ifNull: [
    '$erasedBytes',
    { $subtract: [SIZE.bytes, { $add: [FRAME_BYTES, { $binarySize: '$_id' }, { $binarySize: '$type' }] }] },
  ],
};
