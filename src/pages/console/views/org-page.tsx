import { CustomerTabs, CustomerView } from '../../portal/customer-view.js';
import { orNull } from '../../shared/rest/client.js';
import { SessionContext, useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { formatTime } from '../../shared/text/format.js';
import { Badge } from '../../shared/ui/badges.js';
import { Empty, Loaded } from '../../shared/ui/states.js';
import { PauseButton } from '../../shared/views/pause-button.js';
import { useOperatorClient } from '../rest/client.js';
import type { Org } from '../rest/types.js';
import { DeletedOrgs } from './deleted-orgs.js';
import { EventActions } from './event-actions.js';
import { OrgSettingsPage, settingsOf } from './org-settings.js';

/** What the customer sees in the portal, under a bar with what only the operator can do. */
export function OrgPage({ id }: { id: string }) {
  const session = useSession();
  const { caller, route } = session;
  const client = useOperatorClient();
  const resource = useResource(
    () => client.getOrg(id).catch(orNull),
    [id],
    () => 15_000,
  );
  const inner = route.under(2);
  const isSettings = inner.path[0] === 'settings';

  return (
    <Loaded resource={resource}>
      {(org) =>
        org ? (
          <>
            <section class="card org-bar" aria-label="Org">
              <OrgHead org={org} />
              <nav class="tabs" aria-label="Org’s pages">
                <CustomerTabs route={inner} more={{ settings: 'Org settings' }} />
              </nav>
            </section>
            {isSettings ? (
              <OrgSettingsPage org={org} />
            ) : (
              // The customer's view shows the caller's limits, which for a console link are the installation's.
              <SessionContext.Provider
                value={{ ...session, caller: { ...caller, settings: settingsOf(org, caller.settings) } }}
              >
                <CustomerView
                  orgId={id}
                  route={inner}
                  eventActions={(event) => <EventActions event={event} />}
                />
              </SessionContext.Provider>
            )}
          </>
        ) : (
          <>
            <Empty title="No org has this ID">It may have been deleted.</Empty>
            <DeletedOrgs text={id} />
          </>
        )
      }
    </Loaded>
  );
}

export function OrgPauseBadge({ org: { pausedAt, pausedUntil } }: { org: Org }) {
  if (!pausedAt) return null;
  return <Badge tone="warn">{pausedUntil ? `Paused until ${formatTime(pausedUntil)}` : 'Paused'}</Badge>;
}

function OrgHead({ org }: { org: Org }) {
  const { can, route } = useSession();
  const client = useOperatorClient();
  const name = org.name || org.id;
  return (
    <div class="spread">
      <div class="entry">
        <div class="titled">
          <strong class="clamped">{name}</strong>
          <OrgPauseBadge org={org} />
        </div>
        <code class="muted one-line">{org.id}</code>
      </div>
      <div class="actions">
        <a class="button" href={route.href('audit', { orgId: org.id })}>
          Audit trail
        </a>
        {can.steer && (
          <a class="button" href={route.href('new-operation', { orgId: org.id })}>
            Act in bulk
          </a>
        )}
        <PauseButton what="org" whose={name} isPaused={Boolean(org.pausedAt)} calls={client.orgSwitch(org)} />
      </div>
    </div>
  );
}
