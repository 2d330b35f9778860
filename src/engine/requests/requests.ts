import { LRUCache } from 'lru-cache';
import type { Uses } from '../../context.js';
import type { DestinationOf } from '../../destinations/destination.js';
import { isFailing } from '../../rules/delivery/endpoint-health.js';
import { messagesPerCall, shareCalls } from '../../rules/delivery/shared-calls.js';
import { MINUTE } from '../../rules/time.js';
import { maxBodyBytes } from '../../sandbox/transforms/limits.js';
import type { DeliverySummary } from '../../store/deliveries/delivery-row.js';
import { laneAt, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { groupBy } from '../../support/group-by.js';
import type { Claim } from '../attempts/claims.js';
import type { Dispatch, Dispatcher } from '../attempts/dispatcher.js';
import type { Snapshot } from '../attempts/snapshots.js';
import { AnswerTimes } from './answer-times.js';
import { FirstContacts } from './first-contacts.js';
import { RequestPassage, type Ticket } from './passage.js';
import type { Slots, SlotTerms } from './slots.js';

/** The deliveries of one request, which `admit` has let through. Only a batch or a shared call has several. */
export interface Candidate extends Snapshot, SlotTerms {
  deliveries: DeliverySummary[];
  endpoint: Endpoint;
  ticket?: Ticket;
}

interface FirstAttempt extends Snapshot {
  delivery: DeliverySummary;
  endpoint: Endpoint;
}

interface Parts {
  slots: Slots;
  dispatcher: Dispatcher;
  destinationOf: DestinationOf;
  stopping: AbortSignal;
}

const DEPARTURES_PER_TICK = 8;

/** Makes a worker's attempts into requests that fit its capacity, whether they come from an emit, a parcel or a lane. */
export class Requests {
  readonly slots: Slots;
  readonly stopping: AbortSignal;
  readonly firstContacts: FirstContacts;
  readonly answerTimes = new AnswerTimes();
  // Requests leave a few at a time, org by org, so that no org fills the main thread and connections come free in
  // between.
  readonly departures = new Batcher<string>(() => Promise.resolve(), {
    maxWeight: DEPARTURES_PER_TICK,
    ownerOf: (orgId) => orgId,
  });
  private readonly loggedFaults = new LRUCache<string, true>({ max: 100, ttl: MINUTE });

  constructor(
    readonly context: Uses<'clock' | 'log' | 'metrics'>,
    private readonly parts: Parts,
  ) {
    this.slots = parts.slots;
    this.stopping = parts.stopping;
    this.firstContacts = new FirstContacts(parts.slots, parts.stopping);
  }

  /**
   * Whether a fault of Hookline's own, such as a dead proxy, would fail an attempt at the endpoint. Callers then begin
   * none.
   */
  hasLocalFault(endpoint: Endpoint): boolean {
    const fault = this.parts.destinationOf(endpoint).faultAt(endpoint);
    if (fault === undefined) return false;
    this.context.metrics.localFaults.inc();
    if (!this.loggedFaults.has(fault)) {
      this.loggedFaults.set(fault, true);
      this.context.log.error(
        { fault, orgId: endpoint.orgId, webhookId: endpoint._id },
        'Deliveries wait for a fault of our own to end',
      );
    }
    return true;
  }

  messagesPerCall(endpoint: Endpoint): number {
    return messagesPerCall(endpoint, this.parts.destinationOf(endpoint).mostPerCall);
  }

  /** For first attempts that may leave at once. Leaves out the endpoints at which this worker has a fault of its own. */
  candidatesForNew(firsts: FirstAttempt[]): Candidate[] {
    const candidates: Candidate[] = [];
    const sharing: FirstAttempt[] = [];
    const add = ({ endpoint, readAt }: FirstAttempt, deliveries: DeliverySummary[]) => {
      const limit = this.slots.windowForNew(endpoint._id);
      candidates.push({ deliveries, endpoint, readAt, limit, isUrgent: !isFailing(endpoint) });
    };
    for (const first of firsts.filter(({ endpoint }) => !this.hasLocalFault(endpoint))) {
      if (this.messagesPerCall(first.endpoint) > 1) sharing.push(first);
      else add(first, [first.delivery]);
    }
    for (const group of groupBy(sharing, ({ endpoint }) => endpoint).values()) {
      const deliveries = group.map(({ delivery }) => delivery);
      for (const call of shareCalls(deliveries, this.messagesPerCall(group[0].endpoint))) add(group[0], call);
    }
    return candidates;
  }

  /** Gives slots to as many candidates as fit, and begins their attempts. Returns the claimed deliveries of each request. */
  async begin(
    candidates: Candidate[],
    claim: Claim,
    open = this.parts.dispatcher.nextClaim(),
  ): Promise<DeliverySummary[][]> {
    const dispatches = this.withSlots(this.stopping.aborted ? [] : candidates);
    const claimed = await this.parts.dispatcher.begin(dispatches, claim, open);
    return dispatches
      .map(({ deliveries }) => deliveries.filter(({ _id }) => claimed.has(_id)))
      .filter(({ length }) => length > 0);
  }

  /** Once a candidate finds no slot, those behind it at its endpoint get none either, so a run has no gap. */
  private withSlots(candidates: Candidate[]): Dispatch[] {
    const full = new Set<string>();
    return candidates.flatMap((candidate) => {
      const { deliveries, endpoint, readAt, ticket } = candidate;
      const bytes = deliveries.reduce((sum, delivery) => sum + delivery.bytes, 0);
      const sized = { ...laneAt(endpoint), bytes: endpoint.transform ? maxBodyBytes(bytes) : bytes };
      const slot = full.has(endpoint._id) ? undefined : this.slots.take(sized, candidate);
      if (!slot) {
        full.add(endpoint._id);
        return [];
      }
      const passage = new RequestPassage(this, endpoint, slot, ticket);
      return {
        endpoint,
        readAt,
        deliveries,
        destination: this.parts.destinationOf(endpoint),
        passage,
      };
    });
  }
}
