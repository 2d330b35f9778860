import { matchesEventType } from '../../rules/event-types.js';
import type { EventSummary, Webhook } from '../rest/types.js';
import { formatTime } from './format.js';

export interface Explanation {
  reason: string;
  /** What may still get it sent: a recovery that includes missed events, or first a wider subscription. */
  remedy?: 'recover' | 'subscribe';
}

/** Why an event has no delivery at an endpoint. Past settings are not kept, so it claims no more than is known. */
export function explainMissingDelivery(event: EventSummary, webhook: Webhook): Explanation {
  if (event.cancelledAt) return { reason: 'It was not sent here, and has since been cancelled.' };
  if (!matchesEventType(webhook.eventTypes, event.type)) {
    return { reason: `This endpoint is not subscribed to ${event.type}.`, remedy: 'subscribe' };
  }
  const { channels } = webhook;
  if (channels.length > 0 && !channels.some((channel) => event.channels.includes(channel))) {
    return { reason: `The event is in none of this endpoint’s channels: ${channels.join(', ')}.` };
  }
  return { reason: reasonDespiteSubscription(event, webhook), remedy: 'recover' };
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
  return 'This endpoint was disabled when the event happened, or its event types, channels or filter have changed since.';
}
