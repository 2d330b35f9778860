import type { Delivery, EventSummary, Webhook } from '../rest/types.js';
import { formatTime } from './format.js';

export const lastErrorOf = ({ lastError }: Delivery) => lastError?.replace(/\.?$/, '.') ?? '';

/** What happens next to a pending delivery. */
export function nextStep({ nextAttemptAt }: Delivery, event?: EventSummary, webhook?: Webhook): string {
  const isScheduled = event?.deliverAt !== undefined && Date.parse(event.deliverAt) > Date.now();
  if (webhook?.pausedAt && !isScheduled) return 'It waits while sending to this endpoint is paused.';
  if (!nextAttemptAt) return 'An attempt is under way.';
  const due = `${isScheduled ? 'It is scheduled for' : 'The next attempt is due'} ${formatTime(nextAttemptAt, 'second')}`;
  if (webhook?.status === 'disabled') return `${due}, but only if the endpoint is enabled by then.`;
  return webhook?.pausedAt ? `${due}, and waits longer if sending is still paused then.` : `${due}.`;
}
