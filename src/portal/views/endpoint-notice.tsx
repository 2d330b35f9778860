import type { Webhook } from '../rest/types.js';
import { useSession } from '../state/session.js';
import { useAction } from '../state/use-action.js';
import { disabledReasons } from '../text/disabled-reasons.js';
import { Button } from '../ui/controls.js';
import { Failure, Notice } from '../ui/notice.js';
import { Time } from '../ui/time.js';

/** Says why an endpoint gets nothing, and what to do about it. */
export function EndpointNotice({ webhook }: { webhook: Webhook }) {
  const { client, can, route } = useSession();
  const enable = useAction(() => client.enableWebhook(webhook.id));

  if (webhook.disabledReason) {
    const { why, remedy } = disabledReasons[webhook.disabledReason];
    return (
      <>
        <Notice
          tone={webhook.disabledReason === 'manual' ? 'neutral' : 'bad'}
          title="This endpoint is disabled"
          action={
            can.manage && (
              <Button kind="primary" isBusy={enable.isBusy} onClick={enable.run}>
                Enable endpoint
              </Button>
            )
          }
        >
          {why} {remedy} {!can.manage && 'This link is read-only, so ask someone who can manage webhooks.'}
        </Notice>
        <Failure title="The endpoint was not enabled" error={enable.error} />
      </>
    );
  }
  if (webhook.pausedAt) {
    return (
      <Notice tone="neutral" title="Sending to this endpoint is paused">
        Its deliveries wait until{' '}
        {webhook.pausedUntil ? (
          <Time value={webhook.pausedUntil} precision="minute" />
        ) : (
          'the pause is lifted'
        )}
        .
      </Notice>
    );
  }
  if (enable.result && !webhook.failingSince) {
    const recover = route.href(`endpoints/${webhook.id}/recover`, { missed: 'true' });
    return (
      <Notice
        tone="good"
        title="The endpoint is enabled"
        action={
          <a class="button" href={recover}>
            Recover missed events
          </a>
        }
      >
        Events from while it was disabled are sent only if you recover them.
      </Notice>
    );
  }
  if (!webhook.failingSince) return null;
  return (
    <Notice tone="warn" title="Deliveries are failing">
      Every attempt since <Time value={webhook.failingSince} precision="minute" /> has failed. After five days
      without a success the endpoint is disabled.
    </Notice>
  );
}
