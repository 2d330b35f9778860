import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { EventType, Webhook, WebhookChanges, WebhookFields } from '../rest/types.js';
import type { Readings } from '../state/draft.js';
import { useEditor } from '../state/use-editor.js';
import { Clashes } from '../ui/clashes.js';
import { Button, Field } from '../ui/controls.js';
import { Form, otherError } from '../ui/form.js';
import { Failure } from '../ui/notice.js';
import {
  checkedEventTypes,
  EventTypePicker,
  readSubscription,
  type Subscription,
  subscriptionFrom,
} from './event-type-picker.js';
import { type HeaderEntries, headerField, headersFrom, HeaderValues } from './header-values.js';

/** An endpoint's options as their controls hold them, under the names that the API gives them. */
interface Values {
  url: string;
  description: string;
  eventTypes: Subscription;
  contactEmail: string;
}

const readings: Readings<Values> = { eventTypes: readSubscription };

const blank: WebhookFields = { url: '', description: '', eventTypes: [] };

function valuesOf(
  { url, description, eventTypes, contactEmail = '' }: WebhookFields,
  catalog: EventType[],
): Values {
  return { url, description, eventTypes: subscriptionFrom(eventTypes, catalog), contactEmail };
}

function requestFor({ url, description, eventTypes, contactEmail }: Partial<Values>): WebhookChanges {
  return {
    url: url?.trim(),
    description: description?.trim(),
    eventTypes: eventTypes && checkedEventTypes(eventTypes),
    contactEmail: contactEmail?.trim(),
  };
}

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
  const [headers, setHeaders] = useState<HeaderEntries>(new Map());
  const headersToAsk = ({ url }: Partial<Values>) =>
    url === undefined ? [] : Object.keys(webhook?.headers ?? {});

  const editor = useEditor({
    stored: valuesOf(webhook ?? blank, catalog),
    readings,
    reload: reload && (async () => valuesOf(await reload(), catalog)),
    async save(changes) {
      if (webhook && Object.keys(changes).length === 0) return;
      const asked = headersToAsk(changes);
      await onSave({
        ...requestFor(changes),
        headers: asked.length > 0 ? headersFrom(asked, headers) : undefined,
      });
      setHeaders(new Map());
    },
  });
  const { draft, bind, error } = editor;
  const askedHeaders = headersToAsk(draft.changes);

  return (
    <Form error={error} onSubmit={editor.submit}>
      {!webhook?.pull && (
        <Field
          label="URL"
          inputMode="url"
          placeholder="https://example.com/webhooks"
          hint="A public https address that accepts POST requests."
          {...bind('url')}
        />
      )}
      {askedHeaders.length > 0 && (
        <HeaderValues names={askedHeaders} entries={headers} error={error} onChange={setHeaders} />
      )}
      <Field label="Description (optional)" {...bind('description')} />
      <EventTypePicker catalog={catalog} {...bind('eventTypes')} />
      <Field
        label="Contact email (optional)"
        inputMode="email"
        hint="Who to tell if the endpoint is disabled automatically."
        {...bind('contactEmail')}
      />
      <Clashes editor={editor} />
      <Failure
        title="The endpoint was not saved"
        error={otherError(error, [
          ...Object.keys(draft.values),
          ...Object.keys(webhook?.headers ?? {}).map(headerField),
        ])}
      />
      <div class="actions">
        <Button kind="primary" isBusy={editor.isBusy}>
          {submitLabel}
        </Button>
        {children}
        <span class="muted" role="status">
          {webhook && editor.isSaved && 'Saved'}
        </span>
      </div>
    </Form>
  );
}
