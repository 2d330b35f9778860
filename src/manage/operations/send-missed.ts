import { retentionCutoff } from '../../context.js';
import { sized } from '../../engine/intake/emit.js';
import { skipsOf } from '../../engine/intake/skips.js';
import { wantsEvent } from '../../engine/intake/subscriptions.js';
import { dataOf } from '../../rules/delivery/envelope.js';
import { matchesEventType } from '../../rules/filter/event-types.js';
import { readData } from '../../rules/filter/filter.js';
import { deliveryId } from '../../rules/ids.js';
import { notBefore } from '../../rules/time.js';
import type { Operation } from '../../store/coordination/operations.js';
import { newDelivery } from '../../store/deliveries/delivery-row.js';
import { impliedBy } from '../../store/deliveries/implied-deliveries.js';
import type { EndpointOutline } from '../../store/endpoints/endpoint-outlines.js';
import type { Endpoint } from '../../store/endpoints/endpoint-row.js';
import type { ScannedEvent } from '../../store/events/event-search.js';
import { headOf, requireReadable, type StoredEvent } from '../../store/events/event-row.js';
import { coversEndpoint, coversType, READ_LIMIT, type Context, type Stage } from './stage.js';
import { batchSizeOf, candidate, isSelected, takeDeliveries, type Candidate } from './take-deliveries.js';

const ENDPOINTS_PER_BATCH = 20;
const EVENT_BYTES_PER_BATCH = 16 * 2 ** 20;

/** Whether the operation searches the endpoint's events for missed ones. */
export function mayHaveMissed(operation: Operation, { updatedAt, disabling }: EndpointOutline): boolean {
  const { includeMissed, endpointId, since, createdAt } = operation;
  if (!includeMissed || endpointId !== undefined) return includeMissed;
  // An enabling is a change, so an active endpoint that is unchanged since the range began was active all through it.
  const hasChanged = updatedAt !== undefined && (!since || updatedAt >= since);
  // An endpoint that is disabled after the count must show up in `skipped`.
  const wasActiveAtStart = !disabling || (disabling.at !== undefined && disabling.at >= createdAt);
  return hasChanged && wasActiveAtStart;
}

/** For an event of which the endpoint has no stored delivery. */
function isMissed({ endpointId: named }: Operation, event: StoredEvent, endpoint: Endpoint): boolean {
  if (event.cancelledAt || impliedBy(sized(event)).some(({ endpointId }) => endpointId === endpoint._id))
    return false;
  // Only a filter needs the data. Without one the delivery is made, and waits.
  if (endpoint.filter) requireReadable(event);
  if (!wantsEvent(endpoint, event, readData(dataOf(headOf(event), event.body)))) return false;
  // Whoever does not name the endpoint cannot know that its owner wants what it had not subscribed to then.
  return named !== undefined || skipsOf(event, [endpoint], () => undefined)[0]?.reason === 'disabled';
}

/** The endpoint's failed and missed deliveries of the events. Loads the data of only those that may be missed. */
async function candidatesAmong(
  { store, clock }: Context,
  operation: Operation,
  outline: EndpointOutline,
  events: ScannedEvent[],
): Promise<Candidate[]> {
  const { _id: endpointId, orgId } = outline;
  const endpoint = events.length > 0 && (await store.endpoints.get(orgId, endpointId));
  if (!endpoint) return [];
  const stored = await store.deliveryWalk.withIds(
    events.map(({ _id }) => ({ _id: deliveryId(_id, endpointId), orgId })),
  );
  const candidates = stored
    .filter((delivery) => delivery.status === 'failed' && isSelected(operation, delivery, clock.now()))
    .map((delivery) => candidate(delivery, 'failed', outline));
  const sent = new Set(stored.map(({ eventId }) => eventId));
  const gaps = events.filter(
    ({ _id, type }) => !sent.has(_id) && matchesEventType(endpoint.eventTypes, type),
  );
  for await (const event of gaps.length > 0 ? store.events.each(gaps) : [])
    if (isMissed(operation, event, endpoint))
      candidates.push(candidate(newDelivery(sized(event), endpointId, clock.now()), 'missed', outline));
  return candidates;
}

/** What one batch may still read, of all its endpoints' events together. */
interface Allowance {
  events: number;
  bytes: number;
}

/** An org's next events that match. `lastId` is present if the allowance ran out before the range did. */
async function nextEvents(
  context: Context,
  operation: Operation,
  { orgId, afterId }: { orgId: string; afterId?: string },
  allowance: Allowance,
): Promise<{ events: ScannedEvent[]; lastId?: string }> {
  const cutoff = retentionCutoff(context);
  const scope = { ...operation, orgId, since: notBefore(cutoff, operation.since ?? cutoff) };
  const events: ScannedEvent[] = [];
  for await (const event of context.store.eventSearch.scan(scope, afterId, allowance.events)) {
    if (coversType(operation, event.type) && !event.cancelledAt) events.push(event);
    allowance.events -= 1;
    allowance.bytes -= event.bytes;
    if (allowance.events === 0 || allowance.bytes <= 0) return { events, lastId: event._id };
  }
  return { events };
}

/** The position is an endpoint's id, followed by an event's while that endpoint is unfinished. */
async function* placesAfterPosition({ store, clock }: Context, operation: Operation) {
  const [endpointId, afterId] = operation.position?.split(' ') ?? [];
  if (endpointId && afterId)
    for (const endpoint of await store.endpointOutlines.withIds([endpointId], clock.now()))
      yield { endpoint, afterId };
  for await (const endpoint of store.endpointOutlines.scan(operation, endpointId, clock.now()))
    yield { endpoint, afterId: undefined };
}

/**
 * Goes through each endpoint's range, event by event. It takes the failed deliveries along with the missed ones, so
 * that an ordered endpoint gets both in the order of their events.
 */
export const sendingMissed: Stage<Candidate> = {
  async read(context, operation) {
    const allowance = { events: batchSizeOf(operation), bytes: EVENT_BYTES_PER_BATCH };
    const rows: Candidate[] = [];
    let [scanned, seen, searched] = [0, 0, 0];
    for await (const { endpoint, afterId } of placesAfterPosition(context, operation)) {
      const { _id, orgId } = endpoint;
      if (coversEndpoint(operation, endpoint) && mayHaveMissed(operation, endpoint)) {
        const { events, lastId } = await nextEvents(context, operation, { orgId, afterId }, allowance);
        rows.push(...(await candidatesAmong(context, operation, endpoint, events)));
        scanned += events.length;
        searched += 1;
        if (lastId) return { rows, scanned, next: `${_id} ${lastId}` };
      }
      if (++seen === READ_LIMIT || searched === ENDPOINTS_PER_BATCH) return { rows, scanned, next: _id };
    }
    return { rows, scanned, next: undefined };
  },
  apply: takeDeliveries,
};
