import { within } from '../../concurrency/waiting.js';
import { after } from '../../rules/time.js';
import type { Lane } from '../../store/delivery-row.js';
import type { Context } from '../../context.js';
import type { Dispatcher } from '../dispatcher.js';
import type { Claimer } from './claimer.js';
import { Pacer } from './pacer.js';

export interface TurnParts {
  claimer: Claimer;
  dispatcher: Dispatcher;
  stopping: AbortSignal;
}

const FIRST_POLL_MS = 50;
const LONGEST_WAIT_MS = 15_000;

/** The job of one endpoint: begins its due deliveries for a time slice. Returns when it should run next. */
export async function takeTurn(
  { clock, tuning }: Context,
  { claimer, dispatcher, stopping }: TurnParts,
  lane: Lane,
): Promise<Date | undefined> {
  // The job was doubled, and its twin is at work.
  if (dispatcher.slots.isWatched(lane.endpointId)) return after(clock.now(), tuning.sliceMs);

  let onRelease: (() => void) | undefined;
  const unwatch = dispatcher.slots.watch(lane.endpointId, () => onRelease?.());
  const pacer = new Pacer();
  const sliceEnd = performance.now() + tuning.sliceMs;
  let pollMs = FIRST_POLL_MS;
  try {
    while (performance.now() < sliceEnd && !stopping.aborted) {
      await pacer.beforeClaim();
      const released = new Promise<void>((resolve) => (onRelease = resolve));
      const { attempts, next } = await claimer.claim(lane);
      for (const attempt of attempts) {
        if (attempt.endpoint.rateLimit) await pacer.beforeSend(attempt.endpoint.rateLimit);
        dispatcher.dispatch(attempt);
      }

      if (typeof next === 'object') return next.sleepUntil;
      // Waiting on a receiver that hangs costs no round trip.
      if (next === 'awaitOwn') await within(LONGEST_WAIT_MS, released, stopping);
      if (next === 'poll') await within(pollMs, released, stopping);
      pollMs = next === 'poll' ? pollMs * 2 : FIRST_POLL_MS;
    }
    return clock.now();
  } finally {
    await pacer.beforeUnlock();
    await claimer.leave(lane).finally(unwatch);
  }
}
