import type { Delivery, EventSummary, Webhook } from '../rest/types.js';
import { useSession } from '../state/session.js';
import { useResource } from '../state/use-resource.js';
import { lastErrorOf, nextStep } from '../text/delivery-progress.js';
import { plural } from '../text/format.js';
import { explainMissingDelivery } from '../text/missing-delivery.js';
import { Badge, DeliveryBadge } from '../ui/badges.js';
import { Notice } from '../ui/notice.js';
import { Empty, Loaded } from '../ui/states.js';

export function UnknownEvent() {
  return (
    <Empty title="No event has this ID">
      Check that the ID is complete. Old events are removed, and test events after an hour.
    </Empty>
  );
}

export function TestEvent() {
  return (
    <Notice tone="neutral" title="This was a test">
      It was sent once, to the endpoint that was tested, and has no delivery.
    </Notice>
  );
}

function summaryOf(delivery: Delivery, event: EventSummary, webhook: Webhook): string {
  const { status, attemptCount, lastStatusCode } = delivery;
  if (status === 'delivered') return `Your server answered HTTP ${lastStatusCode ?? '2xx'}.`;
  const next =
    status === 'pending'
      ? nextStep(delivery, event, webhook)
      : `It ended after ${plural(attemptCount, 'attempt')}.`;
  return `${lastErrorOf(delivery)} ${next}`;
}

/** What became of one event at one endpoint: its delivery, or why there is none. */
export function EventOutcome({ event, webhook }: { event: EventSummary; webhook: Webhook }) {
  const { client, can, route } = useSession();
  const resource = useResource(
    async () => (await client.listDeliveries(webhook.id, { eventId: event.id })).deliveries[0] ?? null,
    [webhook.id, event.id],
    (latest) => (latest?.status === 'pending' ? 5000 : undefined),
  );
  const { reason, remedy } = explainMissingDelivery(event, webhook);
  const minuteAfter = new Date(Date.parse(event.createdAt) + 60_000).toISOString();
  const links = {
    recover: {
      label: 'Recover',
      href: route.href(`endpoints/${webhook.id}/recover`, {
        since: event.createdAt,
        until: minuteAfter,
        missed: 'true',
      }),
    },
    subscribe: { label: 'Change event types', href: route.href(`endpoints/${webhook.id}/settings`) },
  };

  return (
    <Loaded resource={resource}>
      {(delivery) =>
        delivery ? (
          <div class="outcome">
            <DeliveryBadge delivery={delivery} />
            <p>{summaryOf(delivery, event, webhook)}</p>
            <a href={route.href(`deliveries/${delivery.id}`)}>View delivery</a>
          </div>
        ) : (
          <div class="outcome">
            <Badge tone="neutral">Not sent</Badge>
            <p>{reason}</p>
            {can.manage && remedy && <a href={links[remedy].href}>{links[remedy].label}</a>}
          </div>
        )
      }
    </Loaded>
  );
}
