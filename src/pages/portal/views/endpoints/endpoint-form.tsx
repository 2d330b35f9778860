import type { ComponentChildren } from 'preact';
import type { EventType, Webhook, WebhookChanges } from '../../../shared/rest/types.js';
import { useSession } from '../../../shared/state/session.js';
import { useEditor } from '../../../shared/state/use-editor.js';
import { Clashes } from '../../../shared/ui/clashes.js';
import { Button, Field } from '../../../shared/ui/controls.js';
import { Form, otherError } from '../../../shared/ui/form.js';
import { Failure, Notice } from '../../../shared/ui/notice.js';
import { SaveState } from '../../../shared/ui/save-state.js';
import { EventTypePicker } from './event-type-picker.js';
import { Place } from './options/destination.js';
import { MoreOptions, Options } from './options/options.js';
import { requestFor, secretsToRetype } from './options/request.js';
import { askingForAll } from './options/secret.js';
import { fieldsOf, readings, valuesOf } from './options/values.js';

/** The key under which the form of a new endpoint is kept. */
export const newEndpointForm = 'new-endpoint';

interface Props {
  /** Absent for a new endpoint. */
  webhook?: Webhook;
  /** Reads the endpoint afresh. `webhook` must follow what it gives, and what a save answers. */
  reload?: () => Promise<Webhook>;
  catalog: EventType[];
  submitLabel: string;
  /** `changes` holds only what the user has edited. */
  onSave: (changes: WebhookChanges) => Promise<unknown>;
  children?: ComponentChildren;
}

export function EndpointForm({ webhook, reload, catalog, submitLabel, onSave, children }: Props) {
  const { can } = useSession();
  const stored = valuesOf(webhook, catalog);
  const editor = useEditor({
    key: webhook ? `${webhook.id}/settings` : newEndpointForm,
    name: webhook ? 'Save the endpoint’s settings' : 'Add the endpoint',
    copyable: ['filter'],
    stored,
    readings,
    reload: reload && (async () => valuesOf(await reload(), catalog)),
    async save(changes, values) {
      if (webhook && Object.keys(changes).length === 0) return;
      await onSave(requestFor(changes, values, stored)).catch((error: unknown) => {
        throw askingForAll(error, secretsToRetype(values, stored));
      });
    },
  });
  const { draft, bind, error } = editor;
  const retype = secretsToRetype(draft.values, stored);

  return (
    <Form error={error} onSubmit={editor.submit}>
      {can.direct ? (
        <Place editor={editor} webhook={webhook} retype={retype} />
      ) : (
        <Notice tone="neutral" title="This link hides data">
          So it cannot change what the endpoint gets, or where.
        </Notice>
      )}
      {retype.length > 0 && (
        <Notice tone="warn" title="Stored secrets do not follow to a new address">
          Enter them again below, or remove them.
        </Notice>
      )}
      <Field label="Description (optional)" {...bind('description')} />
      {can.direct && <EventTypePicker catalog={catalog} {...bind('eventTypes')} />}
      <Field
        label="Contact email (optional)"
        inputMode="email"
        hint="Who to tell if the endpoint fails for an hour, or is disabled automatically."
        {...bind('contactEmail')}
      />
      <div class="folds">
        {webhook ? (
          <Options editor={editor} webhook={webhook} retype={retype} />
        ) : (
          <MoreOptions editor={editor} />
        )}
      </div>
      <Clashes editor={editor} />
      <Failure title="The endpoint was not saved" error={otherError(error, fieldsOf(draft.values))} />
      <div class="actions">
        <Button kind="primary" isBusy={editor.isBusy}>
          {submitLabel}
        </Button>
        {children}
        {webhook && <SaveState editor={editor} />}
      </div>
    </Form>
  );
}
