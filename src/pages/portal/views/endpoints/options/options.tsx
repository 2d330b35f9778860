import { useSession } from '../../../../shared/state/session.js';
import { Choice, Field, TextArea } from '../../../../shared/ui/controls.js';
import { Fold } from '../../../../shared/ui/fold.js';
import { Body } from './body.js';
import { Authentication, Certificates } from './credentials.js';
import { isDestination } from './destination-values.js';
import { Headers } from './headers.js';
import { Pace } from './pace.js';
import { type OptionsProps, takes } from './values.js';

const plainFields = ['kind', 'url', 'destination', 'description', 'eventTypes', 'contactEmail'];

/** Everything beyond a plain endpoint, in one fold, for the form that adds one. */
export function MoreOptions({ editor }: Pick<OptionsProps, 'editor'>) {
  const { values, changes } = editor.draft;
  const fields = Object.keys(values).filter((name) => !plainFields.includes(name));
  return (
    <Fold
      title="More options"
      fields={fields}
      isSet={values.kind === 'pull' || fields.some((name) => name in changes)}
    >
      <p class="hint">
        An option that you leave as it is takes our default, which Settings shows afterwards.
      </p>
      {!isDestination(values.kind) && (
        <Choice
          label="Pull messages instead of receiving requests"
          hint="For code that cannot be reached from the internet. This cannot be changed later."
          checked={values.kind === 'pull'}
          onChange={(isOn) => editor.bind('kind').onChange(isOn ? 'pull' : 'http')}
        />
      )}
      <div class="folds">
        <Options editor={editor} retype={[]} />
      </div>
    </Fold>
  );
}

/** A fold for each group of options that the endpoint's kind takes, and that the link may change. */
export function Options(props: OptionsProps) {
  const { can } = useSession();
  const { editor } = props;
  const { kind } = editor.draft.values;
  return (
    <>
      {can.direct && (
        <>
          <Selection editor={editor} />
          <Body {...props} />
          {takes(kind, 'request') && <Headers {...props} />}
          {takes(kind, 'request') && <Authentication {...props} />}
          {takes(kind, 'tls') && <Certificates {...props} />}
        </>
      )}
      {takes(kind, 'request') && <Answers editor={editor} />}
      <Pace {...props} />
    </>
  );
}

type Props = Pick<OptionsProps, 'editor'>;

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
      <Choice
        checked={keepResponses}
        onChange={editor.bind('keepResponses').onChange}
        label="Keep answers"
        hint="The first 4 KiB of answers to tests, and of those that are not 2xx, for up to 7 days. Switching it off deletes them."
      />
    </Fold>
  );
}
