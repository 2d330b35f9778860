import { useState } from 'preact/hooks';
import type { Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { sumBuckets } from '../../../shared/text/buckets.js';
import { nameOf } from '../../../shared/text/endpoint-name.js';
import { formatBacklog, formatCount, formatSuccessRate, plural } from '../../../shared/text/format.js';
import { EndpointBadge } from '../../../shared/ui/badges.js';
import { Facts } from '../../../shared/ui/card.js';
import { Sparkline } from '../../../shared/ui/chart.js';
import { Button, Field } from '../../../shared/ui/controls.js';
import { Icon } from '../../../shared/ui/icon.js';
import { PageHeader } from '../../../shared/ui/page-header.js';
import { Empty, Loaded } from '../../../shared/ui/states.js';
import { Wrappable } from '../../../shared/ui/wrappable.js';
import { disabledReasons } from '../../text/disabled-reasons.js';

export function EndpointList() {
  const { client, can, route } = useSession();
  const webhooks = useResource(
    () => client.listWebhooks(),
    [],
    () => 15_000,
  );
  const add = can.direct && (
    <a class="button primary" href={route.href('new-endpoint')}>
      <Icon name="plus" />
      Add endpoint
    </a>
  );

  return (
    <>
      <PageHeader title="Endpoints" actions={webhooks.value?.length !== 0 && add}>
        Where your events go, and how each endpoint has done in the last 24 hours.
      </PageHeader>
      <Loaded resource={webhooks}>
        {(list) =>
          list.length === 0 ? (
            <div class="card">
              <Empty icon="send" title="No endpoints yet" action={add}>
                An endpoint is a URL on your server. Each event is sent to it as a signed POST, and retried if
                it fails.
              </Empty>
            </div>
          ) : (
            <Rows webhooks={list} />
          )
        }
      </Loaded>
    </>
  );
}

/** Each row reads its own figures, and an org may have thousands. */
const rowsAtOnce = 25;

function Rows({ webhooks }: { webhooks: Webhook[] }) {
  const [search, setSearch] = useState('');
  const [count, setCount] = useState(rowsAtOnce);
  const wanted = search.trim().toLowerCase();
  const found = webhooks.filter((each) =>
    `${nameOf(each)} ${each.description} ${each.id}`.toLowerCase().includes(wanted),
  );
  return (
    <>
      {(search || webhooks.length > rowsAtOnce) && (
        <Field label="Find an endpoint" value={search} onChange={setSearch} />
      )}
      <ul class="card rows">
        {found.slice(0, count).map((webhook) => (
          <EndpointRow key={webhook.id} webhook={webhook} />
        ))}
        {found.length === 0 && <li class="endpoint muted">No endpoint matches.</li>}
      </ul>
      {found.length > count && (
        <div class="actions">
          <Button onClick={() => setCount(count + rowsAtOnce)}>
            Show more ({formatCount(found.length - count)} left)
          </Button>
        </div>
      )}
    </>
  );
}

function subscriptionOf({ eventTypes }: Webhook): string {
  if (eventTypes.length === 0) return 'All events';
  return eventTypes.length <= 2 ? eventTypes.join(', ') : plural(eventTypes.length, 'event type');
}

function EndpointRow({ webhook }: { webhook: Webhook }) {
  const { client, route } = useSession();
  const { value: stats, error } = useResource(
    () => client.getStats(webhook.id, 24),
    [webhook.id],
    () => 30_000,
  );
  const unknown = error ? 'Unknown' : '…';

  return (
    <li class="endpoint linked-row">
      <div class="endpoint-name">
        <div class="titled">
          <a class="row-link" href={route.href(`endpoints/${webhook.id}`)}>
            <span class="clamped">
              <Wrappable text={nameOf(webhook)} />
            </span>
          </a>
          <EndpointBadge webhook={webhook} />
        </div>
        {webhook.description && <bdi class="muted description">{webhook.description}</bdi>}
        <p class="muted">{subscriptionOf(webhook)}</p>
        {webhook.disabledReason && <p>{disabledReasons[webhook.disabledReason].why}</p>}
      </div>
      <Facts
        class="endpoint-figures"
        of={{
          Success: stats ? formatSuccessRate(sumBuckets(stats.buckets)) : unknown,
          Backlog: stats ? formatBacklog(stats) : unknown,
        }}
      />
      {stats && <Sparkline buckets={stats.buckets} />}
    </li>
  );
}
