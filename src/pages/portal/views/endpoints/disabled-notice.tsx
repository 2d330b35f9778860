import type { Client } from '../../../shared/rest/client.js';
import { RequestError } from '../../../shared/rest/request.js';
import type { DisabledReason, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useAction } from '../../../shared/state/use-action.js';
import { Button } from '../../../shared/ui/controls.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';
import { Time } from '../../../shared/ui/time.js';
import { disabledReasons } from '../../text/disabled-reasons.js';

/** For a link that has no key to bind the endpoint to. The endpoint keeps its own. */
async function enableByOperation(client: Client, webhookId: string, disabledReason: DisabledReason) {
  const { skipped } = await client.ended(
    await client.startOperation({ action: 'enable', filter: { webhookId, disabledReason } }),
  );
  const message = 'Its key has lapsed, or its org has as many active endpoints as it may';
  if (skipped > 0) throw new RequestError({ code: 'wrong_state', message, details: [] });
}

/** Says why an endpoint is disabled, and offers to enable it. */
export function DisabledNotice({ webhook }: { webhook: Webhook }) {
  return webhook.disabledReason && <Disabled webhook={webhook} reason={webhook.disabledReason} />;
}

function Disabled({ webhook: { id, missedSince }, reason }: { webhook: Webhook; reason: DisabledReason }) {
  const { client, can } = useSession();
  const enable = useAction(
    () => (can.manage ? client.enableWebhook(id) : enableByOperation(client, id, reason)),
    'Enable the endpoint',
  );
  const canEnable = can.seeData && (can.manage || (can.steer && !reason.startsWith('key_')));
  const { why, remedy } = disabledReasons[reason];
  const limit = !can.steer ? 'is read-only' : can.seeData ? 'has no key to give it' : 'hides data';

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
        {why} {remedy} {!canEnable && `This link ${limit}, so ask someone who can manage webhooks.`}{' '}
        {missedSince && (
          <>
            Afterwards you can recover what it has missed since{' '}
            <Time value={missedSince} precision="minute" />.
          </>
        )}
      </Notice>
      <Failure title="The endpoint was not enabled" error={enable.error} />
    </>
  );
}
