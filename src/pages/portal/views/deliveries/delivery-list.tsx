import { timeOf } from '../../../../rules/ids.js';
import { isTestEvent, orNull } from '../../../shared/rest/client.js';
import type { Delivery, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { DeliveryBadge } from '../../../shared/ui/badges.js';
import { Card } from '../../../shared/ui/card.js';
import { Field, Select } from '../../../shared/ui/controls.js';
import { Empty, Loaded } from '../../../shared/ui/states.js';
import { Time } from '../../../shared/ui/time.js';
import { EmptyRange, isEmptyRange, Pager, SearchForm } from '../../../shared/views/search.js';
import { answerOf } from '../../text/delivery-progress.js';
import { OutcomeAtEndpoint, TestEvent, UnknownEvent } from '../events/event-outcome.js';

const statuses: [string, string][] = [
  ['', 'Any'],
  ['delivered', 'Delivered'],
  ['pending', 'Pending'],
  ['failed', 'Failed'],
];

export function DeliveryList({ webhook }: { webhook: Webhook }) {
  const { client, route } = useSession();
  const { status, eventId, eventType, statusCode, since, until, pageToken } = route.query;
  const query = { status, eventId, eventType, statusCode, since, until, pageToken };
  const page = useResource(
    (signal) => client.listDeliveries(webhook.id, query, signal),
    [webhook.id, query],
    () => 5000,
  );
  const path = `endpoints/${webhook.id}`;

  function nothingFound() {
    if (isEmptyRange(query)) return <EmptyRange />;
    if (eventId) return <SearchedEvent eventId={eventId} webhook={webhook} />;
    const events = (
      <a class="button" href={route.href('events', { eventType, since, until })}>
        Look through all events
      </a>
    );
    return Object.values(query).some(Boolean) ? (
      <Empty title="No deliveries match" action={events}>
        {(since ?? until) && 'The time range is that in which the event was created. '}
        Your events show where each one went, and why.
      </Empty>
    ) : (
      <Empty icon="send" title="No deliveries yet">
        Each event that is sent to this endpoint will appear here.
      </Empty>
    );
  }

  return (
    <Card title="Deliveries">
      <SearchForm path={path} error={page.error}>
        {(bind) => (
          <>
            <Select label="Status" options={statuses} {...bind('status')} />
            {webhook.kind === 'http' && (
              <Field label="Status code" inputMode="numeric" placeholder="Any" {...bind('statusCode')} />
            )}
          </>
        )}
      </SearchForm>
      {statusCode && <p class="hint">The status code is compared only with each delivery’s latest answer.</p>}
      <Loaded resource={page}>
        {({ deliveries, nextPageToken }) => (
          <>
            {deliveries.length > 0 ? (
              <DeliveryTable deliveries={deliveries} webhook={webhook} />
            ) : (
              nothingFound()
            )}
            <Pager path={path} nextPageToken={nextPageToken} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function lastAnswerOf(
  { status, lastStatusCode: statusCode, lastError: error }: Delivery,
  webhook: Webhook,
): string {
  return status === 'delivered' || statusCode || error ? answerOf({ statusCode, error }, webhook) : '–';
}

function DeliveryTable({ deliveries, webhook }: { deliveries: Delivery[]; webhook: Webhook }) {
  const { route } = useSession();
  return (
    <table class="deliveries">
      <thead>
        <tr>
          <th>Status</th>
          <th>Event type</th>
          <th>Event ID</th>
          <th>Last response</th>
          <th class="numeric">Attempts</th>
          <th class="numeric">Event created</th>
        </tr>
      </thead>
      <tbody>
        {deliveries.map((delivery) => (
          <tr key={delivery.id} class="linked-row">
            <td class="cell-status">
              <DeliveryBadge delivery={delivery} />
            </td>
            <td class="cell-name">
              <a class="row-link" href={route.href(`deliveries/${delivery.id}`, route.query)}>
                {delivery.eventType}
              </a>
            </td>
            <td class="cell-id">
              <code>{delivery.eventId}</code>
            </td>
            <td class="cell-response">{lastAnswerOf(delivery, webhook)}</td>
            <td class="cell-count numeric">{delivery.attemptCount}</td>
            <td class="cell-time numeric">
              {/* The search goes by this time, and a recovered delivery is younger than its event. */}
              <Time value={timeOf(delivery.eventId).toISOString()} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** What became of an event whose id the search did not find. */
function SearchedEvent({ eventId, webhook }: { eventId: string; webhook: Webhook }) {
  const { client, route } = useSession();
  const resource = useResource(() => client.getEvent(eventId).catch(orNull), [eventId]);
  return (
    <Loaded resource={resource}>
      {(event) =>
        event ? (
          <div class="inset stack">
            <p>
              No delivery matches, but the event exists:{' '}
              <a href={route.href(`events/${event.id}`)}>{event.type}</a>, <Time value={event.createdAt} />.
            </p>
            {isTestEvent(event) ? <TestEvent /> : <OutcomeAtEndpoint event={event} webhook={webhook} />}
          </div>
        ) : (
          <UnknownEvent />
        )
      }
    </Loaded>
  );
}
