import type { Uses } from '../../context.js';
import { MAX_ANSWER_BYTES, PullAnswer } from '../../destinations/pull/pull.js';
import { bodyFormatOf } from '../../rules/delivery/body-format.js';
import { Refusal } from '../../rules/errors.js';
import { after, SECOND } from '../../rules/time.js';
import { orderKeysOf, type DeliverySummary } from '../../store/deliveries/delivery-row.js';
import { keepsOrder, laneAt, requireActive, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import { admitFront } from '../attempts/admit.js';
import { claimInRows, endDeliveries } from '../attempts/claims.js';
import type { Dispatch, Dispatcher, Passage } from '../attempts/dispatcher.js';
import { readEndpoints, type Snapshot } from '../attempts/snapshots.js';
import type { ThroughOutages } from '../attempts/through-outages.js';
import { readSequenced, type Front } from '../lanes/fronts.js';
import { ACK_WITHIN_MS, MAX_WAIT_MS, type Demand, type Found } from './pull.js';
import { handOutTest } from './tests.js';

type Context = Uses<'store' | 'pool' | 'clock' | 'policy'>;

export interface LookParts {
  dispatcher: Dispatcher;
  throughOutages: ThroughOutages;
}

/** A pull answers with what it has by then, even if more transforms are waiting or more deliveries have to end. */
const WORK_LIMIT_MS = 2 * SECOND;

/** The first deliveries whose events fit one answer. */
function fitting(due: DeliverySummary[]): DeliverySummary[] {
  let bytes = 0;
  return due.filter((delivery) => (bytes += delivery.bytes) <= MAX_ANSWER_BYTES);
}

async function readFront(context: Context, endpoint: Endpoint, max: number): Promise<Front> {
  const { store, clock } = context;
  const [lane, now] = [laneAt(endpoint), clock.now()];
  const wanted = endpoint.ordered ? 1 : max;
  // A replay can put a delivery ahead of the one that is out.
  const [isAnyOut, front] = await Promise.all([
    endpoint.ordered && store.handOuts.isAnyAt(lane),
    readSequenced(context, endpoint, { wanted, lookAheadMs: MAX_WAIT_MS, now }),
  ]);
  if (isAnyOut) return { deliveries: [], hasMore: false };
  if (front) return { ...front, deliveries: front.deliveries.slice(0, wanted) };
  return { deliveries: await store.pending.front(lane, after(now, MAX_WAIT_MS), max), hasMore: false };
}

/**
 * After a replay, two processes can each claim a different delivery of one sequence. Each checks once its own claim is
 * stored, so at least one of them sees the other's claim and takes its own back.
 */
async function isAnotherOut(
  { store }: Context,
  endpoint: Endpoint,
  claimed: DeliverySummary[],
): Promise<boolean> {
  if (endpoint.ordered) return store.handOuts.isAnyAt(laneAt(endpoint), claimed[0]?._id);
  const own = new Set(claimed.map(({ _id }) => _id));
  const out = await store.keyOrder.open(laneAt(endpoint), orderKeysOf(claimed));
  return out.some(({ _id }) => !own.has(_id));
}

/** Resolves when the answer holds messages, which must leave while their snapshots are fresh, or else when all is stored. */
async function handOut(
  context: Context,
  { dispatcher, throughOutages }: LookParts,
  dispatch: Omit<Dispatch, 'passage'> & { destination: PullAnswer },
): Promise<void> {
  const { endpoint, deliveries, destination } = dispatch;
  const claim = dispatcher.nextClaim();
  const open = { ...claim, deadline: after(claim.startedAt, ACK_WITHIN_MS), format: bodyFormatOf(endpoint) };
  const workEnd = performance.now() + WORK_LIMIT_MS;
  const isOvertaking = () =>
    throughOutages('read hand-outs', () => isAnotherOut(context, endpoint, deliveries));

  let markDone!: () => void;
  const done = new Promise<void>((resolve) => (markDone = resolve));
  const passage: Passage = {
    isWanted: () => performance.now() < workEnd,
    wait: async (preparing, admit) =>
      keepsOrder(endpoint) && (await isOvertaking()) ? undefined : preparing.then(admit),
    leave: (send) => send().finally(() => destination.messages.length > 0 && markDone()),
    withhold: () => undefined,
    close: markDone,
  };
  await dispatcher.begin([{ ...dispatch, passage }], claimInRows(context, throughOutages), open);
  await done;
}

/** Hands out what is due now. It does not wait for more. */
export async function look(context: Context, parts: LookParts, demand: Demand): Promise<Found> {
  const { store, clock, policy } = context;
  const workEnd = performance.now() + WORK_LIMIT_MS;
  do {
    const [snapshot] = (await readEndpoints(context, [demand.lane.endpointId])) as [Snapshot];
    const { endpoint } = snapshot;
    if (endpoint?.pullTokenHash !== demand.tokenHash)
      throw new Refusal('unauthenticated', 'The pull token has been replaced, or its endpoint deleted');
    requireActive(endpoint, clock.now());
    // Before anything is claimed, so that a missing encryption key spends no attempt.
    const credentials = store.endpoints.credentialsOf(endpoint);
    const [test, front] = await Promise.all([
      handOutTest(context, endpoint, credentials),
      readFront(context, endpoint, Math.max(demand.max(), 1)),
    ]);
    if (test) return { messages: [test] };

    const { due, ended, restUntil } = admitFront(front.deliveries, snapshot, clock.now(), policy.retentionMs);
    // The read has only moved deliveries aside, or back.
    if (front.deliveries.length === 0 && front.hasMore && !front.isBlocked) continue;
    if (due.length === 0 && ended.length === 0) return { messages: [], nextDueAt: restUntil };
    await endDeliveries(context, ended);
    const answer = new PullAnswer(context, credentials, demand.max);
    await handOut(context, parts, { ...snapshot, endpoint, deliveries: fitting(due), destination: answer });
    if (answer.messages.length > 0) return { messages: answer.messages };
    // The deliveries have all ended, or failed in their transform, or another process claimed them first.
  } while (performance.now() < workEnd && demand.max() > 0);
  return { messages: [], nextDueAt: clock.now() };
}
