import { useState } from 'preact/hooks';
import { matchesEventType } from '../../../../rules/filter/event-types.js';
import { refusal } from '../../../shared/rest/request.js';
import type { EventType } from '../../../shared/rest/types.js';
import { Choice, Field } from '../../../shared/ui/controls.js';
import { useStandingError } from '../../../shared/ui/standing-error.js';

const typePattern = /^([\w-]+(::|[./:@]))*([\w-]+|\*)$/;

export interface Subscription {
  isAll: boolean;
  /** Types ticked in the catalog. */
  ticked: string[];
  /** Other types and wildcards, as typed. */
  typed: string;
}

export function subscriptionFrom(eventTypes: string[], catalog: EventType[]): Subscription {
  const isListed = (type: string) => catalog.some(({ name }) => name === type);
  return {
    isAll: eventTypes.length === 0,
    ticked: eventTypes.filter(isListed),
    typed: eventTypes.filter((type) => !isListed(type)).join(', '),
  };
}

function eventTypesOf({ isAll, ticked, typed }: Subscription): string[] {
  return isAll ? [] : [...new Set([...ticked, ...typed.split(/[\s,;]+/).filter(Boolean)])];
}

export function readSubscription(subscription: Subscription): string {
  return subscription.isAll ? 'All events' : eventTypesOf(subscription).sort().join(', ');
}

/** The list to save. Throws a refusal if the choice cannot be saved. */
export function checkedEventTypes(subscription: Subscription): string[] {
  const eventTypes = eventTypesOf(subscription);
  // To the API an empty list means every event, the opposite of what was asked for.
  if (!subscription.isAll && eventTypes.length === 0)
    throw refusal(['eventTypes'], 'Choose at least one event type.');
  const malformed = eventTypes.find((type) => !typePattern.test(type));
  if (malformed)
    throw refusal(
      ['eventTypes'],
      `“${malformed}” is not an event type. Write one like invoice.paid or invoice.*`,
    );
  return eventTypes;
}

/** The catalog need not list every type, so this is no reason to refuse. */
function doubtAbout(subscription: Subscription, catalog: EventType[]): string | undefined {
  const unknown = eventTypesOf(subscription).filter(
    (type) => !catalog.some(({ name }) => matchesEventType([type], name)),
  );
  if (catalog.length === 0 || unknown.length === 0) return undefined;
  return `Nothing in the catalog matches ${unknown.map((type) => `“${type}”`).join(', ')}. Check the spelling.`;
}

export function typesMatching(catalog: EventType[], search: string): EventType[] {
  const wanted = search.trim().toLowerCase();
  return catalog.filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(wanted));
}

interface Props {
  catalog: EventType[];
  value: Subscription;
  error?: string;
  onChange: (value: Subscription) => void;
}

export function EventTypePicker({ catalog, value, error: refused, onChange }: Props) {
  const error = useStandingError(refused, value);
  const change = (part: Partial<Subscription>) => onChange({ ...value, ...part });
  return (
    <fieldset>
      <legend>Events to send</legend>
      <Choice
        group="events"
        label="All events"
        hint="Including types that are added later."
        checked={value.isAll}
        onChange={() => change({ isAll: true })}
      />
      <Choice
        group="events"
        label="Only some events"
        checked={!value.isAll}
        onChange={() => change({ isAll: false })}
      />
      {!value.isAll && (
        <div class="stack indented">
          {catalog.length > 0 && (
            <Catalog catalog={catalog} ticked={value.ticked} onChange={(ticked) => change({ ticked })} />
          )}
          <Field
            label={catalog.length > 0 ? 'Other types or wildcards' : 'Types or wildcards'}
            hint="Separate them with commas. invoice.* matches every type that starts with “invoice.”"
            warning={doubtAbout(value, catalog)}
            error={error}
            value={value.typed}
            onChange={(typed) => change({ typed })}
          />
        </div>
      )}
    </fieldset>
  );
}

function Catalog({
  catalog,
  ticked,
  onChange,
}: {
  catalog: EventType[];
  ticked: string[];
  onChange: (ticked: string[]) => void;
}) {
  const [search, setSearch] = useState('');
  const wanted = search.trim().toLowerCase();
  const shown = typesMatching(catalog, search);

  function tickBestMatch() {
    const best = shown.find(({ name }) => name.toLowerCase() === wanted) ?? shown[0];
    if (wanted && best && !ticked.includes(best.name)) onChange([...ticked, best.name]);
  }

  return (
    <>
      {catalog.length > 8 && (
        <Field
          label="Find a type"
          hint="Enter ticks the best match."
          value={search}
          onChange={setSearch}
          onEnter={tickBestMatch}
        />
      )}
      <div class="catalog">
        {shown.map(({ name, description }) => (
          <Choice
            key={name}
            label={<code>{name}</code>}
            hint={description}
            checked={ticked.includes(name)}
            onChange={(isTicked) =>
              onChange(isTicked ? [...ticked, name] : ticked.filter((type) => type !== name))
            }
          />
        ))}
        {shown.length === 0 && <p class="muted">No type matches.</p>}
      </div>
    </>
  );
}
