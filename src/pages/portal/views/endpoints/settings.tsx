import { bodyFormatOf } from '../../../../rules/delivery/body-format.js';
import type { Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { kindNames, nameOf } from '../../../shared/text/endpoint-name.js';
import { plural } from '../../../shared/text/format.js';
import { Card, Facts } from '../../../shared/ui/card.js';
import { Confirm } from '../../../shared/ui/confirm.js';
import { DialogButton } from '../../../shared/ui/dialog.js';
import { Loaded } from '../../../shared/ui/states.js';
import { Time } from '../../../shared/ui/time.js';
import { useEditedWebhook } from '../../state/use-edited-webhook.js';
import { EndpointForm } from './endpoint-form.js';
import { CertificateList } from './options/certificate-list.js';

const payloadForms = {
  envelope: '',
  thin: 'Sent without the event’s data',
  raw: 'The event’s data alone',
  cloudevents: 'A CloudEvent',
  transformed: 'Made by a transform',
};

/** What the form holds, for a link that cannot edit all of it. */
function editableFactsOf(webhook: Webhook) {
  const { auth, tls, destination: { sqs, eventBridge, s3, rabbitmq } = {} } = webhook;
  const aws = (sqs ?? eventBridge ?? s3)?.credentials;
  return {
    [kindNames[webhook.kind]]: !webhook.pull && nameOf(webhook),
    'Routing key': rabbitmq?.exchange && rabbitmq.routingKey,
    'Signs in as': rabbitmq?.username || aws?.roleArn || aws?.accessKeyId,
    Description: webhook.description,
    'Events to send': webhook.eventTypes.join(', ') || 'All events',
    'Contact email': webhook.contactEmail,
    Channels: webhook.channels.join(', '),
    Filter: webhook.filter && <code>{webhook.filter}</code>,
    'Custom headers': Object.keys(webhook.headers).join(', '),
    'Basic authentication as': auth?.basic?.username,
    'OAuth 2': auth?.oauth2 && `${auth.oauth2.clientId} at ${auth.oauth2.tokenUrl}`,
    'Client certificate': tls?.clientCertificate && <CertificateList pem={tls.clientCertificate} />,
    'Certificate authority': tls?.ca && <CertificateList pem={tls.ca} />,
    'Also counted as delivered': webhook.successCodes.join(', '),
    Answers: webhook.keepResponses && 'Kept',
    Order: webhook.orderedByKey ? 'In order for each key' : webhook.ordered && 'One at a time, in order',
    Batches: webhook.batch && `Up to ${plural(webhook.batch.maxEvents, 'event')}`,
    'Rate limit': webhook.rateLimit && `${plural(webhook.rateLimit, 'request')} a second`,
    Concurrency: webhook.maxConcurrency && `${plural(webhook.maxConcurrency, 'request')} at once`,
    Timeout: webhook.timeoutSeconds && plural(webhook.timeoutSeconds, 'second'),
  };
}

export function Settings({ webhook }: { webhook: Webhook }) {
  const { can } = useSession();
  const details = {
    'Endpoint ID': <code>{webhook.id}</code>,
    Added: <Time value={webhook.createdAt} precision="minute" />,
    'Last changed': <Time value={webhook.updatedAt} precision="minute" />,
    'Disabled since': webhook.disabledAt && <Time value={webhook.disabledAt} precision="minute" />,
    'Extra signatures': webhook.signatures.join(', '),
    'Custom signature': webhook.customSignature?.header,
    Payload: payloadForms[bodyFormatOf(webhook)],
  };

  if (!can.manage) {
    return (
      <Card title="Details">
        <Facts of={{ ...editableFactsOf(webhook), ...details }} />
      </Card>
    );
  }
  return (
    <div class="columns with-aside">
      <Edit webhook={webhook} />
      <div class="stack">
        <Card title="Details">
          <Facts of={can.direct ? details : { ...editableFactsOf(webhook), ...details }} />
        </Card>
        <StopSending webhook={webhook} />
      </div>
    </div>
  );
}

function Edit({ webhook: polled }: { webhook: Webhook }) {
  const { client } = useSession();
  const catalog = useResource(() => client.listEventTypes(), []);
  const { webhook, reload, save } = useEditedWebhook(polled);

  return (
    <Card title="Edit endpoint">
      <Loaded resource={catalog}>
        {(types) => (
          <EndpointForm
            webhook={webhook}
            reload={reload}
            catalog={types}
            submitLabel="Save changes"
            onSave={save}
          />
        )}
      </Loaded>
    </Card>
  );
}

function StopSending({ webhook }: { webhook: Webhook }) {
  const { client, route, shelf } = useSession();
  const disable = () => client.disableWebhook(webhook.id);
  const remove = async () => {
    await client.deleteWebhook(webhook.id);
    shelf.discardForms(webhook.id);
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
              <Confirm
                label="Disable endpoint"
                kind="danger"
                failure="It was not disabled"
                perform={disable}
                close={close}
              >
                <p class="muted">
                  It gets no new events. A pending delivery fails if it comes due while the endpoint is
                  disabled, and otherwise carries on. After enabling it again, you can recover what failed or
                  was missed.
                </p>
              </Confirm>
            )}
          </DialogButton>
        )}
        <DialogButton label="Delete" kind="danger" title="Delete this endpoint?">
          {(close) => (
            <Confirm
              label="Delete endpoint"
              kind="danger"
              failure="It was not deleted"
              perform={remove}
              close={close}
            >
              <p class="muted">
                Nothing more is sent to it, its pending deliveries fail, and its secret is lost. This cannot
                be undone.
              </p>
            </Confirm>
          )}
        </DialogButton>
      </div>
    </Card>
  );
}
