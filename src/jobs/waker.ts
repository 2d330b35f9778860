import { Batcher } from '../concurrency/batcher.js';
import { groupBy } from '../rules/group-by.js';
import { after, notBefore, type Clock } from '../rules/time.js';
import type { Lane } from '../store/delivery-row.js';
import type { WakeUp } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import type { Log } from '../telemetry/log.js';

export type Chore = 'unreported' | 'expiredKeys' | 'lostJobs' | 'announce' | 'retention' | 'purge';

/** The data of each kind of Agenda job. */
export interface JobData {
  deliver: Lane;
  recover: { orgId: string; id: string };
  test: { id: string };
  upkeep: { chore: Chore };
  mail: Record<string, never>;
}

export type JobName = keyof JobData;

/** Jobs are the same job when their data is. */
export function wakeUp<Name extends JobName>(name: Name, data: JobData[Name], at: Date): WakeUp {
  return { name, key: Object.values(data).sort().join(' '), data, at };
}

/** Schedules jobs. A job is only a wake-up and upkeep restores a lost one, so waking never fails. */
export class Waker {
  private readonly batcher = new Batcher<WakeUp>((wakeUps) => this.write(wakeUps), { maxWeight: 2000 });

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Log,
    private readonly pollMs: number,
  ) {}

  wake<Name extends JobName>(name: Name, data: JobData[Name], at = this.clock.now()): Promise<void> {
    return this.batcher.add(wakeUp(name, data, at));
  }

  wakeLane({ orgId, endpointId }: Lane, at?: Date): Promise<void> {
    return this.wake('deliver', { orgId, endpointId }, at);
  }

  idle(): Promise<void> {
    return this.batcher.idle();
  }

  private async write(wakeUps: WakeUp[]): Promise<void> {
    const soonest = [...groupBy(wakeUps, ({ name, key }) => `${name} ${key}`).values()].map((same) =>
      same.reduce((a, b) => (b.at < a.at ? b : a)),
    );
    const now = this.clock.now();
    const nextPoll = after(now, this.pollMs);
    const urgent = new Set(soonest.filter(({ at }) => at <= nextPoll).map(({ name }) => name));
    try {
      await this.store.jobs.wake(soonest.map((each) => ({ ...each, at: notBefore(now, each.at) })));
      if (urgent.size > 0) await this.store.signals.send([...urgent]);
    } catch (err) {
      this.log.warn({ err }, 'Could not schedule jobs; upkeep will');
    }
  }
}
