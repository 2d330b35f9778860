import { matchesEventType } from '../../../../rules/filter/event-types.js';
import type { Query } from '../../../shared/rest/request.js';
import type { Delivery, EventSummary, Outcomes, Skip, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useAction } from '../../../shared/state/use-action.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { plural } from '../../../shared/text/format.js';
import { Badge, DeliveryBadge } from '../../../shared/ui/badges.js';
import { Button } from '../../../shared/ui/controls.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';
import { Empty, Loaded } from '../../../shared/ui/states.js';
import { arrivalAt, earlierArrival, lastErrorOf, nextStep } from '../../text/delivery-progress.js';
import { explainSkip } from '../../text/skip-reasons.js';
import { InTheWay } from '../deliveries/skip.js';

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

export const pollWhilePending = (outcomes?: Outcomes) =>
  outcomes?.deliveries.some(({ status }) => status === 'pending') ? 3000 : undefined;

function summaryOf(delivery: Delivery, event: EventSummary, webhook: Webhook | null): string {
  const { status, attemptCount, lastStatusCode } = delivery;
  if (status === 'delivered')
    return lastStatusCode ? `Your server answered HTTP ${lastStatusCode}.` : `It was ${arrivalAt(webhook)}.`;
  const next =
    status === 'pending'
      ? nextStep(delivery, webhook, event)
      : `It ended after ${plural(attemptCount, 'attempt')}.`;
  const arrival = earlierArrival(delivery);
  return `${arrival ? `${arrival} Then it was replayed. ` : ''}${lastErrorOf(delivery)} ${next}`;
}

interface SentProps {
  event: EventSummary;
  delivery: Delivery;
  /** Null once it has been deleted. */
  webhook: Webhook | null;
  /** The search of deliveries to come back to. */
  search?: Query;
}

export function Sent({ event, delivery, webhook, search }: SentProps) {
  const { route } = useSession();
  return (
    <>
      <div class="outcome">
        <DeliveryBadge delivery={delivery} />
        <p>{summaryOf(delivery, event, webhook)}</p>
        <a href={route.href(`deliveries/${delivery.id}`, search)}>View delivery</a>
      </div>
      <InTheWay delivery={delivery} />
    </>
  );
}

function obstacleTo(event: EventSummary, webhook: Webhook): string | undefined {
  if (event.cancelledAt) return 'The event has since been cancelled, so it cannot be sent.';
  return webhook.status === 'disabled' ? 'It cannot be sent while the endpoint is disabled.' : undefined;
}

function NotSent({ event, skip, webhook }: { event: EventSummary; skip: Skip; webhook: Webhook }) {
  const { client, can, route } = useSession();
  const send = useAction(() => client.sendMissed(webhook.id, event.id), 'Queue the event');
  const obstacle = obstacleTo(event, webhook);
  const isUnsubscribed =
    skip.reason === 'not_subscribed' && !matchesEventType(webhook.eventTypes, event.type);

  return (
    <>
      <div class="outcome">
        <Badge tone="neutral">Not sent</Badge>
        <p>
          {explainSkip(skip, event)} {obstacle}
        </p>
        {can.direct && isUnsubscribed && (
          <a href={route.href(`endpoints/${webhook.id}/settings`)}>Change event types</a>
        )}
        {can.direct && !obstacle && (
          <Button isBusy={send.isBusy} onClick={send.run}>
            Send this event
          </Button>
        )}
      </div>
      <Failure title="The event was not sent" error={send.error} />
    </>
  );
}

interface OutcomeProps {
  event: EventSummary;
  webhook: Webhook;
  outcomes: Outcomes;
  search?: Query;
}

/** What became of one event at one endpoint: its delivery, or why there is none. */
export function Outcome({ event, webhook, outcomes, search }: OutcomeProps) {
  const isHere = ({ webhookId }: Delivery | Skip) => webhookId === webhook.id;
  const [delivery, skip] = [outcomes.deliveries.find(isHere), outcomes.skipped.find(isHere)];
  if (delivery) return <Sent event={event} delivery={delivery} webhook={webhook} search={search} />;
  return (
    <NotSent event={event} skip={skip ?? { webhookId: webhook.id, reason: 'unknown' }} webhook={webhook} />
  );
}

/** The same, among the results of a search of that endpoint's deliveries. */
export function OutcomeAtEndpoint({ event, webhook }: { event: EventSummary; webhook: Webhook }) {
  const { client, route } = useSession();
  const resource = useResource(() => client.getOutcomes(event.id), [event.id], pollWhilePending);
  return (
    <Loaded resource={resource}>
      {(outcomes) => <Outcome event={event} webhook={webhook} outcomes={outcomes} search={route.query} />}
    </Loaded>
  );
}
