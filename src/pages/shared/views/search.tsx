// A list's search and page live in the address, so that reloading and going back keep them.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { fieldError, type Query, type RequestError } from '../rest/request.js';
import { useSession } from '../state/session.js';
import { refreshAll, useResource } from '../state/use-resource.js';
import { Button, Field } from '../ui/controls.js';
import { Form } from '../ui/form.js';
import { Icon } from '../ui/icon.js';
import { Empty } from '../ui/states.js';

export type Bind = (name: string) => { value: string; error?: string; onChange: (value: string) => void };

/** The API finds nothing in such a range, which says nothing about what was sent. */
export const isEmptyRange = ({ since = '', until = '' }: Query) => Date.parse(since) >= Date.parse(until);

export function EmptyRange() {
  return <Empty title="This time range is empty">“Until” must be later than “From”.</Empty>;
}

export function useSearch(path: string, error?: RequestError) {
  const { route } = useSession();
  const { pageToken, ...applied } = route.query;
  const [draft, setDraft] = useState(applied);
  useLayoutEffect(() => setDraft(applied), [JSON.stringify(applied)]);

  const bind: Bind = (name) => ({
    value: draft[name] ?? '',
    error: fieldError(error, name),
    onChange: (value) => setDraft((before) => ({ ...before, [name]: value })),
  });

  function search() {
    const trimmed = Object.fromEntries(Object.entries(draft).map(([name, value]) => [name, value?.trim()]));
    const href = route.href(path, trimmed);
    if (href === location.hash) refreshAll();
    else route.go(href);
  }

  return { applied, bind, search };
}

interface Props {
  path: string;
  error?: RequestError;
  /** Fields beside the common ones: event id, type and time. */
  children?: (bind: Bind) => ComponentChildren;
}

export function SearchForm({ path, error, children }: Props) {
  const { client, route } = useSession();
  const catalog = useResource(() => client.listEventTypes(), []);
  const { applied, bind, search } = useSearch(path, error);

  // On a phone the other fields would push the results off the screen.
  const [isUnfolded, setUnfolded] = useState(false);
  const isFolded = !isUnfolded && Object.keys(applied).every((name) => name === 'eventId');

  return (
    <Form class={`search ${isFolded ? 'folded' : ''}`} onSubmit={search}>
      <Field label="Event ID" placeholder="evt_…" {...bind('eventId')} />
      <Field
        label="Event type"
        placeholder="Any, or invoice.*"
        suggestions={catalog.value?.map(({ name }) => name)}
        {...bind('eventType')}
        // The list of events calls this parameter `type`.
        error={fieldError(error, 'eventType') ?? fieldError(error, 'type')}
      />
      {children?.(bind)}
      <Field label="From" type="datetime-local" {...bind('since')} />
      <Field label="Until" type="datetime-local" {...bind('until')} />
      <div class="actions">
        <Button>
          <Icon name="search" />
          Search
        </Button>
        {isFolded && (
          <button type="button" class="button unfold" onClick={() => setUnfolded(true)}>
            More filters
          </button>
        )}
        {Object.keys(applied).length > 0 && (
          <a class="button" href={route.href(path)}>
            Clear
          </a>
        )}
      </div>
    </Form>
  );
}

/** The API's pages lead only to older ones, so the way back is remembered: the token of the page before each. */
const newerTokens = new Map<string, string | undefined>();

export function Pager({ path, nextPageToken }: { path: string; nextPageToken?: string }) {
  const { route } = useSession();
  const { pageToken, ...search } = route.query;
  if (!pageToken && !nextPageToken) return null;
  if (nextPageToken) newerTokens.set(nextPageToken, pageToken);
  return (
    <nav class="actions end" aria-label="Pages">
      {pageToken && (
        <a class="button" href={route.href(path, search)}>
          Newest
        </a>
      )}
      {pageToken && newerTokens.has(pageToken) && (
        <a class="button" href={route.href(path, { ...search, pageToken: newerTokens.get(pageToken) })}>
          Newer
        </a>
      )}
      {nextPageToken && (
        <a class="button" href={route.href(path, { ...search, pageToken: nextPageToken })}>
          Older
        </a>
      )}
    </nav>
  );
}
