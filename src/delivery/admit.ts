import { ENDPOINT_DELETED, ENDPOINT_DISABLED, EVENT_EXPIRED } from '../rules/delivery-state.js';
import { timeOf } from '../rules/ids.js';
import { before } from '../rules/time.js';
import type { DeliverySummary } from '../store/delivery-row.js';
import { disabledReasonOf, type Endpoint } from '../store/endpoints.js';

export type Admission =
  | { verdict: 'send'; endpoint: Endpoint }
  | { verdict: 'wait'; until: Date }
  | { verdict: 'end'; because: string };

/** The one place that says whether a delivery may be sent now. Whether there is room to send it is another matter. */
export function admit(
  { eventId, attemptCount, nextAttemptAt }: DeliverySummary,
  endpoint: Endpoint | undefined,
  now: Date,
  retentionMs: number,
): Admission {
  if (!endpoint) return { verdict: 'end', because: ENDPOINT_DELETED };
  if (timeOf(eventId) < before(now, retentionMs)) return { verdict: 'end', because: EVENT_EXPIRED };
  // A first attempt is due from the start, even if the clock has gone back since.
  if (attemptCount > 0 && nextAttemptAt && nextAttemptAt > now)
    return { verdict: 'wait', until: nextAttemptAt };
  if (disabledReasonOf(endpoint, now)) return { verdict: 'end', because: ENDPOINT_DISABLED };
  return { verdict: 'send', endpoint };
}
