import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { asRequestError, RequestError } from '../rest/request.js';
import type { EventType, WebhookChanges, WebhookFields } from '../rest/types.js';
import { useAction } from '../state/use-action.js';
import { Button, Field } from '../ui/controls.js';
import { fieldError, Form, otherError } from '../ui/form.js';
import { Failure } from '../ui/notice.js';
import { EventTypePicker, eventTypesOf, subscriptionFrom } from './event-type-picker.js';
import { type HeaderEntries, headerError, headersFrom, HeaderValues } from './header-values.js';

const typePattern = /^([\w-]+[./:])*([\w-]+|\*)$/;

interface Props {
  initial: WebhookFields;
  /** The endpoint's custom headers. */
  headerNames?: string[];
  catalog: EventType[];
  submitLabel: string;
  /** `changes` holds only what the user has edited since the last save. */
  onSave: (changes: WebhookChanges) => Promise<unknown>;
  children?: ComponentChildren;
}

function refuseEventTypes(message: string): never {
  throw new RequestError({
    code: 'validation_failed',
    message,
    details: [{ path: 'body.eventTypes', message }],
  });
}

/** A field that an unconfirmed save held may have either value now, so it counts as changed. */
function changesBetween(
  before: WebhookFields,
  after: WebhookFields,
  unconfirmed: string[],
): Partial<WebhookFields> {
  const comparable = (value: string | string[] = '') =>
    Array.isArray(value) ? value.toSorted().join() : value.trim();
  const fields = Object.keys(after) as (keyof WebhookFields)[];
  const changed = fields.filter(
    (field) => unconfirmed.includes(field) || comparable(before[field]) !== comparable(after[field]),
  );
  return Object.fromEntries(changed.map((field) => [field, after[field]]));
}

export function EndpointForm({ initial, headerNames = [], catalog, submitLabel, onSave, children }: Props) {
  const [saved, setSaved] = useState(initial);
  const [url, setUrl] = useState(initial.url);
  const [description, setDescription] = useState(initial.description);
  const [contactEmail, setContactEmail] = useState(initial.contactEmail ?? '');
  const [subscription, setSubscription] = useState(subscriptionFrom(initial.eventTypes, catalog));
  const [headers, setHeaders] = useState<HeaderEntries>(new Map());
  const [unconfirmed, setUnconfirmed] = useState<string[]>([]);

  const eventTypes = eventTypesOf(subscription);
  const fields = {
    url: url.trim(),
    description: description.trim(),
    contactEmail: contactEmail.trim(),
    eventTypes,
  };
  const changes = changesBetween(saved, fields, unconfirmed);
  const askedHeaders = changes.url === undefined ? [] : headerNames;

  const save = useAction(async () => {
    // To the API an empty list means every event, the opposite of what was asked for.
    if (!subscription.isAll && eventTypes.length === 0) refuseEventTypes('Choose at least one event type.');
    const malformed = eventTypes.find((type) => !typePattern.test(type));
    if (malformed)
      refuseEventTypes(`“${malformed}” is not an event type. Write one like invoice.paid or invoice.*`);
    try {
      await onSave({
        ...changes,
        ...(askedHeaders.length > 0 && { headers: headersFrom(askedHeaders, headers) }),
      });
    } catch (thrown) {
      if (asRequestError(thrown).isUnconfirmed) setUnconfirmed(Object.keys(changes));
      throw thrown;
    }
    setSaved(fields);
    setHeaders(new Map());
    setUnconfirmed([]);
    return true;
  });
  const { error } = save;
  const isShownAtHeader = askedHeaders.some((name) => headerError(error, name));

  return (
    <Form error={error} onSubmit={save.run}>
      <Field
        label="URL"
        inputMode="url"
        placeholder="https://example.com/webhooks"
        hint="A public https address that accepts POST requests."
        error={fieldError(error, 'url')}
        value={url}
        onChange={setUrl}
      />
      {askedHeaders.length > 0 && (
        <HeaderValues names={askedHeaders} entries={headers} error={error} onChange={setHeaders} />
      )}
      <Field
        label="Description (optional)"
        error={fieldError(error, 'description')}
        value={description}
        onChange={setDescription}
      />
      <EventTypePicker
        catalog={catalog}
        error={fieldError(error, 'eventTypes')}
        value={subscription}
        onChange={setSubscription}
      />
      <Field
        label="Contact email (optional)"
        inputMode="email"
        hint="Who to tell if the endpoint is disabled automatically."
        error={fieldError(error, 'contactEmail')}
        value={contactEmail}
        onChange={setContactEmail}
      />
      <Failure
        title="The endpoint was not saved"
        error={isShownAtHeader ? undefined : otherError(error, Object.keys(fields))}
      />
      <div class="actions">
        <Button kind="primary" isBusy={save.isBusy}>
          {submitLabel}
        </Button>
        {children}
        <span class="muted" role="status">
          {save.result && Object.keys(changes).length === 0 && 'Saved'}
        </span>
      </div>
    </Form>
  );
}
