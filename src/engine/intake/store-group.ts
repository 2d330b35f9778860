import type { Uses } from '../../context.js';
import { newDelivery, type Delivery, type DeliverySummary } from '../../store/deliveries/delivery-row.js';
import { impliedBy } from '../../store/deliveries/implied-deliveries.js';
import type { Route, StoredEvent } from '../../store/events/event-row.js';
import { groupBy } from '../../support/group-by.js';
import { mayLeaveAtOnce } from '../attempts/admit.js';
import type { Claim } from '../attempts/claims.js';
import type { Heartbeat } from '../attempts/heartbeat.js';
import type { OwedRows } from '../attempts/owed-rows.js';
import type { Requests } from '../requests/requests.js';
import { newEvent, sized, type Emit, type Routed } from './emit.js';
import type { Packer } from './packer.js';
import { wakeLanes } from './wake-lanes.js';

export interface StoringParts {
  heartbeat: Heartbeat;
  owed: OwedRows;
  /** A worker has the first of these, and any other process the second. */
  requests?: Requests;
  packer?: Packer;
}

/** One of the two ways to write a group's events. */
export interface Writer {
  /**
   * Returns the events that it left out because their idempotency keys are taken. `renew` gives the events anew, with
   * ids of a later time.
   */
  insert(events: StoredEvent[], renew: (idTime: Date) => Promise<StoredEvent[]>): Promise<StoredEvent[]>;
  /** `insert` also writes the rows of the deliveries that wait. */
  insertsRows: boolean;
}

export type StoringContext = Uses<'store' | 'waker' | 'clock' | 'policy' | 'newId' | 'processId'>;

export function atOnce({ store }: Uses<'store'>): Writer {
  return { insert: (events) => store.events.insertUnlessKeyTaken(events), insertsRows: false };
}

/** The deliveries of the events that go to their lanes. */
export function waitingIn(events: StoredEvent[]): Delivery[] {
  return events
    .flatMap((event) => (event.route?.waiting ? impliedBy(sized(event)) : []))
    .filter(({ open, parcelId }) => !open && !parcelId);
}

/** An emit with its event, and those of its endpoints at which the first attempt need not wait in the lane. */
interface Draft extends Routed {
  event: StoredEvent;
  leaving?: string[];
}

/**
 * Stores a group of events with one write. In a worker that also claims the first attempts that can leave at once,
 * and any other process offers them to the workers. The other deliveries get their rows. An emit whose idempotency key
 * is taken is missing from the result.
 */
export async function storeGroup(
  context: StoringContext,
  parts: StoringParts,
  routed: Routed[],
  writer: Writer,
): Promise<Map<Emit, StoredEvent>> {
  let stored = new Map<Emit, StoredEvent>();
  if (routed.length === 0) return stored;
  const { store, clock, policy, newId } = context;
  const { requests, packer, owed } = parts;
  const at = clock.now();
  const drafts = routed.map((each) => ({ ...each, event: newEvent(each, newId('evt', at), at) }));
  const prompt = ((requests ?? packer?.seesWorker) ? drafts : []).flatMap(
    ({ emit, event, endpoints, readAt }) =>
      endpoints.flatMap((endpoint) => {
        const delivery = newDelivery(sized(event), endpoint._id, at, emit.traceparent);
        return mayLeaveAtOnce(delivery, endpoint, at, policy.retentionMs)
          ? { emit, delivery, endpoint, readAt }
          : [];
      }),
  );

  async function insertWith(leaving: DeliverySummary[]): Promise<void> {
    const byEvent = groupBy(leaving, ({ eventId }) => eventId);
    const leavingOf = ({ event }: Draft) => byEvent.get(event._id)?.map(({ endpointId }) => endpointId);
    const settled = drafts.map((draft) => ({ ...draft, leaving: leavingOf(draft) }));
    stored = await insert(context, parts, settled, { at, writer });
  }
  const claimByInsert: Claim = async (deliveries) => {
    await insertWith(deliveries);
    const begun = new Set(deliveries);
    return new Map(
      prompt.flatMap(({ emit, delivery }) => {
        const event = begun.has(delivery) && stored.get(emit);
        if (!event) return [];
        // The writer may have given the event another id.
        const claimed = newDelivery(sized(event), delivery.endpointId, at, emit.traceparent);
        return [[delivery._id, { delivery: claimed, event }]];
      }),
    );
  };
  if (requests) {
    await requests.begin(requests.candidatesForNew(prompt), claimByInsert);
  } else {
    await insertWith(prompt.map(({ delivery }) => delivery));
    packer?.offer([...stored.values()]);
  }

  const waiting = waitingIn([...stored.values()]);
  if (!writer.insertsRows) await store.deliveries.insertImplied(waiting, at);
  owed.remove(waiting);
  wakeLanes(context, waiting, routed);
  return stored;
}

/** Notes in each event which of its first attempts are begun or packed, and which deliveries wait. */
function withRoutes(
  { processId }: StoringContext,
  drafts: Draft[],
  at: Date,
  isWorker: boolean,
): StoredEvent[] {
  const parcelId = drafts.find(({ leaving }) => leaving)?.event._id;
  return drafts.map(({ emit: { traceparent }, event, endpoints, leaving }) => {
    const isLeaving = new Set(leaving);
    const others = endpoints.map(({ _id }) => _id).filter((id) => !isLeaving.has(id));
    const waiting = others.length > 0 ? others : undefined;
    const route: Route = { by: processId, at, waiting, traceparent };
    if (leaving) Object.assign(route, isWorker ? { begun: leaving } : { packed: leaving, parcelId });
    return { ...event, route };
  });
}

/** Inserts the events, and notes their deliveries' rows as owed. */
async function insert(
  context: StoringContext,
  { heartbeat, owed, requests }: StoringParts,
  drafts: Draft[],
  { at, writer }: { at: Date; writer: Writer },
): Promise<Map<Emit, StoredEvent>> {
  let events: StoredEvent[] = [];
  let rows: Delivery[] = [];
  async function owe(current: Draft[]): Promise<StoredEvent[]> {
    owed.remove(rows);
    events = withRoutes(context, current, at, requests !== undefined);
    rows = events.flatMap((event) => impliedBy(sized(event)));
    owed.add(rows);
    await heartbeat.cover(events.at(-1)?._id ?? '');
    return events;
  }
  const renew = (idTime: Date) =>
    owe(drafts.map((draft) => ({ ...draft, event: newEvent(draft, context.newId('evt', idTime), at) })));

  try {
    const refused = new Set((await writer.insert(await owe(drafts), renew)).map(({ _id }) => _id));
    await heartbeat.confirm();
    owed.remove(rows.filter(({ eventId }) => refused.has(eventId)));
    owed.noteInsert(rows, { isDoubtful: false });
    const pairs = events.map((event, index) => [(drafts[index] as Draft).emit, event] as const);
    return new Map(pairs.filter(([, { _id }]) => !refused.has(_id)));
  } catch (error) {
    owed.noteInsert(rows, { isDoubtful: true });
    throw error;
  }
}
