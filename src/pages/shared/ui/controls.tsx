import type { ComponentChildren, Ref } from 'preact';
import { useId, useState } from 'preact/hooks';
import { formatClock, zoneAt } from '../text/format.js';
import { timesOf, toLocalInput } from '../text/local-time.js';
import { useStandingError } from './standing-error.js';

interface ButtonProps {
  kind?: 'primary' | 'danger';
  isBusy?: boolean;
  /** Without it the button submits its form. */
  onClick?: () => void;
  children: ComponentChildren;
}

export function Button({ kind, isBusy, onClick, children }: ButtonProps) {
  // A busy button is not `disabled`, which would drop the keyboard's focus.
  return (
    <button
      type={onClick ? 'button' : 'submit'}
      class={`button ${kind ?? ''}`}
      aria-disabled={isBusy}
      onClick={onClick}
    >
      {children}
    </button>
  );
}

interface SegmentsProps<T> {
  label: string;
  options: readonly T[];
  value: T;
  onChange: (value: T) => void;
}

export function Segments<T extends string>({ label, options, value, onChange }: SegmentsProps<T>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}

export interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: string;
  /** A doubt about the value, which does not keep it from being saved. */
  warning?: string;
  error?: string;
  /** A time's value is ISO 8601, or empty. It keeps its seconds until the user edits it. */
  type?: 'text' | 'datetime-local';
  inputMode?: 'url' | 'email' | 'numeric';
  placeholder?: string;
  suggestions?: string[];
  /** What Enter does, in place of submitting the form. */
  onEnter?: () => void;
}

export function Field(props: FieldProps) {
  return props.type === 'datetime-local' ? <TimeField {...props} /> : <Input {...props} />;
}

/** A time on the reader's clock. If that shows it twice, the field asks which is meant. */
function TimeField({ value, onChange, ...field }: FieldProps) {
  // A half-typed time, such as one in the year 2, may not read back as it was typed.
  const [typed, setTyped] = useState('');
  const local = timesOf(typed).includes(value) ? typed : toLocalInput(value);
  const times = timesOf(local);

  return (
    <div class="time-field">
      <Input
        {...field}
        hint={[field.hint, `Time zone: ${zoneAt(value)}`].filter(Boolean).join(' ')}
        value={local}
        onChange={(text) => {
          setTyped(text);
          onChange(timesOf(text)[0] ?? '');
        }}
      />
      {times.length > 1 && (
        <Select
          label={`${field.label}: this time occurs twice`}
          options={times.map((time, index) => [
            time,
            `${index === 0 ? 'First' : 'Second'}, ${formatClock(time)}`,
          ])}
          value={times.findLast((time) => Date.parse(time) <= Date.parse(value)) ?? value}
          onChange={onChange}
        />
      )}
    </div>
  );
}

type LabelledProps = Pick<
  FieldProps,
  'label' | 'value' | 'onChange' | 'hint' | 'warning' | 'error' | 'placeholder'
>;

/** What every text control has: its attributes, and the label and the note that go around it. */
function useLabelled({ label, value, onChange, hint, warning, error: refused, placeholder }: LabelledProps) {
  const id = useId();
  const error = useStandingError(refused, value);
  const note = error ?? warning ?? hint;
  return {
    attributes: {
      id,
      value,
      placeholder,
      autocomplete: 'off',
      autocapitalize: 'off',
      spellcheck: false,
      'aria-invalid': error !== undefined,
      'aria-describedby': note && `${id}-note`,
      onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
    } as const,
    around: (control: ComponentChildren) => (
      <div class="field">
        <label for={id}>{label}</label>
        {control}
        {note && (
          <p id={`${id}-note`} class={error ? 'field-error' : warning ? 'field-warning' : 'hint'}>
            {note}
          </p>
        )}
      </div>
    ),
  };
}

function Input({ onEnter, type, inputMode, suggestions, ...field }: FieldProps) {
  const { attributes, around } = useLabelled(field);
  const listId = `${attributes.id}-list`;
  return around(
    <>
      <input
        {...attributes}
        {...(type === 'datetime-local' && { type, max: '9999-12-31T23:59' })}
        inputMode={inputMode}
        list={suggestions && listId}
        onKeyDown={(event) => {
          if (!onEnter || event.key !== 'Enter' || event.isComposing) return;
          event.preventDefault();
          onEnter();
        }}
      />
      {suggestions && (
        <datalist id={listId}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </>,
  );
}

export interface TextAreaProps extends LabelledProps {
  rows: number;
  /** Long lines wrap, where they would otherwise scroll. */
  wraps?: boolean;
  areaRef?: Ref<HTMLTextAreaElement>;
}

/** Several lines of code or data. Tab leaves it, as it does any field. */
export function TextArea({ rows, wraps, areaRef, ...field }: TextAreaProps) {
  const { attributes, around } = useLabelled(field);
  return around(<textarea {...attributes} ref={areaRef} rows={rows} wrap={wraps ? 'soft' : 'off'} />);
}

interface SelectProps {
  label: string;
  value: string;
  options: [value: string, label: string][];
  onChange: (value: string) => void;
}

export function Select({ label, value, options, onChange }: SelectProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

interface ChoiceProps {
  /** Makes it a radio button of this group, not a checkbox. */
  group?: string;
  label: ComponentChildren;
  hint?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Choice({ group, label, hint, checked, onChange }: ChoiceProps) {
  const kind = group ? ({ type: 'radio', name: group } as const) : ({ type: 'checkbox' } as const);
  return (
    <label class="choice">
      <input {...kind} checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
      <span>
        {label} {hint && <span class="hint">{hint}</span>}
      </span>
    </label>
  );
}
