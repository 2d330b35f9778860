import { useState } from 'preact/hooks';
import { bodyFormatOf } from '../../rules/body-format.js';
import type { Webhook } from '../rest/types.js';
import { useSession } from '../state/session.js';
import { useAction } from '../state/use-action.js';
import { useResource } from '../state/use-resource.js';
import { plural } from '../text/format.js';
import { Card, Facts } from '../ui/card.js';
import { Button } from '../ui/controls.js';
import { DialogButton } from '../ui/dialog.js';
import { Failure } from '../ui/notice.js';
import { Loaded } from '../ui/states.js';
import { Time } from '../ui/time.js';
import { EndpointForm } from './endpoint-form.js';

const payloadForms = {
  envelope: '',
  thin: 'Sent without the event’s data',
  raw: 'The event’s data alone',
  transformed: 'Made by a transform',
};

export function Settings({ webhook }: { webhook: Webhook }) {
  const { can } = useSession();
  const details = {
    'Endpoint ID': <code>{webhook.id}</code>,
    Added: <Time value={webhook.createdAt} precision="minute" />,
    'Last changed': <Time value={webhook.updatedAt} precision="minute" />,
    'Disabled since': webhook.disabledAt && <Time value={webhook.disabledAt} precision="minute" />,
    Channels: webhook.channels.join(', '),
    Filter: webhook.filter && <code>{webhook.filter}</code>,
    'Custom headers': Object.keys(webhook.headers).join(', '),
    'Extra signatures': webhook.signatures.join(', '),
    'Custom signature': webhook.customSignature?.header,
    'Also counted as delivered': webhook.successCodes.join(', '),
    Payload: payloadForms[bodyFormatOf(webhook)],
    Order: webhook.ordered && 'One at a time, in order',
    'Rate limit': webhook.rateLimit && `${plural(webhook.rateLimit, 'request')} a second`,
    Concurrency: webhook.maxConcurrency && `${plural(webhook.maxConcurrency, 'request')} at once`,
  };

  if (!can.manage) {
    const editable = {
      URL: webhook.url,
      Description: webhook.description,
      'Events to send': webhook.eventTypes.join(', ') || 'All events',
      'Contact email': webhook.contactEmail,
    };
    return (
      <Card title="Details">
        <Facts of={{ ...editable, ...details }} />
      </Card>
    );
  }
  return (
    <div class="columns with-aside">
      <Edit webhook={webhook} />
      <div class="stack">
        <Card title="Details">
          <Facts of={details} />
        </Card>
        <StopSending webhook={webhook} />
      </div>
    </div>
  );
}

function Edit({ webhook: polled }: { webhook: Webhook }) {
  const { client } = useSession();
  const catalog = useResource(() => client.listEventTypes(), []);
  // What the form has read or saved may be newer than the page's last poll.
  const [answered, setAnswered] = useState(polled);
  const webhook = Date.parse(answered.updatedAt) > Date.parse(polled.updatedAt) ? answered : polled;

  function follow(answer: Webhook) {
    setAnswered(answer);
    return answer;
  }

  return (
    <Card title="Edit endpoint">
      <Loaded resource={catalog}>
        {(types) => (
          <EndpointForm
            webhook={webhook}
            reload={() => client.getWebhook(webhook.id).then(follow)}
            catalog={types}
            submitLabel="Save changes"
            onSave={(changes) => client.updateWebhook(webhook.id, changes).then(follow)}
          />
        )}
      </Loaded>
    </Card>
  );
}

function StopSending({ webhook }: { webhook: Webhook }) {
  const { client, route } = useSession();
  const disable = () => client.disableWebhook(webhook.id);
  const remove = async () => {
    await client.deleteWebhook(webhook.id);
    route.go(route.href('endpoints'), 'replace');
  };

  return (
    <Card
      title="Stop sending"
      hint="A disabled endpoint keeps its secret and history, and can be enabled again."
    >
      <div class="actions">
        {webhook.status === 'active' && (
          <DialogButton label="Disable" title="Disable this endpoint?">
            {(close) => (
              <Confirm label="Disable endpoint" perform={disable} close={close}>
                It gets no new events. A pending delivery fails if it comes due while the endpoint is
                disabled, and otherwise carries on. After enabling it again, you can recover what failed or
                was missed.
              </Confirm>
            )}
          </DialogButton>
        )}
        <DialogButton label="Delete" kind="danger" title="Delete this endpoint?">
          {(close) => (
            <Confirm label="Delete endpoint" perform={remove} close={close}>
              Nothing more is sent to it, its pending deliveries fail, and its secret is lost. This cannot be
              undone.
            </Confirm>
          )}
        </DialogButton>
      </div>
    </Card>
  );
}

interface ConfirmProps {
  label: string;
  perform: () => Promise<unknown>;
  close: () => void;
  children: string;
}

function Confirm({ label, perform, close, children }: ConfirmProps) {
  const action = useAction(() => perform().then(close));
  return (
    <div class="stack">
      <p class="muted">{children}</p>
      <Failure title="That did not work" error={action.error} />
      <div class="actions end">
        <Button onClick={close}>Cancel</Button>
        <Button kind="danger" isBusy={action.isBusy} onClick={action.run}>
          {label}
        </Button>
      </div>
    </div>
  );
}
