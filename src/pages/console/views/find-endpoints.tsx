import { orNull } from '../../shared/rest/client.js';
import { useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { nameOf } from '../../shared/text/endpoint-name.js';
import { EndpointBadge } from '../../shared/ui/badges.js';
import { Card } from '../../shared/ui/card.js';
import { Loaded } from '../../shared/ui/states.js';
import { Wrappable } from '../../shared/ui/wrappable.js';
import { Pager } from '../../shared/views/search.js';
import { useOperatorClient } from '../rest/client.js';
import { OrgLink, orgPath } from '../ui/org-link.js';
import { stateOf, TroubledRow } from './troubled-row.js';

/** The host that the text is, or that it has as a URL. */
export function hostIn(text: string): string | undefined {
  return /^(?:https?:\/\/)?((?:[\w-]+\.)+[\w-]+|localhost)(?::\d+)?(?:\/|$)/i.exec(text)?.[1];
}

export function EndpointWithId({ id }: { id: string }) {
  const { route } = useSession();
  const client = useOperatorClient();
  const resource = useResource(() => client.findWebhook(id).catch(orNull), [id]);
  return (
    <Card title="Endpoint">
      <Loaded resource={resource}>
        {(webhook) =>
          webhook ? (
            <div>
              <div class="titled">
                <a class="quiet-link clamped" href={route.href(orgPath(webhook.orgId, `endpoints/${id}`))}>
                  <Wrappable text={nameOf(webhook)} />
                </a>
                <EndpointBadge webhook={webhook} />
              </div>
              <OrgLink id={webhook.orgId} />
            </div>
          ) : (
            <p class="muted">No endpoint has this ID.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

export function EndpointsAtHost({ host, pageToken }: { host: string; pageToken?: string }) {
  const { can, route } = useSession();
  const client = useOperatorClient();
  const resource = useResource(() => client.listTroubled({ host, pageToken }), [host, pageToken]);
  return (
    <Card
      title="Troubled endpoints at this host"
      actions={
        can.steer && (
          <a
            class="button"
            href={route.href('new-operation', { action: 'resend', host, includeMissed: 'true' })}
          >
            Resend to this host
          </a>
        )
      }
    >
      <Loaded resource={resource}>
        {({ webhooks, nextPageToken }) => (
          <>
            {webhooks.length === 0 ? (
              <p class="muted">
                None is failing, backlogged, disabled or paused. Healthy ones are not listed.
              </p>
            ) : (
              <ul class="entries">
                {webhooks.map((webhook) => (
                  <TroubledRow key={webhook.id} webhook={webhook} state={stateOf(webhook)} />
                ))}
              </ul>
            )}
            <Pager path="find/host" nextPageToken={nextPageToken} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
