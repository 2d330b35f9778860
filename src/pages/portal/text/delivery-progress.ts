import { isSuccess } from '../../../rules/network/http-result.js';
import type { Attempt, Delivery, EventSummary, Webhook } from '../../shared/rest/types.js';
import { kindNames } from '../../shared/text/endpoint-name.js';
import { formatTime } from '../../shared/text/format.js';
import { inPlainWords } from '../../shared/text/refusals.js';

export const lastErrorOf = ({ lastError }: Delivery) => (lastError ? inPlainWords(lastError) : '');

/** What came back, in brief. A success has no status where it is an acknowledged pull, or a queue's or bucket's. */
export function answerOf(
  { statusCode, error }: Pick<Attempt, 'statusCode' | 'error'>,
  webhook?: Webhook,
): string {
  if (statusCode) return `HTTP ${statusCode}`;
  if (error) return inPlainWords(error).replace(/\.$/, '');
  return webhook?.pull ? 'Acknowledged' : 'Accepted';
}

/** How a delivery or a test that has no status arrived. */
export function arrivalAt(webhook: Webhook | null): string {
  if (!webhook) return 'accepted';
  return webhook.pull ? 'pulled and acknowledged' : `accepted by your ${kindNames[webhook.kind]}`;
}

/** An endpoint's success codes can change, so they decide only where the delivery's own record does not. */
export function hasSucceeded(attempt: Attempt, delivery: Delivery, successCodes: number[]): boolean {
  const { statusCode, error, series } = attempt;
  if (error || !statusCode) return !error;
  if (isSuccess(statusCode)) return true;
  const next = delivery.attempts[delivery.attempts.indexOf(attempt) + 1];
  if (next?.series === series) return false;
  if (!next && delivery.lastStatusCode) return delivery.status === 'delivered';
  return successCodes.includes(statusCode);
}

/** When a delivery that has not arrived in its present series did arrive before it was replayed. */
export function earlierArrival({ status, previouslyDeliveredAt }: Delivery): string | undefined {
  if (status === 'delivered' || !previouslyDeliveredAt) return undefined;
  return `The event did arrive on ${formatTime(previouslyDeliveredAt, 'second')}.`;
}

const isAhead = (time?: string) => time !== undefined && Date.parse(time) > Date.now();

/** Whether the delivery waits for nothing but the time of its next attempt, which can be brought forward. */
export function awaitsRetry({ waitingFor }: Delivery, webhook: Webhook, event: EventSummary): boolean {
  return waitingFor?.reason === 'retry' && webhook.status === 'active' && !event.cancelledAt;
}

/** What happens next to a pending delivery. `webhook` is null once the endpoint has been deleted. */
export function nextStep(
  { nextAttemptAt, waitingFor }: Delivery,
  webhook: Webhook | null,
  event?: EventSummary,
): string {
  if (!webhook) return 'It will not be tried again.';
  const { pull, pausedAt, status } = webhook;
  const isScheduled = isAhead(event?.deliverAt);
  if (!nextAttemptAt)
    return pull ? 'It has been pulled, and is not acknowledged yet.' : 'An attempt is under way.';
  if (pausedAt && !isScheduled) return 'It waits while sending to this endpoint is paused.';
  if (status === 'disabled' && !isAhead(nextAttemptAt))
    return 'It is due, and fails while the endpoint is disabled.';
  const { reason } = waitingFor ?? {};
  if (reason === 'order')
    return webhook.orderedByKey
      ? 'It waits for an earlier delivery with the same ordering key.'
      : 'It waits for an earlier delivery, since this endpoint gets its events in order.';
  if (reason === 'pull' && !isAhead(nextAttemptAt)) return 'It waits to be pulled.';
  if (reason === 'turn' && status === 'active')
    return webhook.batch ? 'It waits for its batch to leave.' : 'It is due, and waits its turn.';

  const upcoming = pull ? 'It can be pulled from' : 'The next attempt is due';
  const due = `${isScheduled ? 'It is scheduled for' : upcoming} ${formatTime(nextAttemptAt, 'second')}`;
  if (status === 'disabled') return `${due}, but only if the endpoint is enabled by then.`;
  return pausedAt ? `${due}, and waits longer if sending is still paused then.` : `${due}.`;
}
