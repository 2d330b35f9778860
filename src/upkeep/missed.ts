import { sized } from '../intake/emit.js';
import { wantsEvent } from '../intake/subscriptions.js';
import { dataOf } from '../rules/envelope.js';
import { readData } from '../rules/filter.js';
import type { Endpoint } from '../store/endpoint-row.js';
import { headOf, type StoredEvent } from '../store/events.js';
import { impliedBy } from '../store/implied-deliveries.js';

/** Whether the endpoint, as it is now, lacks a delivery of the event, provided that no row of one is stored. */
export function isMissedUnlessStored(event: StoredEvent, endpoint: Endpoint): boolean {
  if (event.cancelledAt) return false;
  const isImplied = impliedBy(sized(event)).some(({ endpointId }) => endpointId === endpoint._id);
  return !isImplied && wantsEvent(endpoint, event, readData(dataOf(headOf(event), event.body)));
}
