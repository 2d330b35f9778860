import { useState } from 'preact/hooks';
import type { CreatedWebhook, WebhookFields } from '../rest/types.js';
import { useSession } from '../state/session.js';
import { useResource } from '../state/use-resource.js';
import { Button } from '../ui/controls.js';
import { PageHeader } from '../ui/page-header.js';
import { Loaded } from '../ui/states.js';
import { EndpointForm } from './endpoint-form.js';
import { NewSecret } from './new-secret.js';

const blank: WebhookFields = { url: '', description: '', eventTypes: [] };

export function NewEndpoint() {
  const { client, route } = useSession();
  const catalog = useResource(() => client.listEventTypes(), []);
  const [created, setCreated] = useState<CreatedWebhook>();

  if (created) {
    const { eventTypes } = created.webhook;
    return (
      <div class="stack narrow" key="created">
        <PageHeader title="Endpoint added">
          Events are sent to it from now on
          {eventTypes.length > 0 && `, of these types: ${eventTypes.join(', ')}`}.
        </PageHeader>
        <div class="card">
          <NewSecret secret={created.secret} />
          <div class="actions">
            <Button
              kind="primary"
              onClick={() => route.go(route.href(`endpoints/${created.webhook.id}`), 'replace')}
            >
              I have stored the secret
            </Button>
          </div>
        </div>
      </div>
    );
  }

  return (
    <div class="stack narrow">
      <PageHeader title="Add an endpoint" back={{ href: route.href('endpoints'), label: 'Endpoints' }} />
      <div class="card">
        <Loaded resource={catalog}>
          {(types) => (
            <EndpointForm
              initial={blank}
              catalog={types}
              submitLabel="Add endpoint"
              // A field that was left alone is not sent, so that it takes the installation's default.
              onSave={async (changes) => setCreated(await client.createWebhook(changes))}
            >
              <a class="button" href={route.href('endpoints')}>
                Cancel
              </a>
            </EndpointForm>
          )}
        </Loaded>
      </div>
    </div>
  );
}
