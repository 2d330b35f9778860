import { isSuccess } from '../../../../rules/network/http-result.js';
import { timeOf } from '../../../../rules/ids.js';
import { orNull } from '../../../shared/rest/client.js';
import type { Delivery, EventSummary, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useAction } from '../../../shared/state/use-action.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { nameOf } from '../../../shared/text/endpoint-name.js';
import { DeliveryBadge } from '../../../shared/ui/badges.js';
import { Card, Facts } from '../../../shared/ui/card.js';
import { Button } from '../../../shared/ui/controls.js';
import { Icon } from '../../../shared/ui/icon.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';
import { PageHeader } from '../../../shared/ui/page-header.js';
import { Loaded } from '../../../shared/ui/states.js';
import { Time } from '../../../shared/ui/time.js';
import { adviceForError } from '../../text/connection-errors.js';
import { awaitsRetry, earlierArrival, lastErrorOf, nextStep } from '../../text/delivery-progress.js';
import { adviceFor } from '../../text/status-codes.js';
import { DisabledNotice } from '../endpoints/disabled-notice.js';
import { MissedNotice } from '../endpoints/missed-notice.js';
import { SentPayload } from '../events/payload.js';
import { Attempts } from './attempts.js';
import { InTheWay, SkipButton } from './skip.js';

export function DeliveryPage({ id }: { id: string }) {
  const { client } = useSession();
  const resource = useResource(
    () => client.getDelivery(id),
    [id],
    (latest) => (latest?.status === 'pending' ? 2000 : 15_000),
  );
  return <Loaded resource={resource}>{(delivery) => <DeliveryDetails delivery={delivery} />}</Loaded>;
}

function DeliveryDetails({ delivery }: { delivery: Delivery }) {
  const { client, can, route } = useSession();
  const { webhookId, eventId } = delivery;
  // A delivery outlives both its endpoint and its event.
  const { value: webhook } = useResource(
    () => client.getWebhook(webhookId).catch(orNull),
    [webhookId],
    () => 5000,
  );
  const stored = useResource(() => client.getEvent(eventId).catch(orNull), [eventId]);
  const event = stored.value;
  const replay = useAction(() => client.replay(webhookId, eventId), 'Start the replay');
  const canReplay =
    can.manage &&
    delivery.status !== 'pending' &&
    webhook?.status === 'active' &&
    event &&
    !event.cancelledAt;
  const retry = useAction(() => client.retryDelivery(delivery.id), 'Ask for a retry');
  const canRetry = can.steer && webhook && event && awaitsRetry(delivery, webhook, event);
  const isInOrder = Boolean(webhook?.ordered) || webhook?.orderedByKey;
  const canSkip = isInOrder && delivery.waitingFor && delivery.waitingFor.reason !== 'attempt';
  // The address carries the search that found this delivery.
  const back =
    webhook === null
      ? { href: route.href('endpoints'), label: 'Endpoints' }
      : { href: route.href(`endpoints/${webhookId}`, route.query), label: 'Deliveries' };

  return (
    <>
      <PageHeader
        title={delivery.eventType}
        back={back}
        badge={
          <span role="status">
            <DeliveryBadge delivery={delivery} />
          </span>
        }
        actions={
          <>
            {canSkip && <SkipButton label="Skip" deliveryId={delivery.id} />}
            {canRetry ? (
              <Button kind="primary" isBusy={retry.isBusy} onClick={retry.run}>
                <Icon name="replay" />
                Retry now
              </Button>
            ) : (
              canReplay && (
                <Button kind="primary" isBusy={replay.isBusy} onClick={replay.run}>
                  <Icon name="replay" />
                  Replay
                </Button>
              )
            )}
          </>
        }
      />
      <Failure title="The delivery was not replayed" error={replay.error} />
      <Failure title="The delivery was not retried" error={retry.error} />
      {webhook && <DisabledNotice webhook={webhook} />}
      <Verdict delivery={delivery} event={event ?? undefined} webhook={webhook} />
      {webhook && delivery.status === 'failed' && <MissedNotice webhook={webhook} />}
      <div class="card">
        <Facts
          of={{
            Endpoint:
              webhook === null ? 'Deleted' : <span class="clamped">{webhook ? nameOf(webhook) : '…'}</span>,
            'Event ID': (
              <a href={route.href(`events/${eventId}`)}>
                <code>{eventId}</code>
              </a>
            ),
            'Event created': <Time value={timeOf(eventId).toISOString()} />,
            'Ordering key': event?.orderingKey && <bdi>{event.orderingKey}</bdi>,
          }}
        />
      </div>
      <div class="columns">
        <Attempts delivery={delivery} webhook={webhook ?? undefined} />
        <div class="stack">
          <Loaded resource={stored}>
            {() =>
              event ? (
                <SentPayload event={event} delivery={delivery} webhook={webhook ?? undefined} />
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
  /** Null once it has been deleted. */
  webhook?: Webhook | null;
}) {
  const { status, lastStatusCode, lastError } = delivery;
  const arrival = earlierArrival(delivery);
  if (event?.cancelledAt)
    return (
      <Notice tone="neutral" title="This event was cancelled">
        {arrival} It cannot be sent again.
      </Notice>
    );
  if (webhook === null)
    return (
      <Notice tone="neutral" title="This endpoint was deleted">
        {arrival}{' '}
        {status === 'delivered' || arrival
          ? 'The event cannot be sent to it again.'
          : 'The event did not arrive, and will not be tried again.'}
      </Notice>
    );
  if (status === 'delivered') return null;
  const advice =
    adviceForError(lastError) ??
    (lastStatusCode !== undefined && !isSuccess(lastStatusCode) && adviceFor(lastStatusCode));
  const isFailed = status === 'failed';
  const titles = arrival
    ? { failed: 'The replay failed and will not be retried', pending: 'The replay has not arrived yet' }
    : { failed: 'This delivery failed and will not be retried', pending: 'Not delivered yet' };
  return (
    <Notice
      tone={isFailed && !arrival ? 'bad' : 'warn'}
      title={titles[status]}
      action={<InTheWay delivery={delivery} />}
    >
      {arrival && `${arrival} `}
      {lastErrorOf(delivery)} {advice} {!isFailed && webhook && nextStep(delivery, webhook, event)}
    </Notice>
  );
}
