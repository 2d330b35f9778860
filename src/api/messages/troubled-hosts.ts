import type { Uses } from '../../context.js';
import type { Overview, TroubledHost } from '../../contract/gen/hookline/v1/control.js';
import { before, DAY } from '../../rules/time.js';
import type { HostTrouble } from '../../store/reporting/troubled-hosts.js';
import { groupBy } from '../../support/group-by.js';
import { withoutDeletedOrgs } from './live-orgs.js';
import { nameOrg } from './names.js';

const HOSTS_SHOWN = 10;
const ORGS_NAMED = 3;

const countOf = (rows: HostTrouble[], field: 'host' | 'orgId') => new Set(rows.map((row) => row[field])).size;

/** The largest first. Equals keep their order. */
const groupsOf = (rows: HostTrouble[], field: 'host' | 'orgId') =>
  [...groupBy(rows, (row) => row[field])].sort(([, one], [, other]) => other.length - one.length);

async function hostMessage(context: Uses<'store'>, host: string, rows: HostTrouble[]): Promise<TroubledHost> {
  const failures = rows.flatMap(({ health }) => health?.lastFailure ?? []);
  const starts = rows.flatMap(({ health }) => health?.failingSince?.getTime() ?? []);
  const orgs = groupsOf(rows, 'orgId');
  return {
    host,
    endpoints: rows.length,
    orgs: orgs.length,
    lastError: failures.sort((one, other) => other.minute.getTime() - one.minute.getTime())[0]?.error,
    disabled: rows.filter(({ disabledReason }) => disabledReason).length,
    answered: failures.filter(({ wasAnswered }) => wasAnswered).length,
    failingSince: starts.length > 0 ? new Date(Math.min(...starts)) : undefined,
    topOrgs: await Promise.all(
      orgs.slice(0, ORGS_NAMED).map(([orgId, { length }]) => nameOrg(context, { orgId, matched: length })),
    ),
  };
}

export async function readTroubledHosts(
  context: Uses<'store' | 'clock'>,
): Promise<Pick<Overview, 'troubledHosts' | 'unreachable'>> {
  const found = await context.store.troubledHosts.endpoints(before(context.clock.now(), DAY));
  const rows = await withoutDeletedOrgs(context, found);
  const worst = groupsOf(rows, 'host').slice(0, HOSTS_SHOWN);
  const silent = rows.filter(
    ({ disabledReason, health }) => !disabledReason && health?.lastFailure?.wasAnswered === false,
  );
  return {
    troubledHosts: await Promise.all(worst.map(([host, atHost]) => hostMessage(context, host, atHost))),
    unreachable: { endpoints: silent.length, hosts: countOf(silent, 'host'), orgs: countOf(silent, 'orgId') },
  };
}
