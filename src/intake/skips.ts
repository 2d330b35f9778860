import { disabledReasonOf, type Endpoint } from '../store/endpoint-row.js';
import type { EventSummary } from '../store/events.js';

export interface Skip {
  endpointId: string;
  reason: 'not_subscribed' | 'filtered' | 'channel' | 'disabled' | 'not_yet_added' | 'unknown';
  path?: string;
}

function whyAbsent(endpoint: Endpoint, event: EventSummary): Skip['reason'] {
  if (!event.skipped) return 'unknown';
  // Routing reads the endpoints a moment before the event gets its time, so one that was never disabled was too new.
  const wasNeverDisabled = !endpoint.updatedAt && !disabledReasonOf(endpoint, event.createdAt);
  return endpoint.createdAt > event.createdAt || wasNeverDisabled ? 'not_yet_added' : 'disabled';
}

/**
 * Why each endpoint would have been passed over when the event was stored, if it got no delivery. An event notes the
 * active endpoints that did not want it. Any other was not active then.
 */
export function skipsOf(event: EventSummary, endpoints: Endpoint[]): Skip[] {
  const { skipped = {} } = event;
  const unwanted = Object.entries(skipped).map(([endpointId, code]): Skip =>
    typeof code === 'object'
      ? { endpointId, reason: 'filtered', path: code.path }
      : { endpointId, reason: code === 'type' ? 'not_subscribed' : code },
  );
  const others = endpoints.filter(({ _id }) => !(_id in skipped));
  return [
    ...unwanted,
    ...others.map((endpoint) => ({ endpointId: endpoint._id, reason: whyAbsent(endpoint, event) })),
  ];
}
