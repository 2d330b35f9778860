import { AlreadyAdded } from '../../../shared/rest/changes.js';
import { refusal } from '../../../shared/rest/request.js';
import type { CreatedWebhook, WebhookChanges } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { nameOf } from '../../../shared/text/endpoint-name.js';
import { PageHeader } from '../../../shared/ui/page-header.js';
import { Loaded } from '../../../shared/ui/states.js';
import { EndpointForm, newEndpointForm } from './endpoint-form.js';

function secretsOf({ secret, pullToken }: CreatedWebhook) {
  return {
    values: { 'Signing secret': secret, ...(pullToken && { 'Pull token': pullToken }) },
    purpose: pullToken && 'The token pulls your messages, and the signing secret verifies them.',
  };
}

function noteOn({ webhook: { eventTypes, pull } }: CreatedWebhook): string {
  const types = eventTypes.length > 0 ? `, of these types: ${eventTypes.join(', ')}` : '';
  return pull
    ? `Events wait to be pulled from now on${types}. The next page says how.`
    : `Events are sent to it from now on${types}.`;
}

export function NewEndpoint() {
  const { client, route, shelf, showSecret } = useSession();
  const catalog = useResource(() => client.listEventTypes(), []);
  const discard = () => shelf.discardForms(newEndpointForm);

  function showEarlier(error: unknown): never {
    if (!(error instanceof AlreadyAdded)) throw error;
    const earlier = JSON.parse(error.answer) as CreatedWebhook;
    const name = nameOf(earlier.webhook);
    showSecret({ title: 'Your earlier try had added an endpoint', note: name, ...secretsOf(earlier) });
    throw refusal(
      [],
      `Your earlier try had added ${name}, without what you have changed since. Edit that endpoint, or send the form again to add a second.`,
    );
  }

  // A field that was left alone is not sent, so that it takes the installation's default.
  async function add(fields: WebhookChanges) {
    const added = await client.createWebhook(fields).catch(showEarlier);
    discard();
    showSecret({ title: 'Endpoint added', note: noteOn(added), ...secretsOf(added) });
    route.go(route.href(`endpoints/${added.webhook.id}${added.pullToken ? '/pull' : ''}`), 'replace');
  }

  return (
    <div class="stack narrow">
      <PageHeader title="Add an endpoint" back={{ href: route.href('endpoints'), label: 'Endpoints' }} />
      <div class="card">
        <Loaded resource={catalog}>
          {(types) => (
            <EndpointForm catalog={types} submitLabel="Add endpoint" onSave={add}>
              <a class="button" href={route.href('endpoints')} onClick={discard}>
                Cancel
              </a>
            </EndpointForm>
          )}
        </Loaded>
      </div>
    </div>
  );
}
