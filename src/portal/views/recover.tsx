import { useState } from 'preact/hooks';
import type { Recovery, Webhook } from '../rest/types.js';
import { useSession } from '../state/session.js';
import { useAction } from '../state/use-action.js';
import { useResource } from '../state/use-resource.js';
import { formatCount, formatTime, fromLocalInput, toLocalInput } from '../text/format.js';
import { Card, Facts } from '../ui/card.js';
import { Button, Choice, Field } from '../ui/controls.js';
import { fieldError, Form, otherError } from '../ui/form.js';
import { Failure } from '../ui/notice.js';
import { Loaded } from '../ui/states.js';

const dayMs = 86_400_000;

export function Recover({ webhook }: { webhook: Webhook }) {
  const { query } = useSession().route;
  // The recovery's id is in the address, so its progress survives a reload.
  if (query.recovery) return <Progress id={query.recovery} webhookId={webhook.id} />;
  return (
    <Card
      title="Recover a time range"
      hint="Send again what failed in a time range, such as an outage, and failed deliveries of events from that range. What was delivered is not repeated."
    >
      {webhook.status === 'active' ? (
        <RecoverForm key={JSON.stringify(query)} webhookId={webhook.id} />
      ) : (
        <p>Enable the endpoint first.</p>
      )}
    </Card>
  );
}

function RecoverForm({ webhookId }: { webhookId: string }) {
  const { client, route } = useSession();
  const [since, setSince] = useState(
    toLocalInput(route.query.since ?? new Date(Date.now() - dayMs).toISOString()),
  );
  const [until, setUntil] = useState(toLocalInput(route.query.until));
  const [includeMissed, setIncludeMissed] = useState(route.query.missed === 'true');
  const start = useAction(async () => {
    const { id } = await client.recover(webhookId, {
      since: fromLocalInput(since),
      until: fromLocalInput(until),
      includeMissed,
    });
    route.go(route.href(`endpoints/${webhookId}/recover`, { recovery: id }));
  });
  const { error } = start;

  return (
    <Form class="stack limited" error={error} onSubmit={start.run}>
      <div class="columns">
        <Field
          label="From"
          type="datetime-local"
          hint="In your time zone."
          error={fieldError(error, 'since')}
          value={since}
          onChange={setSince}
        />
        <Field
          label="Until"
          type="datetime-local"
          hint="Empty means up to now."
          error={fieldError(error, 'until')}
          value={until}
          onChange={setUntil}
        />
      </div>
      <Choice
        label="Include events that were never sent"
        hint="Those from while the endpoint was disabled, or from before it was added or subscribed to them."
        checked={includeMissed}
        onChange={setIncludeMissed}
      />
      <Failure title="The recovery did not start" error={otherError(error, ['since', 'until'])} />
      <div class="actions">
        <Button kind="primary" isBusy={start.isBusy}>
          Start recovery
        </Button>
      </div>
    </Form>
  );
}

const phases: Record<Recovery['status'], [title: string, note: string]> = {
  running: ['Recovering…', 'You can leave this page; the recovery goes on.'],
  completed: ['Recovery complete', 'Everything that it found has been queued for sending.'],
  cancelled: [
    'Recovery stopped',
    'The endpoint was disabled before the end. Enable it and recover the range again.',
  ],
};

function Progress({ id, webhookId }: { id: string; webhookId: string }) {
  const { client, route } = useSession();
  const resource = useResource(
    () => client.getRecovery(id),
    [id],
    (latest) => (!latest || latest.status === 'running' ? 1000 : undefined),
  );

  return (
    <Loaded resource={resource}>
      {({ status, since, until, total, scanned, replayed, created }) => {
        const [title, note] = phases[status];
        const left = status === 'completed' ? 0 : total && Math.max(0, total - scanned);
        const share = status === 'completed' ? 1 : scanned / Math.max(1, total ?? Infinity);
        return (
          <Card title={title} hint={`${formatTime(since)} to ${formatTime(until)}`}>
            <progress aria-label="Recovery progress" value={share} max={1} />
            <Facts
              class="figures"
              of={{
                Checked: formatCount(scanned),
                'Left to check': left === undefined ? '…' : formatCount(left),
                'Failed, now queued': formatCount(replayed),
                'Missed, now queued': formatCount(created),
              }}
            />
            <p role="status">
              {status === 'completed' && replayed + created === 0
                ? 'There was nothing to send in this range.'
                : note}
            </p>
            <div class="actions">
              <a class="button" href={route.href(`endpoints/${webhookId}`)}>
                View deliveries
              </a>
            </div>
          </Card>
        );
      }}
    </Loaded>
  );
}
