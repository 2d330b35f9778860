// A cancel or an erasure ends its range where its count did, while wrong events may still be arriving.
import type { ComponentChildren } from 'preact';
import { useSession } from '../../shared/state/session.js';
import { type Resource, useResource } from '../../shared/state/use-resource.js';
import { plural } from '../../shared/text/format.js';
import { Notice } from '../../shared/ui/notice.js';
import { useOperatorClient } from '../rest/client.js';
import type { Operation } from '../rest/types.js';
import { actions } from '../text/actions.js';

/** Has the server count the matching events that were stored after the operation's range. Null unless `isWanted`. */
export function useLaterEvents(
  { id, action, filter }: Operation,
  tag: string | undefined,
  isWanted: boolean,
) {
  const { client } = useSession();
  const operator = useOperatorClient();
  async function count() {
    const later = { ...filter, tag, since: filter.until, until: undefined };
    const { status, matched } = await client.ended(
      await operator.startOperation({ action, filter: later, dryRun: true }),
    );
    if (status !== 'completed') throw new Error('The count was stopped');
    return matched ?? 0;
  }
  return useResource(async () => (isWanted ? count() : null), [id, isWanted]);
}

interface Props {
  operation: Operation;
  later: Resource<number | null>;
  action?: ComponentChildren;
}

export function LaterEvents({ operation, later: { value, error }, action }: Props) {
  if (error)
    return (
      <Notice tone="warn" title="It is not known whether more have come since the count" action={action} />
    );
  if (value === null) return null;
  if (!value) {
    return (
      <p class="muted" role="status">
        {value === 0
          ? 'No more had come since the count when this was checked.'
          : 'Checking whether more have come…'}
      </p>
    );
  }
  const verb = actions[operation.action].verb.toLowerCase();
  return (
    <Notice
      tone="warn"
      title={`${plural(value, 'more event has', 'more events have')} come since the count`}
      action={action}
    >
      Later events are left out, and will be sent. Stop what emits them, and {verb} them too before you
      resume.
    </Notice>
  );
}
