import { isTestEvent, orNull } from '../../../shared/rest/client.js';
import type { StoredEvent } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { nameOf } from '../../../shared/text/endpoint-name.js';
import { Card } from '../../../shared/ui/card.js';
import { PageHeader } from '../../../shared/ui/page-header.js';
import { Loaded } from '../../../shared/ui/states.js';
import { Time } from '../../../shared/ui/time.js';
import { Outcome, pollWhilePending, Sent, TestEvent, UnknownEvent } from './event-outcome.js';
import { EventPayload } from './payload.js';

export function EventPage({ id }: { id: string }) {
  const { client, route, eventActions } = useSession();
  const resource = useResource(() => client.getEvent(id).catch(orNull), [id]);
  return (
    <Loaded resource={resource}>
      {(event) =>
        event ? (
          <>
            <PageHeader
              title={event.type}
              back={{ href: route.href('events', route.query), label: 'Events' }}
              actions={eventActions?.(event)}
            >
              <code>{event.id}</code> · <Time value={event.createdAt} />
              {event.orderingKey && (
                <>
                  {' '}
                  · Ordering key <bdi>{event.orderingKey}</bdi>
                </>
              )}
            </PageHeader>
            {event.tags.length > 0 && <Tags tags={event.tags} />}
            {isTestEvent(event) ? <TestEvent /> : <Destinations event={event} />}
            <EventPayload event={event} />
          </>
        ) : (
          <UnknownEvent />
        )
      }
    </Loaded>
  );
}

function Tags({ tags }: { tags: string[] }) {
  const { route } = useSession();
  return (
    <nav class="titled" aria-label="Tags">
      <span class="muted">Tags</span>
      {tags.map((tag) => (
        <a key={tag} class="tag one-line" dir="auto" href={route.href('events', { tag })}>
          {tag}
        </a>
      ))}
    </nav>
  );
}

function Destinations({ event }: { event: StoredEvent }) {
  const { client, route } = useSession();
  // In this order, an endpoint that is added meanwhile cannot pass for a deleted one.
  const resource = useResource(
    async () => ({ outcomes: await client.getOutcomes(event.id), webhooks: await client.listWebhooks() }),
    [event.id],
    (latest) => pollWhilePending(latest?.outcomes),
  );

  return (
    <Card title="Where it went">
      <Loaded resource={resource}>
        {({ outcomes, webhooks }) => {
          const orphans = outcomes.deliveries.filter(
            ({ webhookId }) => !webhooks.some(({ id }) => id === webhookId),
          );
          if (webhooks.length + orphans.length === 0)
            return <p class="muted">There is no endpoint to send it to.</p>;
          return (
            <ul class="destinations">
              {webhooks.map((webhook) => (
                <li key={webhook.id}>
                  <a class="quiet-link clamped" href={route.href(`endpoints/${webhook.id}`)}>
                    {nameOf(webhook)}
                  </a>
                  <Outcome event={event} webhook={webhook} outcomes={outcomes} />
                </li>
              ))}
              {orphans.map((delivery) => (
                <li key={delivery.id}>
                  <p class="clamped">
                    <strong>Deleted endpoint</strong>{' '}
                    <span class="muted">{delivery.attempts.at(-1)?.url}</span>
                  </p>
                  <Sent event={event} delivery={delivery} webhook={null} />
                </li>
              ))}
            </ul>
          );
        }}
      </Loaded>
    </Card>
  );
}
