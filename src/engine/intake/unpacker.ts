import { warnOf, type Uses } from '../../context.js';
import { timeOf } from '../../rules/ids.js';
import { before, MINUTE } from '../../rules/time.js';
import { withAttemptBegun, type OpenAttempt } from '../../store/deliveries/delivery-row.js';
import { impliedBy } from '../../store/deliveries/implied-deliveries.js';
import type { Parcel } from '../../store/deliveries/parcels.js';
import type { StoredEvent } from '../../store/events/events.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import type { Headroom } from '../../support/concurrency/headroom.js';
import { mayLeaveAtOnce } from '../attempts/admit.js';
import type { Claim, Claimed } from '../attempts/claims.js';
import type { Dispatcher } from '../attempts/dispatcher.js';
import type { Results } from '../attempts/results.js';
import { readEndpoints } from '../attempts/snapshots.js';
import type { ThroughOutages } from '../attempts/through-outages.js';
import type { Requests } from '../requests/requests.js';
import { sized } from './emit.js';
import { GROUP_BYTES, SMALL_CALL_BYTES } from './intake.js';

/** A worker that starts hears old signals too. The deliveries of their parcels have long had rows. */
const OFFER_LASTS_MS = MINUTE;

interface Parts {
  requests: Requests;
  dispatcher: Dispatcher;
  headroom: Headroom;
  results: Results;
  stopping: AbortSignal;
  throughOutages: ThroughOutages;
}

const packedIn = (event: StoredEvent) => impliedBy(sized(event)).filter(({ parcelId }) => parcelId);

/** Claims the parcels that other processes offer, and begins their attempts as if this worker had stored the events. */
export class Unpacker {
  // Two queues, so that a single event never waits for somebody's bulk import.
  private readonly small = this.newQueue((parcels) => this.parts.headroom.watch(this.take(parcels)));
  // A worker that is behind with its results claims later, and so leaves more to the other workers.
  private readonly bulk = this.newQueue((parcels) =>
    this.parts.results.caughtUp().then(() => this.take(parcels)),
  );

  constructor(
    private readonly context: Uses<'store' | 'waker' | 'clock' | 'policy' | 'log'>,
    private readonly parts: Parts,
  ) {}

  consider(parcel: Parcel): void {
    if (this.isOnOffer(parcel)) void (parcel.bytes > SMALL_CALL_BYTES ? this.bulk : this.small).add(parcel);
  }

  async idle(): Promise<void> {
    await Promise.all([this.small.idle(), this.bulk.idle()]);
  }

  private isOnOffer({ id }: Parcel): boolean {
    return !this.parts.stopping.aborted && timeOf(id) > before(this.context.clock.now(), OFFER_LASTS_MS);
  }

  private newQueue(take: (parcels: Parcel[]) => Promise<void>): Batcher<Parcel> {
    const work = (parcels: Parcel[]) => take(parcels).catch(warnOf(this.context, 'Could not take parcels'));
    return new Batcher(work, { maxWeight: GROUP_BYTES, weigh: ({ bytes }) => bytes });
  }

  private async take(offered: Parcel[]): Promise<void> {
    const parcels = offered.filter((parcel) => this.isOnOffer(parcel));
    const { store } = this.context;
    const { dispatcher, throughOutages } = this.parts;
    const open = { ...dispatcher.nextClaim(), ofParcel: true } as const;
    const ids = [...new Set(parcels.map(({ id }) => id))];
    // A claim that failed may have landed. Repeating it finds out, so no attempt is left open with nobody to send it.
    const claims = await throughOutages('claim parcels', () => store.parcels.settle(ids, open));
    const isOwn = ({ id }: Parcel) => {
      const found = claims.get(id);
      return found?.workerId === open.workerId && found.claim === open.claim;
    };
    await this.begin(parcels.filter(isOwn), open);
    await this.writeRows(parcels.filter(({ id }) => !claims.has(id)));
  }

  /** Whatever may not leave at once, or finds no slot, is unclaimed and waits in its lane. */
  private async begin(parcels: Parcel[], open: OpenAttempt): Promise<void> {
    if (parcels.length === 0) return;
    const { store, clock, policy } = this.context;
    const { requests, dispatcher, throughOutages } = this.parts;
    const readAt = clock.monotonicMs();
    const events = await throughOutages('read parcels', () => store.events.inParcels(parcels));
    const packed = events.flatMap((event) =>
      packedIn(event).map((implied) => ({ event, delivery: { ...implied, parcelId: undefined } })),
    );
    const endpointIds = packed.map(({ delivery }) => delivery.endpointId);
    const snapshots = await throughOutages('read endpoints', () => readEndpoints(this.context, endpointIds));

    const firsts = packed.flatMap(({ event, delivery }, index) => {
      const endpoint = snapshots[index]?.endpoint;
      if (
        !endpoint ||
        event.cancelledAt ||
        event.isUnreadable ||
        !mayLeaveAtOnce(delivery, endpoint, clock.now(), policy.retentionMs)
      )
        return [];
      return { delivery, endpoint, readAt };
    });
    const byId = new Map(packed.map((each) => [each.delivery._id, each]));
    const claimedAlready: Claim = (deliveries) =>
      Promise.resolve(new Map(deliveries.map(({ _id }) => [_id, byId.get(_id) as Claimed])));
    const begun = await requests.begin(requests.candidatesForNew(firsts), claimedAlready, open);
    const sent = new Set(begun.flat().map(({ _id }) => _id));
    const unsent = packed.filter(({ delivery }) => !sent.has(delivery._id));
    await Promise.all(
      unsent.map(({ delivery }) =>
        dispatcher.unclaim(withAttemptBegun(delivery, open), delivery.nextAttemptAt),
      ),
    );
  }

  /** For parcels that were closed before any claim, as by a cancellation. Their other deliveries are not to wait. */
  private async writeRows(closed: Parcel[]): Promise<void> {
    const { store, waker, clock } = this.context;
    const deliveries = (await store.events.inParcels(closed)).flatMap(packedIn);
    await store.deliveries.complete(deliveries, clock.now());
    for (const delivery of deliveries) void waker.wakeLane(delivery);
  }
}
