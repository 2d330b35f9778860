import { Choice, Field, TextArea } from '../../../../shared/ui/controls.js';
import { Fold } from '../../../../shared/ui/fold.js';
import { Authentication, Certificates } from './credentials.js';
import { Headers } from './headers.js';
import type { OptionsProps } from './values.js';

const plainFields = ['url', 'description', 'eventTypes', 'contactEmail'];

/** Everything beyond a plain endpoint, in one fold, for the form that adds one. */
export function MoreOptions({ editor }: Pick<OptionsProps, 'editor'>) {
  const { values, changes } = editor.draft;
  const fields = Object.keys(values).filter((name) => !plainFields.includes(name));
  return (
    <Fold title="More options" fields={fields} isSet={fields.some((name) => name in changes)}>
      <p class="hint">
        An option that you leave as it is takes our default, which Settings shows afterwards.
      </p>
      <Switch
        editor={editor}
        name="pull"
        label="Pull messages instead of receiving requests"
        hint="For code that cannot be reached from the internet. This cannot be changed later."
      />
      <div class="folds">
        <Options editor={editor} retype={[]} />
      </div>
    </Fold>
  );
}

/** A fold for each group of options. A pull endpoint gets none that it would refuse. */
export function Options(props: OptionsProps) {
  const { editor } = props;
  const isPushed = !editor.draft.values.pull;
  return (
    <>
      <Selection editor={editor} />
      {isPushed && (
        <>
          <Headers {...props} />
          <Authentication {...props} />
          <Certificates {...props} />
          <Answers editor={editor} />
        </>
      )}
      <Pace editor={editor} />
    </>
  );
}

type Props = Pick<OptionsProps, 'editor'>;

function Switch({
  editor,
  name,
  ...words
}: Props & { name: 'pull' | 'ordered' | 'keepResponses'; label: string; hint: string }) {
  const { value, onChange } = editor.bind(name);
  return <Choice {...words} checked={value} onChange={onChange} />;
}

function doubtAbout(filter: string): string | undefined {
  const path = /"data\.((?:[^"\\]|\\.)*)"\s*:/.exec(filter)?.[1];
  return (
    path && `Paths start inside the event’s data. Unless that has a field named “data”, write “${path}”.`
  );
}

function Selection({ editor: { bind, draft } }: Props) {
  const { filter, channels } = draft.values;
  return (
    <Fold title="Filter and channels" fields={['filter', 'channels']} isSet={Boolean(filter || channels)}>
      <TextArea
        label="Filter"
        rows={4}
        wraps
        placeholder={'{\n  "customer.plan": { "oneOf": ["pro"] },\n  "amount": { "gte": 100 }\n}'}
        hint="JSON that maps paths in the event’s data to conditions, all of which must hold: oneOf, contains, exists, prefix, gt, gte, lt and lte."
        warning={doubtAbout(filter)}
        {...bind('filter')}
      />
      <TextArea
        label="Channels"
        rows={2}
        hint="One on each line. The endpoint then gets only events that are in one of them."
        {...bind('channels')}
      />
    </Fold>
  );
}

function Answers({ editor }: Props) {
  const { successCodes, keepResponses } = editor.draft.values;
  return (
    <Fold
      title="Your server’s answers"
      fields={['successCodes']}
      isSet={Boolean(successCodes) || keepResponses}
    >
      <Field
        label="Status codes that count as delivered"
        hint="Any 2xx does. Add others from 300 to 409, separated by commas."
        {...editor.bind('successCodes')}
      />
      <Switch
        editor={editor}
        name="keepResponses"
        label="Keep answers"
        hint="The first 4 KiB of answers to tests, and of those that are not 2xx, for up to 7 days. Switching it off deletes them."
      />
    </Fold>
  );
}

function Pace({ editor }: Props) {
  const { pull, ordered, maxConcurrency, rateLimit } = editor.draft.values;
  return (
    <Fold
      title={pull ? 'Order' : 'Order and limits'}
      fields={['maxConcurrency', 'rateLimit']}
      isSet={ordered || (!pull && Boolean(maxConcurrency || rateLimit))}
    >
      <Switch
        editor={editor}
        name="ordered"
        label="One at a time, in order"
        hint="A delivery that is being retried holds back those behind it."
      />
      {!pull && (
        <div class="columns">
          <Field
            label="Requests at once"
            inputMode="numeric"
            hint="At most. Up to 1,000."
            {...editor.bind('maxConcurrency')}
          />
          <Field
            label="Requests a second"
            inputMode="numeric"
            hint="At most. Up to 10,000."
            {...editor.bind('rateLimit')}
          />
        </div>
      )}
    </Fold>
  );
}
