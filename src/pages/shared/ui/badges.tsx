import type { Delivery, Webhook } from '../rest/types.js';
import type { Tone } from './notice.js';

export function Badge({ tone, children }: { tone: Tone; children: string }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function EndpointBadge({ webhook }: { webhook: Webhook }) {
  if (webhook.status === 'disabled') {
    return <Badge tone={webhook.disabledReason === 'manual' ? 'neutral' : 'bad'}>Disabled</Badge>;
  }
  if (webhook.pausedAt) return <Badge tone="neutral">Paused</Badge>;
  return webhook.failingSince ? <Badge tone="warn">Failing</Badge> : <Badge tone="good">Active</Badge>;
}

export function DeliveryBadge({ delivery: { status, previouslyDeliveredAt } }: { delivery: Delivery }) {
  if (status === 'delivered') return <Badge tone="good">Delivered</Badge>;
  if (previouslyDeliveredAt)
    return <Badge tone="warn">{status === 'failed' ? 'Replay failed' : 'Replay pending'}</Badge>;
  if (status === 'failed') return <Badge tone="bad">Failed</Badge>;
  return <Badge tone="warn">Pending</Badge>;
}
