import { useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { Card } from '../../shared/ui/card.js';
import { Confirm } from '../../shared/ui/confirm.js';
import { DialogButton } from '../../shared/ui/dialog.js';
import { Loaded } from '../../shared/ui/states.js';
import { Time } from '../../shared/ui/time.js';
import { Pager } from '../../shared/views/search.js';
import { useOperatorClient } from '../rest/client.js';
import type { DeletedOrg } from '../rest/types.js';
import { useMayChangeOrgs } from '../state/rights.js';
import { orgPath } from '../ui/org-link.js';

/** The orgs that can be restored and have the text in their name or id. Shows nothing if there are none. */
export function DeletedOrgs({ text, pageToken }: { text: string; pageToken?: string }) {
  const client = useOperatorClient();
  const mayRestore = useMayChangeOrgs();
  const resource = useResource(
    (signal) => client.listDeletedOrgs({ search: text, pageToken }, signal),
    [text, pageToken],
  );
  if (!resource.error && !resource.value?.orgs.length && !pageToken) return null;

  return (
    <Card
      title="Deleted orgs"
      hint={
        !mayRestore && 'Restoring takes a link from a key with the scope admin, and not a read-only link.'
      }
    >
      <Loaded resource={resource}>
        {({ orgs, nextPageToken }) => (
          <>
            <ul class="entries">
              {orgs.map((org) => (
                <li key={org.deletionId} class="spread">
                  <div class="entry">
                    <strong class="clamped">{org.name || org.id}</strong>
                    <p class="muted">
                      <code class="one-line">{org.id}</code> · Deleted{' '}
                      <Time value={org.deletedAt} precision="minute" /> · Kept until{' '}
                      <Time value={org.purgeAt} precision="minute" />
                    </p>
                  </div>
                  {mayRestore && <Restore org={org} />}
                </li>
              ))}
            </ul>
            <Pager path="find/deleted" nextPageToken={nextPageToken} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Restore({ org }: { org: DeletedOrg }) {
  const { route } = useSession();
  const client = useOperatorClient();
  const restore = () => client.restoreOrg(org).then(() => route.go(route.href(orgPath(org.id))));
  return (
    <DialogButton label="Restore" title="Restore this org?">
      {(close) => (
        <Confirm
          label="Restore it"
          kind="primary"
          failure="The org was not restored"
          perform={restore}
          close={close}
        >
          <p>
            Its keys and links work again at once. It comes back paused, so nothing is sent until you resume
            it.
          </p>
          <p class="inset clamped">{org.name || org.id}</p>
        </Confirm>
      )}
    </DialogButton>
  );
}
