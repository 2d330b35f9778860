import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';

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

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: string;
  error?: string;
  type?: 'text' | 'datetime-local';
  inputMode?: 'url' | 'email' | 'numeric';
  placeholder?: string;
  suggestions?: string[];
}

export function Field({ label, onChange, hint, error, type, suggestions, ...input }: FieldProps) {
  const id = useId();
  const note = error ?? hint;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input
        {...input}
        {...(type === 'datetime-local' && { type, max: '9999-12-31T23:59' })}
        id={id}
        list={suggestions && `${id}-list`}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        aria-invalid={error !== undefined}
        aria-describedby={note && `${id}-note`}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
      {note && (
        <p id={`${id}-note`} class={error ? 'field-error' : 'hint'}>
          {note}
        </p>
      )}
    </div>
  );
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
