import { useSession } from '../../shared/state/session.js';
import { Card } from '../../shared/ui/card.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { Loaded } from '../../shared/ui/states.js';
import { Time } from '../../shared/ui/time.js';
import type { Operation } from '../rest/types.js';
import { actions, isFinal, nameActor, nameOf } from '../text/actions.js';
import { LaterEvents, useLaterEvents } from './later-events.js';
import { Coverage, OperationBadge, Progress, useOperation } from './operation-parts.js';

function noteOn({ action, status, dryRun }: Operation): string {
  if (dryRun) return 'A count changes nothing.';
  if (status === 'running') return 'It goes on if you leave this page. Stopping it undoes nothing.';
  if (status === 'stopped') return 'What it had done stays done.';
  return (
    actions[action].effect + (isFinal(action) ? ' It took no event that was stored after its range.' : '')
  );
}

export function OperationPage({ id }: { id: string }) {
  return <Loaded resource={useOperation(id)}>{(operation) => <Details operation={operation} />}</Loaded>;
}

function Details({ operation }: { operation: Operation }) {
  const { can, route } = useSession();
  // The form hands on what the server does not keep: the tag, and that the range was given no end.
  const { tag, openEnded } = route.query;
  const { action, status, dryRun, filter, done, tagHash } = operation;
  const hasActed = can.steer && status === 'completed' && !dryRun;
  const canCountLater = hasActed && isFinal(action) && (tagHash === undefined || tag !== undefined);
  const later = useLaterEvents(operation, tag, canCountLater && openEnded !== undefined);
  const { orgId, webhookId, host, eventType, since, until } = filter;
  const next = (label: string, query: Record<string, string | undefined>) => (
    <a
      class="button"
      href={route.href('new-operation', { orgId, webhookId, host, eventType, tag, ...query })}
    >
      {label}
    </a>
  );

  return (
    <>
      <PageHeader
        title={nameOf(action)}
        back={{ href: route.href('operations'), label: 'Operations' }}
        badge={<OperationBadge operation={operation} hasLeftSome={Boolean(later.value)} />}
        actions={
          hasActed &&
          action === 'enable' &&
          done > 0 &&
          next('Resend what they missed', { action: 'resend', since, includeMissed: 'true' })
        }
      >
        <code>{operation.id}</code> · <bdi>{nameActor(operation.actor)}</bdi> ·{' '}
        <Time value={operation.createdAt} />
      </PageHeader>
      {canCountLater && openEnded && (
        <LaterEvents
          operation={operation}
          later={later}
          action={next(`${actions[action].verb} those too`, { action, since: until })}
        />
      )}
      <div class="card">
        <Progress operation={operation} />
        <p class="muted">{noteOn(operation)}</p>
        {canCountLater && !openEnded && (
          <div class="actions">
            <a class="button" href={route.href(`operations/${operation.id}`, { tag, openEnded: 'true' })}>
              Count later events
            </a>
          </div>
        )}
      </div>
      <Card title="What it covers">
        <Coverage operation={operation} tag={tag} />
      </Card>
    </>
  );
}
