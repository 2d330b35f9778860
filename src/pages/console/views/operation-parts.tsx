// What the pages of operations share.
import { OPERATOR_ORG } from '../../../rules/access/org-ids.js';
import { useSession } from '../../shared/state/session.js';
import { useAction } from '../../shared/state/use-action.js';
import { type Resource, useResource } from '../../shared/state/use-resource.js';
import { formatCount, plural } from '../../shared/text/format.js';
import { Badge } from '../../shared/ui/badges.js';
import { Facts } from '../../shared/ui/card.js';
import { Button } from '../../shared/ui/controls.js';
import { Failure, type Tone } from '../../shared/ui/notice.js';
import { Time } from '../../shared/ui/time.js';
import { useOperatorClient } from '../rest/client.js';
import type { Operation } from '../rest/types.js';
import { countOf, reasonNames } from '../text/actions.js';
import { OrgLink } from '../ui/org-link.js';

/** The server names those with the most matches. */
const mostOrgsNamed = 20;

/** Follows an operation until it has ended, and a resend until its deliveries have. */
export function useOperation(id: string): Resource<Operation> {
  const client = useOperatorClient();
  return useResource(
    () => client.getOperation(id),
    [id],
    (latest) => {
      if (!latest || latest.status === 'running') return 1000;
      return latest.outcome?.pending ? 3000 : undefined;
    },
  );
}

/** Green only if all that was asked for has happened. */
function standingOf({ status, dryRun, done, skipped, outcome }: Operation): [Tone, string] {
  if (status === 'running') return ['warn', 'Running'];
  if (status === 'stopped') return ['neutral', 'Stopped'];
  if (dryRun) return ['neutral', 'Only counted'];
  if (done === 0) return skipped > 0 ? ['bad', 'All skipped'] : ['neutral', 'Nothing matched'];
  if (outcome?.failed) return ['bad', outcome.failed === done ? 'Failed again' : 'Some failed again'];
  if (outcome?.pending) return ['warn', 'Not all arrived yet'];
  return skipped > 0 ? ['warn', 'Some skipped'] : ['good', 'Completed'];
}

export function OperationBadge({ operation, hasLeftSome }: { operation: Operation; hasLeftSome?: boolean }) {
  if (hasLeftSome) return <Badge tone="warn">More have come</Badge>;
  const [tone, text] = standingOf(operation);
  return <Badge tone={tone}>{text}</Badge>;
}

export function AlreadyDelivered({ operation: { alreadyDelivered } }: { operation: Operation }) {
  if (alreadyDelivered === undefined) return null;
  if (alreadyDelivered === 0) return <p>None had been delivered when they were counted.</p>;
  return <p>{plural(alreadyDelivered, 'event')} had been delivered already, and cannot be called back.</p>;
}

export function progressOf({ action, status, dryRun, matched, done, skipped }: Operation): string {
  if (matched === undefined) return status === 'running' ? 'Counting…' : 'Stopped before it had counted';
  if (dryRun) return `${countOf(action, matched)} matched`;
  return `${formatCount(done)} of ${countOf(action, matched)} ${action === 'resend' ? 'resent' : 'done'}${skipped > 0 ? `, ${formatCount(skipped)} skipped` : ''}`;
}

export function Progress({ operation }: { operation: Operation }) {
  const { can } = useSession();
  const client = useOperatorClient();
  const stop = useAction(() => client.stopOperation(operation.id), 'Stop the operation');
  const { status, matched, done, skipped, outcome } = operation;
  const isRunning = status === 'running';
  return (
    <>
      <div class="spread">
        <p class="headline" role="status">
          {progressOf(operation)}
        </p>
        {isRunning && can.steer && (
          <Button kind="danger" isBusy={stop.isBusy} onClick={stop.run}>
            Stop
          </Button>
        )}
      </div>
      {isRunning && <progress aria-label="Progress" max={matched || 1} value={done + skipped} />}
      {outcome && done > 0 && (
        <p role="status">
          {formatCount(outcome.delivered)} arrived, {formatCount(outcome.pending)} not yet,{' '}
          {formatCount(outcome.failed)} failed again.
        </p>
      )}
      {matched !== 0 && <AlreadyDelivered operation={operation} />}
      <Failure title="It was not stopped" error={isRunning ? stop.error : undefined} />
    </>
  );
}

/** What an operation covers. The server gives back only a hash of its tag, so `tag` is for a page that knows it. */
export function Coverage({ operation, tag }: { operation: Operation; tag?: string }) {
  const { filter, tagHash, includeMissed, keyId, orgs, matched = 0 } = operation;
  const { orgId, webhookId, host, eventType, disabledReason, since, until } = filter;
  const inOthers = orgs.reduce((rest, org) => rest - org.matched, matched);
  return (
    <>
      <Facts
        class="facts compact"
        of={{
          Org: orgId ? (
            <OrgLink id={orgId} name={orgs[0]?.orgName} />
          ) : (
            <>
              <strong>All orgs</strong> but {OPERATOR_ORG}
            </>
          ),
          Endpoint: webhookId && <code>{webhookId}</code>,
          Host: host,
          'Event type': eventType,
          Tag: tag,
          'Hash of the tag': !tag && tagHash && <code>{tagHash}</code>,
          'Disabled because': disabledReason && reasonNames[disabledReason],
          From: since ? <Time value={since} /> : 'The beginning',
          Until: until && <Time value={until} />,
          'Missed events': includeMissed && 'Included',
          'Under the key': keyId && <code>{keyId}</code>,
        }}
      />
      {orgId === undefined && orgs.length > 0 && (
        <ul class="org-matches" aria-label="Orgs">
          {orgs.map((org) => (
            <li key={org.orgId}>
              <OrgLink id={org.orgId} name={org.orgName} />{' '}
              <span class="numeric">{formatCount(org.matched)}</span>
            </li>
          ))}
          {orgs.length === mostOrgsNamed && inOthers > 0 && (
            <li>
              Other orgs <span class="numeric">{formatCount(inOthers)}</span>
            </li>
          )}
        </ul>
      )}
    </>
  );
}
