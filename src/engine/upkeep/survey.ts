import type { Uses } from '../../context.js';
import { behindMs, type LaneFacts } from '../../rules/delivery/behind.js';
import { before, MINUTE } from '../../rules/time.js';
import type { HeldAt } from '../../store/coordination/holds.js';
import type { Survey } from '../../store/coordination/surveys.js';
import type { WaitingLane } from '../../store/deliveries/pending-deliveries.js';
import { SCHEDULE_EVERY_MS } from '../jobs/waker.js';

const BACKLOGGED_AFTER_MS = MINUTE;

/** Keeps a survey far below the size limit of a row. */
const MOST_BACKLOGGED = 100_000;

/** A stored survey outlasts one sweep that is missed. */
const FRESH_MS = 2.5 * SCHEDULE_EVERY_MS;

export type KnownLane = WaitingLane & LaneFacts;

/** Adds what may make the lanes wait, for those that are chosen. */
export async function withReasonsToWait(
  { store }: Uses<'store'>,
  lanes: KnownLane[],
  isChosen: (lane: KnownLane) => boolean,
): Promise<KnownLane[]> {
  const reasons = await store.endpoints.reasonsToWait(lanes.filter(isChosen).map((lane) => lane.endpointId));
  return lanes.map((lane) => ({ ...lane, ...reasons.get(lane.endpointId) }));
}

/** Sums up the waiting lanes, a page at a time. */
export class Surveyor {
  readonly survey: Survey;
  private backloggedCount = 0;

  constructor(
    private readonly heldAt: HeldAt,
    at: Date,
  ) {
    this.survey = { at, oldestDueMs: 0, behindMs: 0, backlogged: {} };
  }

  behindMs(lane: KnownLane): number {
    return behindMs({ ...lane, heldAt: this.heldAt.get(lane.endpointId) }, this.survey.at);
  }

  add(lanes: KnownLane[]): void {
    const { survey } = this;
    for (const lane of lanes) {
      const dueMs = survey.at.getTime() - lane.dueAt.getTime();
      survey.oldestDueMs = Math.max(survey.oldestDueMs, dueMs);
      survey.behindMs = Math.max(survey.behindMs, this.behindMs(lane));
      if (dueMs > BACKLOGGED_AFTER_MS && this.backloggedCount++ < MOST_BACKLOGGED)
        survey.backlogged[lane.endpointId] = lane.dueAt;
    }
  }
}

/** The sweep's survey, which it stores only while many lanes wait. Otherwise reads one row for each waiting lane. */
export async function currentSurvey(context: Uses<'store' | 'clock'>): Promise<Survey> {
  const { store, clock } = context;
  const now = clock.now();
  const stored = await store.surveys.since(before(now, FRESH_MS));
  if (stored) return stored;
  const surveyor = new Surveyor(await store.holds.latest(), now);
  const mayBeFurthestBehind = (lane: KnownLane) => surveyor.behindMs(lane) > surveyor.survey.behindMs;
  for await (const lanes of store.pending.lanesWaiting())
    surveyor.add(await withReasonsToWait(context, lanes, mayBeFurthestBehind));
  return surveyor.survey;
}
