import { useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { formatTime } from '../../shared/text/format.js';
import { Icon } from '../../shared/ui/icon.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { Empty, Loaded } from '../../shared/ui/states.js';
import { Time } from '../../shared/ui/time.js';
import { Pager } from '../../shared/views/search.js';
import { useOperatorClient } from '../rest/client.js';
import type { Operation } from '../rest/types.js';
import { nameActor, nameOf, reasonNames } from '../text/actions.js';
import { OperationBadge, progressOf } from './operation-parts.js';

export function OperationList() {
  const { can, route } = useSession();
  const client = useOperatorClient();
  const { pageToken } = route.query;
  const page = useResource(
    () => client.listOperations({ pageToken }),
    [pageToken],
    (latest) => (latest?.operations.some(({ status }) => status === 'running') ? 2000 : 15_000),
  );

  return (
    <>
      <PageHeader
        title="Operations"
        actions={
          can.steer && (
            <a class="button primary" href={route.href('new-operation')}>
              <Icon name="plus" />
              New operation
            </a>
          )
        }
      >
        Everybody’s work in bulk, for 30 days after its end.
      </PageHeader>
      <div class="card">
        <Loaded resource={page}>
          {({ operations, nextPageToken }) => (
            <>
              {operations.length === 0 ? (
                <Empty icon="replay" title="No operations yet">
                  An operation resends, enables, cancels or erases everything that matches a filter.
                </Empty>
              ) : (
                <ul class="entries">
                  {operations.map((operation) => (
                    <OperationRow key={operation.id} operation={operation} />
                  ))}
                </ul>
              )}
              <Pager path="operations" nextPageToken={nextPageToken} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}

function filterOf({ filter, tagHash, includeMissed }: Operation): string {
  const { webhookId, host, eventType, disabledReason, since, until } = filter;
  const parts = [
    webhookId,
    host,
    eventType,
    tagHash && 'One tag',
    disabledReason && reasonNames[disabledReason],
    includeMissed && 'With missed events',
    until && (since ? `${formatTime(since)} to ${formatTime(until)}` : `Until ${formatTime(until)}`),
  ];
  return parts.filter(Boolean).join(' · ');
}

function OperationRow({ operation }: { operation: Operation }) {
  const { route } = useSession();
  const { id, action, filter, actor, createdAt } = operation;
  return (
    <li class="spread linked-row">
      <div class="entry">
        <div class="titled">
          <a class="row-link" href={route.href(`operations/${id}`)}>
            {nameOf(action)}
          </a>
          <OperationBadge operation={operation} />
        </div>
        <p>
          <bdi class="one-line">
            {filter.orgId ? (operation.orgs[0]?.orgName ?? filter.orgId) : 'All orgs'}
          </bdi>{' '}
          · {filterOf(operation)}
        </p>
        <p class="muted">
          <bdi>{nameActor(actor)}</bdi> · <Time value={createdAt} />
        </p>
      </div>
      <p>{progressOf(operation)}</p>
    </li>
  );
}
