// An event is stored with one insert, and its `route` implies its deliveries until they have rows of their own: a
// first attempt gets its row with its result. Each process's heartbeat bounds the events whose rows it may still owe.
import type { Collection, Db, Filter } from 'mongodb';
import { eventIdOf, idFloor } from '../../rules/ids.js';
import type { Process, Processes } from '../coordination/processes.js';
import { SIZE, type EventRow } from '../events/event-row.js';
import { byLanes, existingIds, PRIMARY_KEY } from '../mongo/queries.js';
import {
  newDelivery,
  withAttemptBegun,
  type Delivery,
  type Lane,
  type OpenAttempt,
  type SizedEvent,
} from './delivery-row.js';
import type { Parcels } from './parcels.js';

const BATCH = 1000;

export interface Implied extends Delivery {
  /** A worker may have claimed this parcel, and so begun the first attempt. Never stored in a row. */
  parcelId?: string;
}

/** The deliveries of an event, as they were when it was stored. */
export function impliedBy(event: SizedEvent): Implied[] {
  if (!event.route) return [];
  const { by, at, begun = [], packed = [], parcelId, waiting = [], traceparent } = event.route;
  const deliveryTo = (endpointId: string) => newDelivery(event, endpointId, at, traceparent);
  const open = { workerId: by, startedAt: at };
  return [
    ...begun.map((id) => withAttemptBegun(deliveryTo(id), open)),
    ...packed.map((id) => ({ ...deliveryTo(id), parcelId })),
    ...waiting.map(deliveryTo),
  ];
}

export const parcelIdsOf = (deliveries: Implied[]) => [
  ...new Set(deliveries.flatMap(({ parcelId }) => parcelId ?? [])),
];

function withClaims(deliveries: Implied[], claims: Map<string, OpenAttempt>): Delivery[] {
  return deliveries.map(({ parcelId, ...delivery }) => {
    const open = parcelId && claims.get(parcelId);
    return open ? withAttemptBegun(delivery, open) : delivery;
  });
}

function rangeOf({ owesSince, owesUntil }: Process) {
  return { $gte: idFloor('evt', owesSince), $lt: idFloor('evt', owesUntil) };
}

/**
 * Finds the deliveries that have no row yet. Callers read the rows afterwards, so that a row written meanwhile is not
 * missed.
 */
export class ImpliedDeliveries {
  private readonly events: Collection<EventRow>;
  private readonly rows: Collection<Delivery>;

  constructor(
    db: Db,
    private readonly processes: Processes,
    private readonly parcels: Parcels,
  ) {
    this.events = db.collection('events');
    this.rows = db.collection('deliveries');
  }

  /** The deliveries as they stand now, for reading. */
  async current(deliveries: Implied[]): Promise<Delivery[]> {
    return withClaims(deliveries, await this.parcels.claimsOf(parcelIdsOf(deliveries)));
  }

  /** The rows to write for the deliveries. Their parcels are closed first, so that no later claim contradicts a row. */
  async asRows(deliveries: Implied[]): Promise<Delivery[]> {
    return withClaims(deliveries, await this.parcels.settle(parcelIdsOf(deliveries)));
  }

  /** The delivery as its event has it, whether or not it has a row. */
  async withId(orgId: string, id: string): Promise<Delivery | undefined> {
    const events = await this.find({ _id: eventIdOf(id), orgId }, PRIMARY_KEY).toArray();
    return (await this.current(events.flatMap(impliedBy).filter(({ _id }) => _id === id)))[0];
  }

  async at(lanes: Lane[]): Promise<Delivery[]> {
    if (lanes.length === 0) return [];
    const { orgId, endpointId } = byLanes(lanes);
    const ranges = (await this.processes.all()).map((process) => ({ orgId, _id: rangeOf(process) }));
    if (ranges.length === 0) return [];
    const toEndpoints = {
      $or: ['begun', 'packed', 'waiting'].map((list) => ({ [`route.${list}`]: endpointId })),
    };
    const events = await this.find({ $and: [{ $or: ranges }, toEndpoints] }, 'byOrg').toArray();
    const wanted = new Set(endpointId.$in);
    const inLanes = events.flatMap(impliedBy).filter((each) => wanted.has(each.endpointId));
    return this.current(await this.withoutRow(inLanes));
  }

  /** The deliveries whose rows a process may owe, in batches. */
  async *owedBy(process: Process): AsyncGenerator<Implied[]> {
    for (let $gt = ''; ;) {
      const filter = { _id: { ...rangeOf(process), $gt }, 'route.by': process._id };
      const events = await this.find(filter, PRIMARY_KEY).sort({ _id: 1 }).limit(BATCH).toArray();
      yield events.flatMap(impliedBy);
      const last = events[BATCH - 1];
      if (!last) return;
      $gt = last._id;
    }
  }

  async withoutRow(deliveries: Implied[]): Promise<Implied[]> {
    const stored = await existingIds(this.rows, deliveries);
    return deliveries.filter(({ _id }) => !stored.has(_id));
  }

  private find(filter: Filter<EventRow>, hint: string) {
    return this.events
      .find(filter, { hint, batchSize: BATCH + 1 })
      .project<SizedEvent>({ orgId: 1, type: 1, route: 1, deliverAt: 1, orderingKey: 1, ...SIZE });
  }
}
