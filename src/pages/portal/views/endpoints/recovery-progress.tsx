import type { Operation, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { formatCount } from '../../../shared/text/format.js';
import { Badge } from '../../../shared/ui/badges.js';
import { Card, Facts } from '../../../shared/ui/card.js';
import { Notice } from '../../../shared/ui/notice.js';
import { Loaded } from '../../../shared/ui/states.js';
import { Time } from '../../../shared/ui/time.js';
import { isUnderWay, rangeOf, verdictOn } from '../../text/recovery.js';

export function RecoveryProgress({ id, webhook }: { id: string; webhook: Webhook }) {
  const { client } = useSession();
  const resource = useResource(
    () => client.getOperation(id),
    [id],
    (latest) => (!latest || isUnderWay(latest) ? 2000 : 30_000),
  );
  return (
    <Loaded resource={resource}>{(recovery) => <Progress recovery={recovery} webhook={webhook} />}</Loaded>
  );
}

function Progress({ recovery, webhook }: { recovery: Operation; webhook: Webhook }) {
  const { route } = useSession();
  const { matched, skipped, outcome } = recovery;
  const { tone, title, note } = verdictOn(recovery);
  const { delivered = 0, pending = 0, failed = 0 } = outcome ?? {};
  const isGoing = isUnderWay(recovery);
  const path = `endpoints/${webhook.id}`;

  return (
    <Card title="Recovery" hint={rangeOf(recovery)}>
      <Notice tone={tone} title={title}>
        {note}{' '}
        {pending > 0 &&
          webhook.status === 'disabled' &&
          'The rest fail unless the endpoint is enabled in time.'}
      </Notice>
      {isGoing && (
        <progress aria-label="Ended so far" value={delivered + failed + skipped} max={matched || 1} />
      )}
      {outcome && (
        <Facts
          class="figures"
          of={{
            Delivered: formatCount(delivered),
            Pending: formatCount(pending),
            Failed: formatCount(failed),
          }}
        />
      )}
      <div class="actions">
        {Object.entries({ pending, failed }).map(
          ([status, count]) =>
            count > 0 && (
              <a key={status} class="button" href={route.href(path, { status })}>
                See all {status} deliveries
              </a>
            ),
        )}
        {!isGoing && (
          <a class="button" href={route.href(`${path}/recover`)}>
            Start another recovery
          </a>
        )}
      </div>
    </Card>
  );
}

export function EarlierRecoveries({ webhookId }: { webhookId: string }) {
  const { client, route } = useSession();
  const resource = useResource(
    () => client.listRecoveries(webhookId),
    [webhookId],
    (latest) => (latest?.some(isUnderWay) ? 10_000 : undefined),
  );
  if (resource.value?.length === 0) return null;

  return (
    <Card title="Latest recoveries">
      <Loaded resource={resource}>
        {(recoveries) => (
          <ul class="entries">
            {recoveries.map((recovery) => {
              const { id, createdAt } = recovery;
              const { tone, title, note } = verdictOn(recovery);
              return (
                <li key={id} class="linked-row">
                  <div class="titled">
                    <a class="row-link" href={route.href(`endpoints/${webhookId}/recover`, { recovery: id })}>
                      {rangeOf(recovery)}
                    </a>
                    <Badge tone={tone}>{title}</Badge>
                  </div>
                  <p class="muted">
                    {note} Started {createdAt && <Time value={createdAt} precision="minute" />}.
                  </p>
                </li>
              );
            })}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
