import { useState } from 'preact/hooks';
import { DAY } from '../../../../rules/time.js';
import { fieldError } from '../../../shared/rest/request.js';
import type { Operation, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useAction } from '../../../shared/state/use-action.js';
import { plural } from '../../../shared/text/format.js';
import { Card } from '../../../shared/ui/card.js';
import { Button, Choice, Field } from '../../../shared/ui/controls.js';
import { Form, otherError } from '../../../shared/ui/form.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';
import { EarlierRecoveries, RecoveryProgress } from './recovery-progress.js';

export function Recover({ webhook }: { webhook: Webhook }) {
  const { query } = useSession().route;
  // The operation's id is in the address, so its progress survives a reload.
  if (query.recovery) return <RecoveryProgress id={query.recovery} webhook={webhook} />;
  return (
    <>
      <Card
        title="Recover a time range"
        hint="Send again what failed in a time range, such as an outage, without waiting for retries. What was delivered is not repeated."
      >
        {webhook.status === 'active' ? (
          <RecoverForm webhook={webhook} />
        ) : (
          <p>Nothing can be recovered while the endpoint is disabled.</p>
        )}
      </Card>
      <EarlierRecoveries webhookId={webhook.id} />
    </>
  );
}

function RecoverForm({ webhook }: { webhook: Webhook }) {
  const { client, can } = useSession();
  const { missedSince, createdAt } = webhook;
  const [dayAgo] = useState(() => new Date(Math.max(Date.now() - DAY, Date.parse(createdAt))).toISOString());
  const offered = {
    since: missedSince ?? dayAgo,
    until: '',
    includeMissed: can.seeData && missedSince !== undefined,
  };
  // The range follows the server's until the user edits or counts it.
  const [chosen, setChosen] = useState<typeof offered>();
  const range = chosen ?? offered;
  const change = (part: Partial<typeof range>) => setChosen({ ...range, ...part });

  const count = useAction(async () => {
    setChosen(range);
    const { since, until, includeMissed } = range;
    const filter = { webhookId: webhook.id, since: since || undefined, until: until || undefined };
    const dryRun = await client.startOperation({ action: 'resend', filter, includeMissed, dryRun: true });
    return { range, dryRun: await client.ended(dryRun) };
  });
  const { error } = count;
  const dryRun = count.result?.range === range ? count.result.dryRun : undefined;

  return (
    <Form class="stack limited" error={error} onSubmit={count.run}>
      <div class="columns">
        <Field
          label="From"
          type="datetime-local"
          hint={`In your time zone.${range.since === missedSince ? ' The endpoint has missed events since then.' : ''}`}
          error={fieldError(error, 'filter.since')}
          value={range.since}
          onChange={(since) => change({ since })}
        />
        <Field
          label="Until"
          type="datetime-local"
          hint="Empty means up to now."
          error={fieldError(error, 'filter.until')}
          value={range.until}
          onChange={(until) => change({ until })}
        />
      </div>
      {can.seeData ? (
        <Choice
          label="Include events that were never sent"
          hint="All in the range that match the endpoint now, also from before it was added or subscribed to them."
          checked={range.includeMissed}
          onChange={(includeMissed) => change({ includeMissed })}
        />
      ) : (
        <p class="hint">
          This link hides data, so it recovers what failed, and not events that were never sent.
        </p>
      )}
      <Failure
        title="The events were not counted"
        error={otherError(error, ['filter.since', 'filter.until'])}
      />
      <div class="actions">
        <Button kind={dryRun?.matched ? undefined : 'primary'} isBusy={count.isBusy}>
          {count.isBusy ? 'Counting…' : 'Count events'}
        </Button>
      </div>
      {dryRun && <Counted dryRun={dryRun} />}
    </Form>
  );
}

function Counted({ dryRun: { status, matched = 0, filter, includeMissed } }: { dryRun: Operation }) {
  const { client, route } = useSession();
  // The count's own filter, whose end is fixed, so that nothing newer is sent than was counted.
  const start = useAction(async () => {
    const { id } = await client.startOperation({ action: 'resend', filter, includeMissed });
    route.go(route.href(`endpoints/${filter.webhookId}/recover`, { recovery: id }));
  }, 'Start the recovery');

  if (status === 'stopped') return <Notice tone="warn" title="The count was stopped before its end" />;
  if (matched === 0) return <Notice tone="neutral" title="There is nothing to send in this range" />;
  return (
    <>
      <Notice
        tone="neutral"
        title={`${plural(matched, 'event')} to send`}
        action={
          <Button kind="primary" isBusy={start.isBusy} onClick={start.run}>
            Start recovery
          </Button>
        }
      >
        Counting has sent nothing.
      </Notice>
      <Failure title="The recovery did not start" error={start.error} />
    </>
  );
}
