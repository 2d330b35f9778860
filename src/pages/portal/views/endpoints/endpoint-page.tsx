import type { Webhook } from '../../../shared/rest/types.js';
import { type Capabilities, useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { nameOf } from '../../../shared/text/endpoint-name.js';
import { EndpointBadge } from '../../../shared/ui/badges.js';
import { PageHeader } from '../../../shared/ui/page-header.js';
import { Loaded } from '../../../shared/ui/states.js';
import { EndpointPauseButton } from '../../../shared/views/pause-button.js';
import { History } from '../activity.js';
import { DeliveryList } from '../deliveries/delivery-list.js';
import { DisabledNotice } from './disabled-notice.js';
import { EndpointNotice } from './endpoint-notice.js';
import { Health } from './health.js';
import { MissedNotice } from './missed-notice.js';
import { Pull } from './pull.js';
import { Recover } from './recover.js';
import { SendTest } from './send-test.js';
import { Settings } from './settings.js';
import { Signing } from './signing.js';
import { Transform } from './transform.js';

function tabsOf({ pull, transform }: Webhook, can: Capabilities) {
  return Object.entries({
    overview: 'Overview',
    pull: pull && 'Pull',
    recover: can.steer && 'Recover',
    signing: 'Signing',
    transform: (can.direct || transform !== undefined) && 'Transform',
    settings: 'Settings',
    history: 'History',
  }).filter(([, label]) => label);
}

export function EndpointPage({ id, tab = 'overview' }: { id: string; tab?: string }) {
  const { client } = useSession();
  const resource = useResource(
    () => client.getWebhook(id),
    [id],
    () => 5000,
  );
  return <Loaded resource={resource}>{(webhook) => <Endpoint webhook={webhook} tab={tab} />}</Loaded>;
}

function Endpoint({ webhook, tab }: { webhook: Webhook; tab: string }) {
  const { can, route } = useSession();
  const { id } = webhook;
  const offered = tabsOf(webhook, can);
  const current = offered.some(([name]) => name === tab) ? tab : 'overview';

  return (
    <>
      <PageHeader
        title={nameOf(webhook)}
        back={{ href: route.href('endpoints'), label: 'Endpoints' }}
        badge={<EndpointBadge webhook={webhook} />}
        actions={
          <>
            <EndpointPauseButton webhook={webhook} />
            {can.manage && <SendTest webhook={webhook} />}
          </>
        }
      >
        {webhook.description && <bdi class="description">{webhook.description}</bdi>}
      </PageHeader>
      <DisabledNotice webhook={webhook} />
      <EndpointNotice webhook={webhook} />
      {current !== 'recover' && <MissedNotice webhook={webhook} />}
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
      {current === 'pull' && <Pull webhook={webhook} />}
      {current === 'recover' && <Recover webhook={webhook} />}
      {current === 'signing' && <Signing webhook={webhook} />}
      {current === 'transform' && <Transform webhook={webhook} />}
      {current === 'settings' && <Settings webhook={webhook} />}
      {current === 'history' && <History webhook={webhook} />}
    </>
  );
}
