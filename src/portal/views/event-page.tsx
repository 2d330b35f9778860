import { isTestEvent, orNull } from '../rest/client.js';
import type { StoredEvent } from '../rest/types.js';
import { useSession } from '../state/session.js';
import { useResource } from '../state/use-resource.js';
import { Card } from '../ui/card.js';
import { PageHeader } from '../ui/page-header.js';
import { Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { EventOutcome, TestEvent, UnknownEvent } from './event-outcome.js';
import { Payload } from './payload.js';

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
              back={{ href: route.href('events'), label: 'Events' }}
              actions={eventActions?.(event)}
            >
              <code>{event.id}</code> · <Time value={event.createdAt} />
            </PageHeader>
            {isTestEvent(event) ? <TestEvent /> : <Destinations event={event} />}
            <Payload event={event} />
          </>
        ) : (
          <UnknownEvent />
        )
      }
    </Loaded>
  );
}

function Destinations({ event }: { event: StoredEvent }) {
  const { client, route } = useSession();
  const webhooks = useResource(() => client.listWebhooks(), []);
  return (
    <Card title="Where it went">
      <Loaded resource={webhooks}>
        {(list) =>
          list.length === 0 ? (
            <p class="muted">There is no endpoint to send it to.</p>
          ) : (
            <ul class="destinations">
              {list.map((webhook) => (
                <li key={webhook.id}>
                  <a class="quiet-link clamped" href={route.href(`endpoints/${webhook.id}`)}>
                    {webhook.url}
                  </a>
                  <EventOutcome event={event} webhook={webhook} />
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
