import { LRUCache } from 'lru-cache';
import type { Uses } from '../../context.js';
import { isInForce } from '../../rules/delivery/pause.js';
import { after, before, MINUTE } from '../../rules/time.js';
import type { WaitingLane } from '../../store/deliveries/pending-deliveries.js';
import { groupBy } from '../../support/group-by.js';
import { LOOK_AHEAD_MS } from '../jobs/waker.js';
import { passOn } from '../lanes/key-fronts.js';
import { Surveyor, withReasonsToWait, type KnownLane } from './survey.js';

/** A message that has been due for this long at a pull endpoint has no consumer that waits for a signal. */
const UNWANTED_AFTER_MS = MINUTE;
/** Such a lane is still woken this often, in case its endpoint has changed and that wake-up was lost. */
const LEFT_ALONE_MS = 5 * MINUTE;

/** With fewer waiting lanes than this, a caller makes its own survey about as quickly as it would read one. */
const MANY_LANES = 500;

const HOLDERS_PER_SWEEP = 100;

/** Wakes every lane that will soon have a delivery due, and every running operation. This makes up for any lost job. */
export class Sweep {
  /** The lanes that wait for a consumer, with their due times. */
  private readonly leftAlone = new LRUCache<string, number>({ max: 100_000, ttl: LEFT_ALONE_MS });

  constructor(private readonly context: Uses<'store' | 'clock' | 'waker'>) {}

  async run(): Promise<false> {
    const { store, clock, waker } = this.context;
    // A turn does this too, but a lane that is paused or not pulled has none before retention removes the holders.
    for (const holders of groupBy(
      await store.keyOrder.endedHolders(undefined, HOLDERS_PER_SWEEP),
      ({ endpointId }) => endpointId,
    ).values())
      await passOn(this.context, { orgId: holders[0].orgId, endpointId: holders[0].endpointId }, holders);
    let surveyor: Surveyor | undefined;
    for await (const page of store.pending.lanesWaiting()) {
      if (page.length >= MANY_LANES) surveyor ??= new Surveyor(await store.holds.latest(), clock.now());
      const lanes = await this.wake(page);
      surveyor?.add(lanes);
    }
    if (surveyor) await store.surveys.save(surveyor.survey);
    for await (const operation of store.operations.running()) void waker.wakeOperation(operation);
    return false;
  }

  /** Returns the lanes with what it has learned of them. */
  private async wake(page: WaitingLane[]): Promise<KnownLane[]> {
    const { store, clock, waker } = this.context;
    const now = clock.now();
    const horizon = after(now, LOOK_AHEAD_MS);
    const isLeftAlone = ({ endpointId, dueAt }: WaitingLane) =>
      this.leftAlone.get(endpointId) === dueAt.getTime();
    const others = page.filter((lane) => !isLeftAlone(lane));
    const unwanted = page.filter(isLeftAlone).map((lane) => ({ ...lane, pull: true }));
    const lanes = await withReasonsToWait(this.context, others, ({ dueAt }) => dueAt <= now);
    for (const { endpointId, dueAt, pull } of lanes)
      if (pull && dueAt < before(now, UNWANTED_AFTER_MS)) this.leftAlone.set(endpointId, dueAt.getTime());

    const soon = lanes.filter(
      ({ dueAt, pauses }) => dueAt <= horizon && !pauses?.some((pause) => isInForce(pause, horizon)),
    );
    const later = lanes.filter(({ dueAt }) => dueAt > horizon);
    // What waits for a deleted endpoint ends now, such as the retry of an attempt that was open at the deletion.
    const existing = await store.endpoints.existing(later.map(({ endpointId }) => endpointId));
    const deleted = later
      .filter(({ endpointId }) => !existing.has(endpointId))
      .map((lane) => ({ ...lane, dueAt: now }));
    await Promise.all(
      [...soon, ...deleted].map(({ orgId, endpointId, dueAt }) =>
        waker.offerLane({ orgId, endpointId, dueAt }),
      ),
    );
    return [...unwanted, ...lanes];
  }
}
