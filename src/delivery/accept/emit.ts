import { createHash } from 'node:crypto';
import type { EventSummary } from '../../store/events.js';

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

/** What has become of the emits of a group. An `ordered` one must go to the queue for ordered endpoints. */
export type Settled = Map<Emit, EmitResult | 'ordered'>;

export function fingerprintOf({ type, timestamp, dataJson }: Emit): string {
  return createHash('sha256')
    .update(`${type} ${timestamp?.getTime() ?? ''} `)
    .update(dataJson)
    .digest('base64');
}
