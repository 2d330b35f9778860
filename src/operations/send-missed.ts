import { retentionCutoff } from '../context.js';
import { matchesEventType } from '../rules/event-types.js';
import { groupBy } from '../rules/group-by.js';
import { notBefore } from '../rules/time.js';
import { newDelivery, type Delivery } from '../store/delivery-row.js';
import type { Endpoint } from '../store/endpoint-row.js';
import type { ScannedEvent } from '../store/event-search.js';
import type { Operation } from '../store/operations.js';
import { isMissedUnlessStored } from '../upkeep/missed.js';
import { coversOrg, coversType, READ_LIMIT, takeMatches, type Context, type Stage } from './stage.js';

const EVENTS_PER_BATCH = 100;

interface Gap {
  delivery: Delivery;
  endpoint: Endpoint;
}

/** The deliveries that active endpoints could have of the events, going by type and age, and that have no row. */
async function findGaps(
  { store, clock }: Context,
  { endpointId }: Operation,
  events: ScannedEvent[],
): Promise<Gap[]> {
  if (events.length === 0) return [];
  const active = await store.endpoints.activeIn([...new Set(events.map(({ orgId }) => orgId))], clock.now());
  const byOrg = groupBy(
    active.filter(({ _id }) => _id === (endpointId ?? _id)),
    ({ orgId }) => orgId,
  );
  const possible = events.flatMap((event) =>
    (byOrg.get(event.orgId) ?? [])
      .filter(
        ({ createdAt, eventTypes }) =>
          createdAt <= event.createdAt && matchesEventType(eventTypes, event.type),
      )
      .map((endpoint) => ({ endpoint, delivery: newDelivery(event, endpoint._id, clock.now()) })),
  );
  const stored = await store.deliveries.existing(possible.map(({ delivery }) => delivery));
  return possible.filter(({ delivery }) => !stored.has(delivery._id));
}

/** Loads the data of only those events that have a gap. */
async function missedAmong({ store }: Context, gaps: Gap[]): Promise<Delivery[]> {
  if (gaps.length === 0) return [];
  const byEvent = groupBy(gaps, ({ delivery }) => delivery.eventId);
  const refs = [...byEvent].map(([_id, [{ delivery }]]) => ({ _id, orgId: delivery.orgId }));
  const missed: Delivery[] = [];
  for await (const event of store.events.each(refs)) {
    for (const { endpoint, delivery } of byEvent.get(event._id) ?? [])
      if (isMissedUnlessStored(event, endpoint)) missed.push(delivery);
  }
  return missed;
}

/** Makes the deliveries that endpoints missed while they were disabled. */
export const sendingMissed: Stage<Delivery> = {
  async read(context, operation) {
    const cutoff = retentionCutoff(context);
    const scope = { ...operation, since: notBefore(cutoff, operation.since ?? cutoff) };
    const { rows: events, next } = await takeMatches(
      context.store.eventSearch.scan(scope, operation.position, READ_LIMIT),
      (event) => coversOrg(operation, event) && coversType(operation, event.type) && !event.cancelledAt,
      EVENTS_PER_BATCH,
    );
    return { rows: await missedAmong(context, await findGaps(context, operation, events)), next };
  },

  async apply({ store }, _operation, deliveries, { session }) {
    const stored = await store.deliveries.existing(deliveries, session);
    const missed = deliveries.filter(({ _id }) => !stored.has(_id));
    await store.deliveries.insert(missed, session);
    return { count: missed.length, lanes: missed };
  },
};
