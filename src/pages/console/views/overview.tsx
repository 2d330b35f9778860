import { SECOND } from '../../../rules/time.js';
import type { Webhook } from '../../shared/rest/types.js';
import { useSession } from '../../shared/state/session.js';
import { useResource } from '../../shared/state/use-resource.js';
import { formatCount, formatDuration } from '../../shared/text/format.js';
import { Badge } from '../../shared/ui/badges.js';
import { Card, Facts } from '../../shared/ui/card.js';
import { Notice } from '../../shared/ui/notice.js';
import { PageHeader } from '../../shared/ui/page-header.js';
import { Loaded } from '../../shared/ui/states.js';
import { Time } from '../../shared/ui/time.js';
import { PauseButton } from '../../shared/views/pause-button.js';
import { useOperatorClient, worstCount } from '../rest/client.js';
import { type Overview as Figures, troubleStates } from '../rest/types.js';
import { noAnswer, type Standing, verdictOf } from '../text/verdict.js';
import { BusiestOrgs, TroubledHosts } from './hosts.js';
import { Traffic } from './traffic.js';
import { stateNames, TroubledRow } from './troubled-row.js';

const worstShown = 10;

export function Overview() {
  const client = useOperatorClient();
  // Five requests, however many orgs there are.
  async function load(): Promise<Standing & { readAt: string }> {
    const [overview, failing, backlogged, disabled, paused] = await Promise.all([
      client.getOverview(),
      client.listWorst('failing'),
      client.listWorst('backlogged'),
      client.listWorst('disabled'),
      client.listWorst('paused'),
    ]);
    return { overview, worst: { failing, backlogged, disabled, paused }, readAt: new Date().toISOString() };
  }
  const resource = useResource(load, [], () => 10 * SECOND);
  const { value, error } = resource;
  // An old "all is well" must not stand while the server is down.
  const verdict = error ? noAnswer : value && verdictOf(value);

  return (
    <>
      <PageHeader
        title="Is it us or them?"
        actions={
          value && (
            <PauseButton
              what="all sending"
              whose="every customer"
              isPaused={Boolean(value.overview.sending?.pausedAt)}
              calls={client.sendingSwitch}
            />
          )
        }
      >
        {value && (
          <>
            As of <Time value={value.readAt} />. This page refreshes by itself.
          </>
        )}
      </PageHeader>
      {verdict && (
        <div class="verdict">
          <Notice tone={verdict.tone} title={verdict.sentence}>
            {verdict.detail}
          </Notice>
        </div>
      )}
      <Loaded resource={resource}>
        {({ overview, worst }) => (
          <>
            <div class="columns with-aside">
              <TroubledHosts hosts={overview.troubledHosts} />
              <BusiestOrgs orgs={overview.busiestOrgs} />
            </div>
            <Service overview={overview} />
            <div class="columns">
              <Traffic title="Last hour" minutes={overview.minutes.slice(-60)} minutesPerBar={1} />
              <Traffic title="Last day" minutes={overview.minutes} minutesPerBar={30} />
            </div>
            <Worst worst={worst} />
          </>
        )}
      </Loaded>
    </>
  );
}

const formatWait = (seconds: number) => (seconds === 0 ? '0 s' : formatDuration(seconds * SECOND));

function Service({
  overview: { workers, behindSeconds, oldestDueSeconds, backlog, sending, encryptedPercent },
}: {
  overview: Figures;
}) {
  const isPaused = Boolean(sending?.pausedAt);
  const alive = workers.filter((worker) => worker.alive).length;
  return (
    <Card
      title="Hookline"
      hint="Behind counts only the wait that no pause, limit or slow receiver explains."
      actions={
        isPaused ? <Badge tone="warn">Sending is paused</Badge> : <Badge tone="neutral">Not paused</Badge>
      }
    >
      <Facts
        class="figures"
        of={{
          'Workers alive': alive === workers.length ? formatCount(alive) : `${alive} of ${workers.length}`,
          Behind: formatWait(behindSeconds),
          'Longest overdue': formatWait(oldestDueSeconds),
          'Deliveries waiting': formatCount(backlog),
          'Earlier data encrypted': encryptedPercent < 100 && `${encryptedPercent}%`,
        }}
      />
      {workers.length > 0 && (
        <details>
          <summary>Workers</summary>
          <ul class="entries">
            {workers.map(({ id, alive: isAlive, startedAt, lastSeenAt }) => (
              <li key={id}>
                <div class="titled">
                  <code>{id}</code>
                  {isAlive ? <Badge tone="good">Alive</Badge> : <Badge tone="bad">Silent</Badge>}
                </div>
                <p class="muted">
                  Started <Time value={startedAt} />, last seen <Time value={lastSeenAt} />
                </p>
              </li>
            ))}
          </ul>
        </details>
      )}
    </Card>
  );
}

function Worst({ worst }: Pick<Standing, 'worst'>) {
  const { route } = useSession();
  const rows = troubleStates.flatMap((state) => worst[state].map((webhook) => ({ state, webhook })));
  const isFirst = (webhook: Webhook, index: number) =>
    rows.findIndex((row) => row.webhook.id === webhook.id) === index;
  const shown = rows.filter(({ webhook }, index) => isFirst(webhook, index)).slice(0, worstShown);
  const links = troubleStates.map((state) => {
    const { length } = worst[state];
    return (
      <a key={state} class="button" href={route.href('trouble', { state })}>
        {stateNames[state]} <span class="muted">{length < worstCount ? length : `${worstCount}+`}</span>
      </a>
    );
  });

  return (
    <Card title="Troubled endpoints" hint="The worst come first." actions={links}>
      {shown.length === 0 ? (
        <p class="muted">No endpoint is failing, backlogged, disabled or paused.</p>
      ) : (
        <ul class="entries">
          {shown.map((row) => (
            <TroubledRow key={row.webhook.id} {...row} />
          ))}
        </ul>
      )}
    </Card>
  );
}
