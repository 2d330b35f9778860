import { fieldError, refusal, type RequestError } from '../rest/request.js';
import { Choice, Field } from '../ui/controls.js';

/** What the user has entered for each header, by its name. */
export type HeaderEntries = ReadonlyMap<string, { value: string; isRemoved: boolean }>;

const blank = { value: '', isRemoved: false };

export const headerField = (name: string) => `headers.${name}`;

/** The headers to save. Throws a refusal that points at each one that is neither given nor removed. */
export function headersFrom(names: string[], entries: HeaderEntries): Record<string, string> {
  const kept = names
    .filter((name) => !entries.get(name)?.isRemoved)
    .map((name) => [name, entries.get(name)?.value.trim() ?? ''] as const);
  const missing = kept.filter(([, value]) => !value).map(([name]) => headerField(name));
  if (missing.length > 0) throw refusal(missing, 'Enter its value, or remove the header.');
  return Object.fromEntries(kept);
}

interface Props {
  names: string[];
  entries: HeaderEntries;
  error?: RequestError;
  onChange: (entries: HeaderEntries) => void;
}

/** A stored value is never sent to a URL that a portal link chose, so the form asks for each one again. */
export function HeaderValues({ names, entries, error, onChange }: Props) {
  return (
    <fieldset>
      <legend>Custom headers</legend>
      <div class="stack">
        <p class="hint">
          Their values may be secret, so they are not carried over to a new URL. Enter each one again, or
          remove it.
        </p>
        {names.map((name) => {
          const entry = entries.get(name) ?? blank;
          const change = (part: Partial<typeof blank>) =>
            onChange(new Map(entries).set(name, { ...entry, ...part }));
          return (
            <div key={name}>
              {!entry.isRemoved && (
                <Field
                  label={name}
                  error={fieldError(error, headerField(name))}
                  value={entry.value}
                  onChange={(value) => change({ value })}
                />
              )}
              <Choice
                label={`Remove ${name}`}
                checked={entry.isRemoved}
                onChange={(isRemoved) => change({ isRemoved })}
              />
            </div>
          );
        })}
      </div>
    </fieldset>
  );
}
