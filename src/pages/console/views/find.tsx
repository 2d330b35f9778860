import { isEndpointId } from '../../../rules/input/chosen-ids.js';
import { orNull } from '../../shared/rest/client.js';
import type { Page } from '../../shared/rest/connection.js';
import type { EventSummary } from '../../shared/rest/types.js';
import { useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { Card } from '../../shared/ui/card.js';
import { Field } from '../../shared/ui/controls.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { Loaded } from '../../shared/ui/states.js';
import { Time } from '../../shared/ui/time.js';
import { Pager } from '../../shared/views/search.js';
import { useOperatorClient } from '../rest/client.js';
import type { Org } from '../rest/types.js';
import { orgPath } from '../ui/org-link.js';
import { QueryForm } from '../ui/query-form.js';
import { DeletedOrgs } from './deleted-orgs.js';
import { WithdrawnBadge } from './event-actions.js';
import { EndpointsAtHost, EndpointWithId, hostIn } from './find-endpoints.js';
import { OrgPauseBadge } from './org-page.js';

const longestTag = 128;

/** One search for orgs, endpoints and events. Paging through a list leaves `only` that one. */
export function Find({ only }: { only?: string }) {
  const { text = '', pageToken } = useSession().route.query;
  const mayNameEvents = text !== '' && Array.from(text).length <= longestTag;
  const host = hostIn(text);
  const shows = (list: string) => only === undefined || only === list;
  return (
    <>
      <PageHeader title="Find">
        Open an org, an endpoint or an event to see what that customer sees.
      </PageHeader>
      <div class="card">
        <QueryForm path="find">
          {(bind) => <Field label="Org, host, endpoint ID, event ID or tag" {...bind('text')} />}
        </QueryForm>
      </div>
      {shows('endpoint') && isEndpointId(text) && <EndpointWithId id={text} />}
      {shows('host') && host && <EndpointsAtHost host={host} pageToken={pageToken} />}
      {shows('orgs') && <Orgs text={text} pageToken={pageToken} />}
      {shows('deleted') && <DeletedOrgs text={text} pageToken={pageToken} />}
      {shows('events') && mayNameEvents && <Events text={text} pageToken={pageToken} />}
    </>
  );
}

interface Props {
  text: string;
  pageToken?: string;
}

function Orgs({ text, pageToken }: Props) {
  const { route } = useSession();
  const client = useOperatorClient();

  // The org with exactly this id comes first, however many newer ones contain it.
  async function load(signal: AbortSignal): Promise<Page<'orgs', Org>> {
    const page = await client.listOrgs({ search: text, pageToken }, signal);
    // A dot or two is no id, and would name another route.
    const mayBeId = !pageToken && page.orgs.length > 1 && !/^\.{0,2}$/.test(text);
    const exact = mayBeId ? await client.getOrg(text).catch(orNull) : null;
    return exact ? { ...page, orgs: [exact, ...page.orgs.filter(({ id }) => id !== exact.id)] } : page;
  }
  const resource = useResource(load, [text, pageToken]);

  return (
    <Card title="Orgs">
      <Loaded resource={resource}>
        {({ orgs, nextPageToken }) => (
          <>
            {orgs.length === 0 ? (
              <p class="muted">No org has this in its name or ID.</p>
            ) : (
              <ul class="entries">
                {orgs.map((org) => (
                  <li key={org.id} class="linked-row">
                    <div class="titled">
                      <a class="row-link" href={route.href(orgPath(org.id))}>
                        <span class="clamped">{org.name || org.id}</span>
                      </a>
                      <OrgPauseBadge org={org} />
                    </div>
                    <code class="muted one-line">{org.id}</code>
                  </li>
                ))}
              </ul>
            )}
            <Pager path="find/orgs" nextPageToken={nextPageToken} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Events({ text, pageToken }: Props) {
  const { can, route } = useSession();
  const client = useOperatorClient();

  // A tag may look like an id, so text that does is looked up both ways.
  async function load(signal: AbortSignal): Promise<Page<'events', EventSummary>> {
    const [tagged, named] = await Promise.all([
      client.findEvents({ tag: text, pageToken }, signal),
      text.startsWith('evt_') && !pageToken ? client.findEvents({ id: text }, signal) : { events: [] },
    ]);
    return { ...tagged, events: [...named.events, ...tagged.events] };
  }
  const resource = useResource(load, [text, pageToken]);
  const isTag = resource.value?.events.some(({ id }) => id !== text);

  return (
    <Card
      title="Events"
      actions={
        can.steer &&
        isTag && (
          <a class="button" href={route.href('new-operation', { tag: text })}>
            Act on this tag
          </a>
        )
      }
    >
      <Loaded resource={resource}>
        {({ events, nextPageToken }) => (
          <>
            {events.length === 0 ? (
              <p class="muted">
                No event has exactly this ID or tag. A tag must be given whole, in the same case, as it was
                emitted. An erased event has no tags.
              </p>
            ) : (
              <ul class="entries">
                {events.map((event) => (
                  <EventRow key={event.id} event={event} />
                ))}
              </ul>
            )}
            <Pager path="find/events" nextPageToken={nextPageToken} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function EventRow({ event }: { event: EventSummary }) {
  const { route } = useSession();
  return (
    <li class="linked-row">
      <div class="titled">
        <a class="row-link" href={route.href(orgPath(event.orgId, `events/${event.id}`))}>
          <span class="clamped">{event.type}</span>
        </a>
        <WithdrawnBadge event={event} />
        {event.tags.map((tag) => (
          <bdi key={tag} class="tag one-line">
            {tag}
          </bdi>
        ))}
      </div>
      <p class="muted">
        <bdi class="one-line">{event.orgId}</bdi> · <code>{event.id}</code> · <Time value={event.createdAt} />
      </p>
    </li>
  );
}
