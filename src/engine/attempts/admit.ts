import { retentionOf } from '../../rules/access/org-settings.js';
import {
  ENDPOINT_DELETED,
  ENDPOINT_DISABLED,
  EVENT_CANCELLED,
  EVENT_EXPIRED,
} from '../../rules/delivery/delivery-state.js';
import { needsLease } from '../../rules/delivery/endpoint-health.js';
import { timeOf } from '../../rules/ids.js';
import { before } from '../../rules/time.js';
import { isResting, type DeliverySummary } from '../../store/deliveries/delivery-row.js';
import {
  disabledReasonOf,
  isPushed,
  pauseOf,
  wasEditedBetween,
  type Endpoint,
} from '../../store/endpoints/endpoint-row.js';

export type Admission =
  | { verdict: 'send'; endpoint: Endpoint }
  | { verdict: 'wait'; until: Date }
  | { verdict: 'end'; because: string };

/** What has been read of a delivery's endpoint and event. */
export interface Circumstances {
  /** Absent if the endpoint has been deleted. */
  endpoint: Endpoint | undefined;
  isEventCancelled?: boolean;
}

/** Says whether a delivery may be sent now, must wait or ends. Whether the worker has room for it is up to `Slots`. */
export function admit(
  delivery: DeliverySummary,
  { endpoint, isEventCancelled }: Circumstances,
  now: Date,
  retentionMs: number,
): Admission {
  const { eventId, deliverAt, nextAttemptAt } = delivery;
  if (isEventCancelled) return { verdict: 'end', because: EVENT_CANCELLED };
  if (!endpoint) return { verdict: 'end', because: ENDPOINT_DELETED };
  if (timeOf(eventId) < before(now, retentionOf(endpoint.orgSettings, retentionMs)))
    return { verdict: 'end', because: EVENT_EXPIRED };
  const pause = pauseOf(endpoint, now);
  if (pause) return { verdict: 'wait', until: pause.until };
  if (deliverAt) return { verdict: 'wait', until: deliverAt };
  if (nextAttemptAt && isResting(delivery, now)) return { verdict: 'wait', until: nextAttemptAt };
  if (disabledReasonOf(endpoint, now)) return { verdict: 'end', because: ENDPOINT_DISABLED };
  return { verdict: 'send', endpoint };
}

/** Whether a new delivery need not wait in its endpoint's lane. */
export function mayLeaveAtOnce(
  delivery: DeliverySummary,
  endpoint: Endpoint,
  now: Date,
  retentionMs: number,
): boolean {
  return (
    isPushed(endpoint) &&
    !needsLease(endpoint) &&
    admit(delivery, { endpoint }, now, retentionMs).verdict === 'send'
  );
}

export interface Ended {
  delivery: DeliverySummary;
  because: string;
}

export interface Admitted {
  due: DeliverySummary[];
  ended: Ended[];
  /** When the first delivery that must wait comes due. */
  restUntil?: Date;
  /** An open attempt blocks the rest of an ordered lane. */
  isBlocked?: true;
}

/** Goes through the front of a lane up to the first delivery that must wait. */
export function admitFront(
  front: DeliverySummary[],
  circumstances: Circumstances,
  now: Date,
  retentionMs: number,
): Admitted {
  const admitted: Admitted = { due: [], ended: [] };
  for (const delivery of front) {
    if (delivery.open) return { ...admitted, isBlocked: true };
    const admission = admit(delivery, circumstances, now, retentionMs);
    if (admission.verdict === 'wait') return { ...admitted, restUntil: admission.until };
    if (admission.verdict === 'end') admitted.ended.push({ delivery, because: admission.because });
    else admitted.due.push(delivery);
  }
  return admitted;
}

/** Whether a prepared message may still leave: its delivery is admitted, and its endpoint has not been edited since. */
export function mayStillLeave(
  delivery: DeliverySummary,
  preparedFor: Endpoint,
  circumstances: Circumstances,
  now: Date,
  retentionMs: number,
): boolean {
  const admission = admit(delivery, circumstances, now, retentionMs);
  return admission.verdict === 'send' && !wasEditedBetween(preparedFor, admission.endpoint);
}
