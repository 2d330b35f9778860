import { after, before, SECOND, type Clock } from '../../rules/time.js';
import { isOperator } from '../../store/access/audit.js';
import type { WakeUp } from '../../store/coordination/jobs.js';
import type { Operation } from '../../store/coordination/operations.js';
import type { Lane } from '../../store/deliveries/delivery-row.js';
import type { Parcel } from '../../store/deliveries/parcels.js';
import type { Store } from '../../store/store.js';
import { chunksOf } from '../../support/chunks.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { groupBy } from '../../support/group-by.js';
import type { Log } from '../../support/telemetry/log.js';

export type Chore =
  | 'dueLanes'
  | 'lostAttempts'
  | 'lapsedKeys'
  | 'announce'
  | 'expiringKeys'
  | 'retention'
  | 'usage'
  | 'purge'
  | 'dictionaries'
  | 'protectHistory';

/** Asks a worker to look at an endpoint's waiting deliveries at a time. */
export interface LaneCall extends Lane {
  dueAt: Date;
  /** Somebody has just emitted or changed something, so this goes ahead of retries and backlogs. */
  isUrgent?: boolean;
}

/** The data of each kind of Agenda job. */
export interface JobData {
  deliver: LaneCall[];
  operate: { queue: string };
  /** The operator's operations have workers' slots of their own, and so wait for no customer's. */
  operateFirst: { queue: string };
  /** Helps the chore `retention` while that has more than it can do at once. */
  expire: { helper: number };
  /** Applies an org's own retention. No sweep makes up for this job, so it is written with the setting. */
  expireInOrg: { orgId: string };
  release: Record<string, never>;
  missedAcks: Record<string, never>;
  test: { id: string };
  upkeep: { chore: Chore };
  mail: Record<string, never>;
}

export type JobName = keyof JobData;

/** How often the upkeep schedules the lanes that will come due within `LOOK_AHEAD_MS`. Later ones need no wake-up yet. */
export const SCHEDULE_EVERY_MS = 10 * SECOND;
export const LOOK_AHEAD_MS = SCHEDULE_EVERY_MS + 5 * SECOND;

// Few enough that the workers share a storm of retries between them.
const LANES_PER_JOB = 250;

// Keeps a signal small, since the capped collection holds only 64 kB.
const ENDPOINTS_PER_SIGNAL = 100;

/** The id is made from the name and the data, so waking the same work twice makes one job. */
export function wakeUp<Name extends Exclude<JobName, 'deliver'>>(
  name: Name,
  data: JobData[Name],
  at: Date,
): WakeUp {
  return { _id: [name, ...Object.values<string | number>(data).sort()].join(' '), name, data, nextRunAt: at };
}

interface WakerParts {
  store: Store;
  clock: Clock;
  log: Log;
  processId: string;
  pollMs: number;
}

/** Schedules jobs. A job is only a wake-up, and the sweep makes up for a lost one, so these methods never reject. */
export class Waker {
  /** Set while this process is a worker. It then wakes lanes directly, with no job. */
  ownLanes: { wake(call: LaneCall): void } | undefined;
  private readonly jobs = new Batcher<WakeUp>((wakeUps) => this.writeJobs(wakeUps), { maxWeight: 2000 });
  private readonly lanes = new Batcher<LaneCall>((calls) => this.writeLanes(calls), { maxWeight: Infinity });
  private readonly pulls = new Batcher<string>((ids) => this.signal(ids), {
    maxWeight: ENDPOINTS_PER_SIGNAL,
  });
  private readonly parcels = new Batcher<Parcel>(([parcel]) => this.signal([], parcel), { maxWeight: 1 });

  constructor(private readonly parts: WakerParts) {}

  wake<Name extends Exclude<JobName, 'deliver'>>(
    name: Name,
    data: JobData[Name],
    at = this.parts.clock.now(),
  ): Promise<void> {
    return this.jobs.add(wakeUp(name, data, at));
  }

  wakeOperation({ queue, actor }: Pick<Operation, 'queue' | 'actor'>): Promise<void> {
    return this.wake(isOperator(actor) ? 'operateFirst' : 'operate', { queue });
  }

  /** By default the lane is due now, and urgent. */
  async wakeLane({ orgId, endpointId }: Lane, when?: Pick<LaneCall, 'dueAt' | 'isUrgent'>): Promise<void> {
    const now = this.parts.clock.now();
    const call = { orgId, endpointId, ...(when ?? { dueAt: now, isUrgent: true }) };
    if (call.dueAt > after(now, LOOK_AHEAD_MS)) return;
    if (this.ownLanes) this.ownLanes.wake(call);
    else await this.offerLane(call);
  }

  /** Leaves the lane to whichever worker takes its job. */
  offerLane(call: LaneCall): Promise<void> {
    return this.lanes.add(call);
  }

  /** Leaves the parcel to whichever worker claims it first. */
  offerParcel(parcel: Parcel): Promise<void> {
    return this.parcels.add(parcel);
  }

  /** Tells the pulls that wait at an endpoint, in any process, to look again. The signal is the endpoint's id. */
  wakePulls({ endpointId }: Lane): Promise<void> {
    return this.pulls.add(endpointId);
  }

  async idle(): Promise<void> {
    await Promise.all([this.jobs.idle(), this.lanes.idle(), this.pulls.idle(), this.parcels.idle()]);
  }

  private writeJobs(wakeUps: WakeUp[]): Promise<void> {
    wakeUps.sort((a, b) => a.nextRunAt.getTime() - b.nextRunAt.getTime());
    const distinct = [...groupBy(wakeUps, ({ _id }) => _id).values()].map(([first]) => first);
    return this.announce(distinct, () => this.parts.store.jobs.wake(distinct));
  }

  private writeLanes(calls: LaneCall[]): Promise<void> {
    const { store, processId, pollMs } = this.parts;
    calls.sort((a, b) => a.dueAt.getTime() - b.dueAt.getTime());
    const soonest = [...groupBy(calls, ({ endpointId }) => endpointId).values()].map((same) => ({
      ...same[0],
      isUrgent: same.some((call) => call.isUrgent),
    }));
    const jobs = chunksOf(soonest, LANES_PER_JOB).map((data, index) => ({
      _id: `deliver ${processId} ${index}`,
      name: 'deliver',
      data,
      // A poll must find the job before its first lane is due. The worker then waits out the rest.
      nextRunAt: before((data[0] as LaneCall).dueAt, pollMs),
    }));
    return this.announce(jobs, async () => {
      for (const job of jobs) await store.jobs.append(job);
    });
  }

  /** Writes jobs, and signals the workers to look for them. */
  private async announce(jobs: WakeUp[], write: () => Promise<void>): Promise<void> {
    try {
      await write();
      await this.signal(jobs.map(({ name }) => name));
    } catch (err) {
      this.parts.log.warn({ err }, 'Could not schedule jobs; upkeep will');
    }
  }

  private signal(names: string[], parcel?: Parcel): Promise<void> {
    const { store, log } = this.parts;
    return store.signals
      .send([...new Set(names)], parcel)
      .catch((err: unknown) =>
        log.warn({ err }, 'Could not signal the other processes; they will look by themselves'),
      );
  }
}
