import { warnOf, type Context } from '../context.js';
import { pushDestinations } from '../destinations/kinds.js';
import { carryOutTestSend } from '../destinations/test-send.js';
import type { Sender } from '../egress/http/sender.js';
import type { SendMail } from '../egress/mail/mailer.js';
import type { ChartCounts } from '../engine/attempts/chart-counts.js';
import type { Dispatcher } from '../engine/attempts/dispatcher.js';
import type { Heartbeat } from '../engine/attempts/heartbeat.js';
import type { OwedRows } from '../engine/attempts/owed-rows.js';
import type { Results } from '../engine/attempts/results.js';
import type { ThroughOutages } from '../engine/attempts/through-outages.js';
import { Intake } from '../engine/intake/intake.js';
import { Unpacker } from '../engine/intake/unpacker.js';
import { keepRecurring } from '../engine/jobs/recurring.js';
import { startScheduler, type JobDefinitions } from '../engine/jobs/scheduler.js';
import { wakeUp, type Chore } from '../engine/jobs/waker.js';
import { HeldLanes } from '../engine/lanes/held-lanes.js';
import { Lanes } from '../engine/lanes/lanes.js';
import { mailNextNotice } from '../engine/notices/mail.js';
import { failMissedAcks } from '../engine/pull/missed-acks.js';
import { Requests } from '../engine/requests/requests.js';
import { Slots } from '../engine/requests/slots.js';
import { defineChores, type ChoreDefinition } from '../engine/upkeep/chores.js';
import { releaseScheduled } from '../engine/upkeep/release.js';
import { expireInOrg, expireSome } from '../engine/upkeep/retention.js';
import { Takeover } from '../engine/upkeep/takeover.js';
import { operateSome } from '../manage/operations/operate.js';
import { after } from '../rules/time.js';
import type { Headroom } from '../support/concurrency/headroom.js';
import { repeat } from '../support/concurrency/waiting.js';

/** A worker's ways to the outside. */
export interface Outlets {
  sender: Sender;
  sendMail: SendMail | undefined;
}

interface EngineParts {
  dispatcher: Dispatcher;
  headroom: Headroom;
  owed: OwedRows;
  heartbeat: Heartbeat;
  results: Results;
  charts: ChartCounts;
  throughOutages: ThroughOutages;
  stopping: AbortSignal;
  givingUp: AbortSignal;
}

/** Wires together the parts that send, and runs the jobs until `stopping` aborts. */
export async function startWorker(context: Context, { sender, sendMail }: Outlets, parts: EngineParts) {
  const { waker, clock, tuning } = context;
  const { heartbeat, headroom, results, stopping, givingUp } = parts;
  const destinations = pushDestinations(context, sender);
  const { destinationOf } = destinations;
  const slots = new Slots(Math.min(tuning.slots, sender.capacity));
  const requests = new Requests(context, { ...parts, slots, destinationOf });
  const held = new HeldLanes(context, requests);
  const lanes = new Lanes(context, { ...parts, requests, held });
  const intake = new Intake(context, { ...parts, requests });
  const unpacker = new Unpacker(context, { ...parts, requests });
  const takeover = new Takeover(context, heartbeat, results);
  const chores = defineChores(context, takeover, intake);

  /** Repeats a step for a time slice. The job is due again at once if work remains. */
  async function inSlices(step: () => Promise<boolean>, everyMs?: number): Promise<Date | undefined> {
    const [startedAt, sliceEnd] = [clock.now(), performance.now() + tuning.sliceMs];
    while (await step()) if (performance.now() >= sliceEnd || stopping.aborted) return clock.now();
    return everyMs === undefined ? undefined : after(startedAt, everyMs);
  }

  const runChore = ({ step, everyMs, usesHeadroom }: ChoreDefinition) =>
    inSlices(
      usesHeadroom ? () => headroom.use(step, stopping) : step,
      tuning.repeatsChores ? everyMs : undefined,
    );
  const inHeadroom = (step: () => Promise<boolean>) => inSlices(() => headroom.use(step, stopping));
  const operate = ({ queue }: { queue: string }) => inHeadroom(() => operateSome(context, queue));
  const jobs: JobDefinitions = {
    deliver: { receive: (calls) => calls.forEach((call) => lanes.wake(call)) },
    operate: { concurrency: 4, run: operate },
    operateFirst: { concurrency: 2, run: operate },
    expire: { concurrency: 2, run: () => inHeadroom(() => expireSome(context)) },
    expireInOrg: {
      concurrency: 2,
      run: ({ orgId }) => headroom.use(() => expireInOrg(context, orgId), stopping),
    },
    release: { concurrency: 1, run: () => releaseScheduled(context) },
    missedAcks: { concurrency: 1, run: () => failMissedAcks(context, parts) },
    test: { concurrency: 256, run: ({ id }) => carryOutTestSend(context, destinationOf, id) },
    upkeep: { concurrency: 8, run: ({ chore }) => runChore(chores[chore]) },
    ...(sendMail && { mail: { concurrency: 1, run: () => mailNextNotice(context, sendMail) } }),
  };
  const checkRecurring = keepRecurring(context, (now) => [
    ...Object.keys(chores).map((chore) => wakeUp('upkeep', { chore: chore as Chore }, now)),
    wakeUp('release', {}, now),
    wakeUp('missedAcks', {}, now),
    wakeUp('mail', {}, now),
  ]);

  await sender.ready;
  await checkRecurring();
  waker.ownLanes = lanes;
  stopping.addEventListener('abort', () => (waker.ownLanes = undefined));
  const finishJobs = await startScheduler(context, jobs, (parcel) => unpacker.consider(parcel), stopping);
  const loops = [
    // More often than the beats, so that a death is acted on soon after the beat which shows it. A look costs no read.
    repeat(
      tuning.beatMs / 4,
      () => takeover.takeOverFromDead(),
      warnOf(context, 'Could not take over from a dead process'),
    ),
    repeat(tuning.beatMs, () => held.report(), warnOf(context, 'Could not report the held lanes')),
  ];
  if (tuning.repeatsChores)
    loops.push(
      repeat(2 * tuning.beatMs, checkRecurring, warnOf(context, 'Could not check the recurring jobs')),
    );
  const stopLoops = () => Promise.all(loops.map((loop) => loop.stop()));
  givingUp.addEventListener('abort', () => void Promise.all([stopLoops(), destinations.close()]));

  /** Waits until every job has ended and every attempt is recorded. */
  async function finish(): Promise<void> {
    await finishJobs();
    await unpacker.idle();
    await lanes.handOver();
    await slots.allReleased();
    await Promise.all([stopLoops(), destinations.close()]);
  }

  return { intake, takeover, finish };
}
