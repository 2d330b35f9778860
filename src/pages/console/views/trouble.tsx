import { useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { Empty, Loaded } from '../../shared/ui/states.js';
import { Pager } from '../../shared/views/search.js';
import { useOperatorClient } from '../rest/client.js';
import { type TroubleState, troubleStates } from '../rest/types.js';
import { stateNames, TroubledRow } from './troubled-row.js';

const meanings: Record<TroubleState, string> = {
  failing: 'is active and failed its latest attempt',
  backlogged: 'has a delivery that has been due for over a minute',
  disabled: 'is disabled',
  paused: 'is paused, by itself or with its org',
};

export function Trouble() {
  const { can, route } = useSession();
  const client = useOperatorClient();
  const { host, pageToken } = route.query;
  const state = troubleStates.find((each) => each === route.query.state) ?? 'failing';
  const page = useResource(
    () => client.listTroubled({ state, host, pageToken }),
    [state, host, pageToken],
    () => 15_000,
  );

  return (
    <>
      <PageHeader
        title="Troubled endpoints"
        actions={
          can.steer &&
          can.seeData &&
          state === 'disabled' && (
            <a class="button" href={route.href('new-operation', { action: 'enable', host })}>
              Enable in bulk
            </a>
          )
        }
      >
        Every endpoint{' '}
        {host && (
          <>
            at <bdi>{host}</bdi>{' '}
          </>
        )}
        that {meanings[state]}, newest first.{' '}
        {host && <a href={route.href('trouble', { state })}>Show all hosts</a>}
      </PageHeader>
      <nav class="tabs underlined sections" aria-label="States">
        {troubleStates.map((each) => (
          <a key={each} href={route.href('trouble', { state: each, host })} aria-current={each === state}>
            {stateNames[each]}
          </a>
        ))}
      </nav>
      <div class="card">
        <Loaded resource={page}>
          {({ webhooks, nextPageToken }) => (
            <>
              {webhooks.length === 0 ? (
                <Empty icon="check" title="Nothing here">
                  No endpoint {host && 'at this host '}
                  {meanings[state]}.
                </Empty>
              ) : (
                <ul class="entries">
                  {webhooks.map((webhook) => (
                    <TroubledRow key={webhook.id} webhook={webhook} state={state} />
                  ))}
                </ul>
              )}
              <Pager path="trouble" nextPageToken={nextPageToken} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
