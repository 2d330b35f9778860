import { useState } from 'preact/hooks';
import { matchesEventType } from '../../../../rules/filter/event-types.js';
import { defaultTestType } from '../../../shared/rest/client.js';
import { fieldError } from '../../../shared/rest/request.js';
import type { EventType, TestOutcome, Webhook } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useAction } from '../../../shared/state/use-action.js';
import { useResource } from '../../../shared/state/use-resource.js';
import { nameOf } from '../../../shared/text/endpoint-name.js';
import { formatDuration } from '../../../shared/text/format.js';
import { inPlainWords } from '../../../shared/text/refusals.js';
import { Button, Field } from '../../../shared/ui/controls.js';
import { DialogButton } from '../../../shared/ui/dialog.js';
import { Form, otherError } from '../../../shared/ui/form.js';
import { Icon } from '../../../shared/ui/icon.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';
import { adviceForError } from '../../text/connection-errors.js';
import { arrivalAt } from '../../text/delivery-progress.js';
import { adviceFor } from '../../text/status-codes.js';
import { Answer, KeepAnswers } from '../deliveries/answer.js';

/** A type that the endpoint gets, if possible one with an example. */
function usualTypeFor({ eventTypes }: Webhook, catalog: EventType[] = []): string {
  const candidates = [
    defaultTestType,
    ...catalog.filter(({ example }) => example !== undefined).map(({ name }) => name),
    ...catalog.map(({ name }) => name),
    ...eventTypes.map((pattern) => pattern.replace('*', 'test')),
  ];
  return candidates.find((type) => matchesEventType(eventTypes, type)) ?? defaultTestType;
}

export function SendTest({ webhook }: { webhook: Webhook }) {
  const { disabledReason, pull } = webhook;
  // Nothing is pulled from a disabled endpoint, and nothing sent under a lapsed key.
  if (disabledReason && (pull || disabledReason.startsWith('key_'))) return null;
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
  const { client, shelf } = useSession();
  const catalog = useResource(() => client.listEventTypes(), []);
  const [eventType, setEventType] = useState('');
  const usualType = usualTypeFor(webhook, catalog.value);
  const type = eventType.trim() || usualType;
  const isSubscribed = (name: string) => matchesEventType(webhook.eventTypes, name);
  const send = useAction(() => client.sendTest(webhook.id, type));
  const outcome = send.result;

  return (
    <Form error={send.error} onSubmit={send.run}>
      <p class="muted">
        {webhook.pull ? (
          'One signed message waits 30 seconds to be pulled and acknowledged.'
        ) : (
          <>
            One test is sent now to <bdi>{nameOf(webhook)}</bdi>.
          </>
        )}{' '}
        {webhook.transform !== undefined && 'The saved transform makes its body. '}
        It has{' '}
        {webhook.destination ? (
          <>
            an ID that starts <code>evt_test_</code>
          </>
        ) : (
          <>
            the header <code>webhook-test: true</code>
          </>
        )}
        , and is not retried or listed among the deliveries.
      </p>
      {shelf.unsaved(webhook.id).length > 0 && (
        <Notice tone="warn" title="Your unsaved changes are not tested">
          The test uses the endpoint as it is saved. Save first to test them.
        </Notice>
      )}
      <Field
        label="Event type (optional)"
        placeholder={usualType}
        hint={isSubscribed(type) ? undefined : 'The endpoint gets no real events of this type.'}
        suggestions={catalog.value?.map(({ name }) => name).filter(isSubscribed)}
        error={fieldError(send.error, 'eventType')}
        value={eventType}
        onChange={setEventType}
      />
      {outcome && <Outcome {...outcome} webhook={webhook} />}
      {outcome?.responseBody !== undefined ? (
        <Answer body={outcome.responseBody} isOpen />
      ) : (
        outcome?.statusCode && !outcome.success && <KeepAnswers webhook={webhook} />
      )}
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

function Outcome({ success, statusCode, error, durationMs, webhook }: TestOutcome & { webhook: Webhook }) {
  if (!statusCode && success) return <Notice tone="good" title={`The test was ${arrivalAt(webhook)}`} />;
  if (!statusCode)
    return (
      <Notice tone="bad" title="The test was not delivered">
        {error && inPlainWords(error)} {adviceForError(error)}
      </Notice>
    );
  return (
    <Notice
      tone={success ? 'good' : 'bad'}
      title={`Your server answered HTTP ${statusCode} in ${formatDuration(durationMs)}`}
    >
      {error && inPlainWords(error)} {!success && (adviceForError(error) ?? adviceFor(statusCode))}
    </Notice>
  );
}
