import type { Uses } from '../../context.js';
import type {
  BusyOrg,
  ControlServiceService,
  OverviewMinute,
} from '../../contract/gen/hookline/v1/control.js';
import { BUSIEST_ORGS } from '../../engine/attempts/emit-counter.js';
import { measureInstallation } from '../../engine/upkeep/installation-status.js';
import { after, before, DAY, MINUTE, SECOND, startOfMinute } from '../../rules/time.js';
import { emptyMinute, type Minute } from '../../store/reporting/minutes.js';
import type { Handlers } from '../call.js';
import { withoutDeletedOrgs } from '../messages/live-orgs.js';
import { nameOrg } from '../messages/names.js';
import { readTroubledHosts } from '../messages/troubled-hosts.js';

// A delivery can wait out a pause of more milliseconds than the field holds.
const toUint32 = (value: number) => Math.min(Math.round(value), 2 ** 32 - 1);

function toOverviewMinute({ totalDelayMs, maxDelayMs, ...counts }: Minute): OverviewMinute {
  const meanDelayMs = totalDelayMs / Math.max(counts.firstAttempts, 1);
  return { ...counts, meanDelayMs: toUint32(meanDelayMs), maxDelayMs: toUint32(maxDelayMs) };
}

async function minutesOfLastDay({ store, clock }: Uses<'store' | 'clock'>): Promise<OverviewMinute[]> {
  const first = before(startOfMinute(clock.now()), DAY - MINUTE);
  const stored = new Map((await store.minutes.since(first)).map((each) => [each.start.getTime(), each]));
  return Array.from({ length: DAY / MINUTE }, (_, index) => {
    const start = after(first, index * MINUTE);
    return toOverviewMinute(stored.get(start.getTime()) ?? emptyMinute(start));
  });
}

async function readBusiestOrgs(context: Uses<'store' | 'clock'>): Promise<BusyOrg[]> {
  const busiest = await context.store.busyOrgs.after(before(context.clock.now(), 5 * MINUTE), BUSIEST_ORGS);
  return Promise.all((await withoutDeletedOrgs(context, busiest)).map((org) => nameOrg(context, org)));
}

export function overviewHandlers(
  context: Uses<'store' | 'clock' | 'tuning'>,
): Handlers<ControlServiceService, 'getOverview'> {
  return {
    async getOverview() {
      const [minutes, busiestOrgs, hosts, encryptedPercent, { oldestDueMs, behindMs, ...standing }] =
        await Promise.all([
          minutesOfLastDay(context),
          readBusiestOrgs(context),
          readTroubledHosts(context),
          context.store.historyProgress.percent(),
          measureInstallation(context),
        ]);
      const oldestDueSeconds = Math.floor(oldestDueMs / SECOND);
      const behindSeconds = Math.floor(behindMs / SECOND);
      return {
        overview: {
          minutes,
          busiestOrgs,
          oldestDueSeconds,
          behindSeconds,
          encryptedPercent,
          ...hosts,
          ...standing,
        },
      };
    },
  };
}
