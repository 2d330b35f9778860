import { Fragment } from 'preact';
import { MINUTE } from '../../../rules/time.js';
import { useSession } from '../../shared/state/session.js';
import { formatCount, formatTime, plural } from '../../shared/text/format.js';
import { Card } from '../../shared/ui/card.js';
import { Wrappable } from '../../shared/ui/wrappable.js';
import type { BusyOrg, TroubledHost } from '../rest/types.js';
import { OrgLink } from '../ui/org-link.js';

export function TroubledHosts({ hosts }: { hosts: TroubledHost[] }) {
  return (
    <Card title="Troubled hosts">
      {hosts.length === 0 ? (
        <p class="muted">No host is failing, or has had an endpoint disabled in the last day.</p>
      ) : (
        <ul class="entries">
          {hosts.map((host) => (
            <HostRow key={host.host} {...host} />
          ))}
        </ul>
      )}
    </Card>
  );
}

function HostRow({ host, endpoints, disabled, orgs, topOrgs, failingSince, lastError }: TroubledHost) {
  const { can, route } = useSession();
  // The first failed attempt began before its failure was noted.
  const since = failingSince && new Date(Date.parse(failingSince) - MINUTE).toISOString();
  const resend = {
    action: 'resend',
    host,
    since,
    includeMissed: 'true',
    disabled: disabled > 0 ? String(disabled) : undefined,
  };
  const counts = [
    endpoints > disabled && `${formatCount(endpoints - disabled)} failing`,
    disabled > 0 && `${formatCount(disabled)} disabled`,
  ];
  return (
    <li class="spread">
      <div class="entry">
        <div class="titled">
          <a
            class="quiet-link clamped"
            href={route.href('trouble', { host, state: endpoints > disabled ? 'failing' : 'disabled' })}
          >
            <strong>
              <Wrappable text={host} />
            </strong>
          </a>
          <span class="muted">
            {counts.filter(Boolean).join(', ')}
            {failingSince && `, since ${formatTime(failingSince)}`}
          </span>
        </div>
        {lastError && <p class="clamped">{lastError}</p>}
        <p class="muted">
          {topOrgs.map(({ orgId, orgName }, index) => (
            <Fragment key={orgId}>
              {index > 0 && ', '}
              <OrgLink id={orgId} name={orgName} />
            </Fragment>
          ))}
          {orgs > topOrgs.length && ` and ${plural(orgs - topOrgs.length, 'more org')}`}
        </p>
      </div>
      {can.steer && (
        <a class="button" aria-label={`Resend to ${host}`} href={route.href('new-operation', resend)}>
          Resend
        </a>
      )}
    </li>
  );
}

export function BusiestOrgs({ orgs }: { orgs: BusyOrg[] }) {
  return (
    <Card title="Busiest orgs">
      {orgs.length === 0 ? (
        <p class="muted">No event has come in the last 5 minutes.</p>
      ) : (
        <table class="numbers busiest">
          <thead>
            <tr>
              <th>Last 5 minutes</th>
              <th class="numeric">Events</th>
              <th class="numeric">Deliveries</th>
            </tr>
          </thead>
          <tbody>
            {orgs.map(({ orgId, orgName, events, deliveries }) => (
              <tr key={orgId}>
                <td>
                  <OrgLink id={orgId} name={orgName} page="usage" />
                </td>
                <td class="numeric">{formatCount(events)}</td>
                <td class="numeric">{formatCount(deliveries)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}
