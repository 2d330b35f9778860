import { useSession } from '../state/session.js';
import { useResource } from '../state/use-resource.js';
import { nameOf } from '../text/endpoint-name.js';
import { EndpointBadge } from '../ui/badges.js';
import { PageHeader } from '../ui/page-header.js';
import { Loaded } from '../ui/states.js';
import { DeliveryList } from './delivery-list.js';
import { DisabledNotice } from './disabled-notice.js';
import { EndpointNotice } from './endpoint-notice.js';
import { Health } from './health.js';
import { Recover } from './recover.js';
import { SendTest } from './send-test.js';
import { Settings } from './settings.js';
import { Signing } from './signing.js';

const tabs = { overview: 'Overview', recover: 'Recover', signing: 'Signing', settings: 'Settings' };

export function EndpointPage({ id, tab = 'overview' }: { id: string; tab?: string }) {
  const { client, can, route } = useSession();
  const resource = useResource(
    () => client.getWebhook(id),
    [id],
    () => 5000,
  );
  const offered = Object.entries(tabs).filter(([name]) => can.steer || name !== 'recover');
  const current = offered.some(([name]) => name === tab) ? tab : 'overview';

  return (
    <Loaded resource={resource}>
      {(webhook) => (
        <>
          <PageHeader
            title={nameOf(webhook)}
            back={{ href: route.href('endpoints'), label: 'Endpoints' }}
            badge={<EndpointBadge webhook={webhook} />}
            actions={can.manage && webhook.status === 'active' && <SendTest webhook={webhook} />}
          >
            {webhook.description && <bdi class="description">{webhook.description}</bdi>}
          </PageHeader>
          <DisabledNotice webhook={webhook} />
          <EndpointNotice webhook={webhook} />
          <nav class="tabs underlined" aria-label="Endpoint">
            {offered.map(([name, label]) => (
              <a
                key={name}
                href={route.href(`endpoints/${id}/${name}`)}
                aria-current={name === current && 'page'}
              >
                {label}
              </a>
            ))}
          </nav>
          {current === 'overview' && <Health webhookId={id} />}
          {current === 'overview' && <DeliveryList webhook={webhook} />}
          {current === 'recover' && <Recover webhook={webhook} />}
          {current === 'signing' && <Signing webhook={webhook} />}
          {current === 'settings' && <Settings webhook={webhook} />}
        </>
      )}
    </Loaded>
  );
}
