import { orNull } from '../../../shared/rest/client.js';
import type { EventSummary } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { Field } from '../../../shared/ui/controls.js';
import { PageHeader } from '../../../shared/ui/page-header.js';
import { Empty, Loaded } from '../../../shared/ui/states.js';
import { Time } from '../../../shared/ui/time.js';
import { EmptyRange, isEmptyRange, Pager, SearchForm } from '../../../shared/views/search.js';
import { UnknownEvent } from './event-outcome.js';

export function EventList() {
  const { client, route } = useSession();
  const { eventId, eventType: type, tag, since, until, pageToken } = route.query;

  async function load(signal: AbortSignal): Promise<{ events: EventSummary[]; nextPageToken?: string }> {
    if (!eventId) return client.listEvents({ type, tag, since, until, pageToken }, signal);
    const event = await client.getEvent(eventId).catch(orNull);
    return { events: event ? [event] : [] };
  }
  const page = useResource(load, [route.query], () => 15_000);

  function nothingFound() {
    if (eventId) return <UnknownEvent />;
    if (isEmptyRange(route.query)) return <EmptyRange />;
    if (tag) return <Empty title="No events match">A tag must be given in full, with its capitals.</Empty>;
    if (type || since || until)
      return <Empty title="No events match">Check the type’s spelling, or try a wider time range.</Empty>;
    return (
      <Empty icon="clock" title="No events yet">
        Events will appear here as they happen.
      </Empty>
    );
  }

  return (
    <>
      <PageHeader title="Events">
        Missing a webhook? Open its event to see where it was sent, and why not elsewhere.
      </PageHeader>
      <div class="card">
        <SearchForm path="events" error={page.error}>
          {(bind) => <Field label="Tag" placeholder="Any" {...bind('tag')} />}
        </SearchForm>
        <Loaded resource={page}>
          {({ events, nextPageToken }) => (
            <>
              {events.length > 0 ? <EventTable events={events} /> : nothingFound()}
              <Pager path="events" nextPageToken={nextPageToken} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}

function EventTable({ events }: { events: EventSummary[] }) {
  const { route } = useSession();
  return (
    <table>
      <thead>
        <tr>
          <th>Event type</th>
          <th>Event ID</th>
          <th class="numeric">Created</th>
        </tr>
      </thead>
      <tbody>
        {events.map((event) => (
          <tr key={event.id} class="linked-row">
            <td class="cell-name">
              <a class="row-link" href={route.href(`events/${event.id}`, route.query)}>
                {event.type}
              </a>
            </td>
            <td class="cell-id">
              <code>{event.id}</code>
            </td>
            <td class="cell-time numeric">
              <Time value={event.createdAt} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
