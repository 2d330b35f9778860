import { useState } from 'preact/hooks';
import type { TestOutcome, Webhook } from '../rest/types.js';
import { useSession } from '../state/session.js';
import { useAction } from '../state/use-action.js';
import { useResource } from '../state/use-resource.js';
import { formatDuration } from '../text/format.js';
import { adviceFor } from '../text/status-codes.js';
import { Button, Field } from '../ui/controls.js';
import { DialogButton } from '../ui/dialog.js';
import { fieldError, Form, otherError } from '../ui/form.js';
import { Icon } from '../ui/icon.js';
import { Failure, Notice } from '../ui/notice.js';

export function SendTest({ webhook }: { webhook: Webhook }) {
  return (
    <DialogButton
      label={
        <>
          <Icon name="send" />
          Send test
        </>
      }
      title="Send a test event"
    >
      {(close) => <TestForm webhook={webhook} close={close} />}
    </DialogButton>
  );
}

function TestForm({ webhook, close }: { webhook: Webhook; close: () => void }) {
  const { client } = useSession();
  const catalog = useResource(() => client.listEventTypes(), []);
  const [eventType, setEventType] = useState('');
  const send = useAction(() => client.sendTest(webhook.id, eventType.trim() || undefined));

  return (
    <Form error={send.error} onSubmit={send.run}>
      <p class="muted">
        One signed request with example data is sent now, marked with{' '}
        <code>{webhook.format === 'raw' ? 'webhook-test: true' : '"test":true'}</code>. It is not retried or
        listed among the deliveries.
      </p>
      <Field
        label="Event type (optional)"
        suggestions={catalog.value?.map(({ name }) => name)}
        error={fieldError(send.error, 'eventType')}
        value={eventType}
        onChange={setEventType}
      />
      {send.result && <Outcome {...send.result} />}
      <Failure title="The test was not sent" error={otherError(send.error, ['eventType'])} />
      <div class="actions end">
        <Button onClick={close}>Close</Button>
        <Button kind="primary" isBusy={send.isBusy}>
          {send.isBusy ? 'Sending…' : 'Send'}
        </Button>
      </div>
    </Form>
  );
}

function Outcome({ success, statusCode, error, durationMs }: TestOutcome) {
  if (!statusCode)
    return (
      <Notice tone="bad" title="Your server did not answer">
        {error}
      </Notice>
    );
  return (
    <Notice
      tone={success ? 'good' : 'bad'}
      title={`Your server answered HTTP ${statusCode} in ${formatDuration(durationMs)}`}
    >
      {!success && adviceFor(statusCode)}
    </Notice>
  );
}
