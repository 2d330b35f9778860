import { matchesEventType } from '../../rules/event-types.js';
import type { EventSummary, Webhook } from '../rest/types.js';
import { formatTime } from './format.js';

export interface Explanation {
  reason: string;
  /** A recovery that includes missed events may still send it. */
  isRecoverable: boolean;
}

/** Why an event has no delivery at an endpoint. Past settings are not kept, so it claims no more than is known. */
export function explainMissingDelivery(event: EventSummary, webhook: Webhook): Explanation {
  const isSubscribed = matchesEventType(webhook.eventTypes, event.type);
  if (!isSubscribed) {
    return { reason: `This endpoint is not subscribed to ${event.type}.`, isRecoverable: false };
  }
  return { reason: reasonDespiteSubscription(event, webhook), isRecoverable: true };
}

function reasonDespiteSubscription(event: EventSummary, webhook: Webhook): string {
  if (Date.parse(event.createdAt) < Date.parse(webhook.createdAt)) {
    return `This endpoint was added after the event, on ${formatTime(webhook.createdAt)}.`;
  }
  if (webhook.filter) {
    return 'Either the event’s data did not pass this endpoint’s filter, or the endpoint was disabled or set up differently at the time.';
  }
  if (webhook.status === 'disabled')
    return 'This endpoint is disabled, and a disabled endpoint is sent nothing.';
  return 'This endpoint was disabled when the event happened, or its event types or filter have changed since.';
}
