import type { Command } from 'commander';
import type {
  BusyOrg,
  OverviewMinute,
  TroubledHost,
  Worker,
} from '../../../../clients/typescript/src/index.js';
import { Session } from '../../session.js';
import { fields, table, type Columns } from '../../terminal/layout.js';
import { pauseState } from './pauses.js';

const minutesShown = 15;

const minuteColumns: Columns<OverviewMinute> = {
  MINUTE: (minute) => minute.start,
  SUCCEEDED: (minute) => minute.succeeded,
  FAILED: (minute) => minute.failed,
  'MEAN DELAY MS': (minute) => minute.meanDelayMs,
  'MAX DELAY MS': (minute) => minute.maxDelayMs,
};

const workerColumns: Columns<Worker> = {
  WORKER: (worker) => worker.id,
  STATUS: (worker) => (worker.alive ? 'alive' : 'silent'),
  STARTED: (worker) => worker.startedAt,
  'LAST SEEN': (worker) => worker.lastSeenAt,
};

const busyOrgColumns: Columns<BusyOrg> = {
  'BUSIEST ORG': (org) => org.orgId,
  'EVENTS IN 5 MIN': (org) => org.events,
  DELIVERIES: (org) => org.deliveries,
};

const hostColumns: Columns<TroubledHost> = {
  'TROUBLED HOST': (host) => host.host,
  ENDPOINTS: (host) => host.endpoints,
  DISABLED: (host) => host.disabled,
  ORGS: (host) => host.orgs,
  'FAILING SINCE': (host) => host.failingSince,
  'LAST ERROR': (host) => host.lastError,
};

const encryptionState = (percent: number) =>
  percent === 100 ? 'all' : `${percent}% of what was stored before the upgrade`;

export function addOverview(program: Command): void {
  program
    .command('overview')
    .description('show the backlog, workers, troubled hosts, busiest orgs and latest attempts (admin key)')
    .action(async (_: unknown, command: Command) => {
      const session = new Session(command);
      const overview = await session.hookline.overview();
      const {
        minutes,
        workers,
        sending,
        busiestOrgs,
        troubledHosts,
        unreachable,
        encryptedPercent,
        ...backlog
      } = overview;
      await session.show(overview, [
        ...fields({
          sending: pauseState(sending),
          ...backlog,
          unreachableEndpoints: unreachable?.endpoints,
          encrypted: encryptionState(encryptedPercent),
        }),
        '',
        ...table(workers, workerColumns),
        '',
        ...table(troubledHosts, hostColumns),
        '',
        ...table(busiestOrgs, busyOrgColumns),
        '',
        ...table(minutes.slice(-minutesShown), minuteColumns),
      ]);
    });
}
