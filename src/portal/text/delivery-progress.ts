import type { Delivery, Webhook } from '../rest/types.js';
import { formatTime } from './format.js';

export const lastErrorOf = ({ lastError }: Delivery) => lastError?.replace(/\.?$/, '.') ?? '';

/** What happens next to a pending delivery. */
export function nextStep({ nextAttemptAt }: Delivery, webhook?: Webhook): string {
  if (!nextAttemptAt) return 'An attempt is under way.';
  const due = `The next attempt is due ${formatTime(nextAttemptAt, 'second')}`;
  return webhook?.status === 'disabled' ? `${due}, but only if the endpoint is enabled by then.` : `${due}.`;
}
