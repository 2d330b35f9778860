import { createHash } from 'node:crypto';
import type { EventSummary } from '../store/events.js';

export interface Emit {
  orgId: string;
  type: string;
  /** Valid JSON text. */
  dataJson: string;
  timestamp?: Date;
  idempotencyKey?: string;
  traceparent?: string;
}

export interface Accepted {
  event: EventSummary;
  duplicate: boolean;
}

/** Each event of a group succeeds or fails alone. */
export type EmitResult = Accepted | Error;

/** An emit on its way through the acceptor's queues. */
export interface QueuedEmit extends Emit {
  /** Is shared by one call's emits for one org. Once one of them is held, those after it are, to keep their order. */
  sequence: { isHeld: boolean };
  /** Is set when the emit comes back from being held. */
  checked?: { objection: Error | undefined };
}

/** The emit has left its group to wait for schema checks: its own if it has a revision, and those of its sequence. */
export interface Held {
  schemaRevision: string | undefined;
}

/** What has become of the emits of a group. An `ordered` one must go to the queue for ordered endpoints. */
export type Settled = Map<Emit, EmitResult | Held | 'ordered'>;

export function fingerprintOf({ type, timestamp, dataJson }: Emit): string {
  return createHash('sha256')
    .update(`${type} ${timestamp?.getTime() ?? ''} `)
    .update(dataJson)
    .digest('base64');
}
