import { ENDPOINT_DELETED, ENDPOINT_DISABLED } from '../../rules/delivery-state.js';
import { concurrencyLimit } from '../../rules/endpoint-health.js';
import type { DeliverySummary, Lane } from '../../store/delivery-row.js';
import { disabledReasonOf, type Endpoint } from '../../store/endpoints.js';
import type { Context } from '../../context.js';
import type { Slots } from '../slots.js';
import { batchSizeAt } from './pacer.js';

/** What an endpoint's job does after a claim. */
export type NextStep =
  | 'claim'
  /** Wait until one of this process's attempts at the endpoint has ended. */
  | 'awaitOwn'
  /** Wait a little, since what is in the way is not this process's to watch. */
  | 'poll'
  | { sleepUntil: Date | undefined };

export interface Plan {
  /** Deliveries that are due and within the endpoint's limits. */
  due: DeliverySummary[];
  next: NextStep;
}

const FAIL_BATCH = 500;

// A deleted endpoint cannot come back, so its deliveries end without waiting to come due.
const END_OF_TIME = new Date(8.64e15);

const isDue = ({ nextAttemptAt }: DeliverySummary, now: Date) =>
  nextAttemptAt !== undefined && nextAttemptAt <= now;

/** Takes the due ones from the front of a queue, which must have been read one row beyond the room. */
function takeDue(queue: DeliverySummary[], room: number, now: Date, whenFull: NextStep): Plan {
  const due = queue.filter((delivery) => isDue(delivery, now)).slice(0, room);
  const following = queue[due.length];
  return {
    due,
    next: following && isDue(following, now) ? whenFull : { sleepUntil: following?.nextAttemptAt },
  };
}

async function failDue({ store, clock }: Context, lane: Lane, lastError: string, dueBy: Date): Promise<Plan> {
  const { due, next } = takeDue(await store.queue.waiting(lane, FAIL_BATCH + 1), FAIL_BATCH, dueBy, 'claim');
  await store.queue.failDue(due, lastError, clock.now(), dueBy);
  return { due: [], next };
}

/** Decides which of an endpoint's deliveries may begin now. Those of a disabled or deleted endpoint it ends itself. */
export async function planClaim(
  context: Context,
  slots: Slots,
  lane: Lane,
  endpoint: Endpoint | undefined,
  { now, share }: { now: Date; share: number },
): Promise<Plan> {
  const { queue } = context.store;
  if (!endpoint) return failDue(context, lane, ENDPOINT_DELETED, END_OF_TIME);

  const limit = concurrencyLimit(endpoint);
  const localRoom = slots.roomAt(lane.endpointId, limit);
  const disabled = disabledReasonOf(endpoint, now) !== undefined;
  if (localRoom <= 0 && !disabled) return { due: [], next: 'awaitOwn' };

  const [head] = endpoint.ordered ? await queue.pendingInOrder(lane, 1) : [];
  if (endpoint.ordered && !(head && isDue(head, now))) {
    return { due: [], next: head?.open ? 'poll' : { sleepUntil: head?.nextAttemptAt } };
  }
  if (disabled) return failDue(context, lane, ENDPOINT_DISABLED, now);

  const batchSize = Math.min(localRoom, share, batchSizeAt(endpoint.rateLimit));
  const waiting = head ? [head] : await queue.waiting(lane, batchSize + 1);
  // Counted after the read: two owners of one lane then pick the same deliveries, and each begins only once.
  const room =
    limit === undefined || waiting.length === 0 ? localRoom : limit - (await queue.countOpen(lane));
  if (room <= 0) return { due: [], next: 'poll' };
  if (head) return { due: [head], next: 'awaitOwn' };

  const taken = Math.min(room, batchSize);
  return takeDue(waiting, taken, now, taken === localRoom ? 'awaitOwn' : 'claim');
}
