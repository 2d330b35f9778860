import { useLayoutEffect, useState } from 'preact/hooks';
import { MINUTE } from '../../../../rules/time.js';
import type { Client } from '../../../shared/rest/client.js';
import { RequestError } from '../../../shared/rest/request.js';
import type { DisabledReason, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useAction } from '../../../shared/state/use-action.js';
import { Button } from '../../../shared/ui/controls.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';
import { Time } from '../../../shared/ui/time.js';
import { disabledReasons } from '../../text/disabled-reasons.js';

/** Since when a disabled endpoint has been given nothing, which includes any failures that got it disabled. */
function outageStart({ disabledReason, disabledAt, failingSince, createdAt }: Webhook): string | undefined {
  if (!disabledReason) return undefined;
  const isForFailures = disabledReason === 'failing' || disabledReason === 'gone';
  // The first event to fail is a little older than its failure.
  if (isForFailures && failingSince) return new Date(Date.parse(failingSince) - MINUTE).toISOString();
  return disabledAt ?? createdAt;
}

/** Says why an endpoint is disabled and offers to enable it. Once it is, offers to recover the time that it was off. */
export function DisabledNotice({ webhook }: { webhook: Webhook }) {
  const { can, route } = useSession();
  // Enabling clears these times, so they are remembered here.
  const [since, setSince] = useState<string>();
  const start = outageStart(webhook);
  useLayoutEffect(() => {
    if (start) setSince(start);
  }, [start]);

  if (webhook.disabledReason) return <Disabled id={webhook.id} reason={webhook.disabledReason} />;
  if (!since || !can.steer) return null;
  const recover = route.href(`endpoints/${webhook.id}/recover`, { since, missed: 'true' });
  return (
    <Notice
      tone="good"
      title="The endpoint is enabled"
      action={
        <a class="button" href={recover} onClick={() => setSince(undefined)}>
          Recover missed events
        </a>
      }
    >
      What it has missed since <Time value={since} precision="minute" /> is sent only if you recover it.
    </Notice>
  );
}

/** For a link that has no key to bind the endpoint to. The endpoint keeps its own. */
async function enableByOperation(client: Client, webhookId: string, disabledReason: DisabledReason) {
  const { skipped } = await client.ended(
    await client.startOperation({ action: 'enable', filter: { webhookId, disabledReason } }),
  );
  const message = 'Its key has lapsed, or its org has as many active endpoints as it may';
  if (skipped > 0) throw new RequestError({ code: 'wrong_state', message, details: [] });
}

function Disabled({ id, reason }: { id: string; reason: DisabledReason }) {
  const { client, can } = useSession();
  const enable = useAction(
    () => (can.manage ? client.enableWebhook(id) : enableByOperation(client, id, reason)),
    'Enable the endpoint',
  );
  const canEnable = can.manage || (can.steer && !reason.startsWith('key_'));
  const { why, remedy } = disabledReasons[reason];
  const limit = can.steer ? 'has no key to give it' : 'is read-only';

  return (
    <>
      <Notice
        tone={reason === 'manual' ? 'neutral' : 'bad'}
        title="This endpoint is disabled"
        action={
          canEnable && (
            <Button kind="primary" isBusy={enable.isBusy} onClick={enable.run}>
              Enable endpoint
            </Button>
          )
        }
      >
        {why} {remedy} {!canEnable && `This link ${limit}, so ask someone who can manage webhooks.`}
      </Notice>
      <Failure title="The endpoint was not enabled" error={enable.error} />
    </>
  );
}
