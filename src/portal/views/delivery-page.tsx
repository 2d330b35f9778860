import { bodyFormatOf } from '../../rules/body-format.js';
import { orNull } from '../rest/client.js';
import type { Delivery, EventSummary, SentFormat, Webhook } from '../rest/types.js';
import { useSession } from '../state/session.js';
import { useAction } from '../state/use-action.js';
import { useResource } from '../state/use-resource.js';
import { lastErrorOf, nextStep } from '../text/delivery-progress.js';
import { adviceFor, isSuccess } from '../text/status-codes.js';
import { DeliveryBadge } from '../ui/badges.js';
import { Card, Facts } from '../ui/card.js';
import { Button } from '../ui/controls.js';
import { Icon } from '../ui/icon.js';
import { Failure, Notice } from '../ui/notice.js';
import { PageHeader } from '../ui/page-header.js';
import { Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { Attempts } from './attempts.js';
import { EndpointNotice } from './endpoint-notice.js';
import { Payload } from './payload.js';

export function DeliveryPage({ id }: { id: string }) {
  const { client } = useSession();
  const resource = useResource(
    () => client.getDelivery(id),
    [id],
    (latest) => (latest?.status === 'pending' ? 2000 : 15_000),
  );
  return <Loaded resource={resource}>{(delivery) => <DeliveryDetails delivery={delivery} />}</Loaded>;
}

/** The form of the latest attempt that recorded one, or else that in which the endpoint would be sent it now. */
function formatOf({ attempts }: Delivery, webhook?: Webhook): SentFormat | undefined {
  return attempts.findLast(({ format }) => format)?.format ?? (webhook && bodyFormatOf(webhook));
}

function DeliveryDetails({ delivery }: { delivery: Delivery }) {
  const { client, can, route } = useSession();
  const { webhookId, eventId } = delivery;
  // A delivery outlives both its endpoint and its event.
  const related = useResource(async () => {
    const [webhook, event] = await Promise.all([
      client.getWebhook(webhookId).catch(orNull),
      client.getEvent(eventId).catch(orNull),
    ]);
    return { webhook, event };
  }, [webhookId, eventId]);
  const replay = useAction(() => client.replay(webhookId, eventId));
  const { webhook, event } = related.value ?? {};
  const canReplay =
    can.manage &&
    delivery.status !== 'pending' &&
    webhook?.status === 'active' &&
    event &&
    !event.cancelledAt;

  return (
    <>
      <PageHeader
        title={delivery.eventType}
        back={{ href: route.href(`endpoints/${webhookId}`), label: 'Deliveries' }}
        badge={
          <span role="status">
            <DeliveryBadge delivery={delivery} />
          </span>
        }
        actions={
          canReplay && (
            <Button kind="primary" isBusy={replay.isBusy} onClick={replay.run}>
              <Icon name="replay" />
              Replay
            </Button>
          )
        }
      />
      <Failure title="The delivery was not replayed" error={replay.error} />
      {webhook?.status === 'disabled' && <EndpointNotice webhook={webhook} />}
      <Verdict delivery={delivery} event={event ?? undefined} webhook={webhook ?? undefined} />
      <div class="card">
        <Facts
          of={{
            Endpoint: webhook === null ? 'Deleted' : <span class="clamped">{webhook?.url ?? '…'}</span>,
            'Event ID': (
              <a href={route.href(`events/${eventId}`)}>
                <code>{eventId}</code>
              </a>
            ),
            Created: <Time value={delivery.createdAt} />,
          }}
        />
      </div>
      <div class="columns">
        <Attempts attempts={delivery.attempts} />
        <div class="stack">
          <Loaded resource={related}>
            {() =>
              event ? (
                <Payload event={event} format={formatOf(delivery, webhook ?? undefined)} />
              ) : (
                <Card
                  title="Payload"
                  hint="This event is no longer kept, so it cannot be shown or replayed."
                />
              )
            }
          </Loaded>
        </div>
      </div>
    </>
  );
}

/** Where a delivery that has not arrived stands, and what happens next. */
function Verdict({
  delivery,
  event,
  webhook,
}: {
  delivery: Delivery;
  event?: EventSummary;
  webhook?: Webhook;
}) {
  const { status, lastStatusCode } = delivery;
  if (event?.cancelledAt)
    return (
      <Notice tone="neutral" title="This event was cancelled">
        It cannot be sent again.
      </Notice>
    );
  if (status === 'delivered') return null;
  const advice = lastStatusCode !== undefined && !isSuccess(lastStatusCode) && adviceFor(lastStatusCode);
  const isFailed = status === 'failed';
  return (
    <Notice
      tone={isFailed ? 'bad' : 'warn'}
      title={isFailed ? 'This delivery failed and will not be retried' : 'Not delivered yet'}
    >
      {lastErrorOf(delivery)} {advice} {!isFailed && nextStep(delivery, event, webhook)}
    </Notice>
  );
}
