import { setTimeout as sleep } from 'node:timers/promises';
import { ApiException, Ordering, Svix } from 'svix';
import { arrayItems, objectMembers } from '../../../rules/json-text.js';
import { SECOND } from '../../../rules/time.js';

const TIMEOUT_MS = 30 * SECOND;
const MAX_WAITS = 10;
const LONGEST_WAIT_MS = 60 * SECOND;

/** Svix's client repeats a call after a 5xx, but not after a 429. */
function patientFetch(signal: AbortSignal): typeof fetch {
  return async (url, init) => {
    for (let waits = 0; ; waits++) {
      const response = await fetch(url, {
        ...init,
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      if (response.ok) return response;
      await response.body?.cancel();
      // The client parses the body of a refusal as JSON, which that of a proxy or an unknown route is not.
      if (response.status !== 429 || waits === MAX_WAITS)
        return new Response('{}', { status: response.status });
      const askedMs = Number(response.headers.get('retry-after')) * SECOND || 0;
      await sleep(Math.min(Math.max(askedMs, 250 * 2 ** waits), LONGEST_WAIT_MS), undefined, { signal });
    }
  };
}

interface Page<Item> {
  data: Item[];
  done: boolean;
  iterator: string | null;
}

/** Oldest first, so that the endpoints which stay active in a full org are the oldest. */
export async function* everyItem<Item>(
  list: (query: { limit: number; order: Ordering; iterator?: string }) => Promise<Page<Item>>,
): AsyncGenerator<Item> {
  let iterator: string | undefined;
  for (;;) {
    const page = await list({ limit: 250, order: Ordering.Ascending, iterator });
    yield* page.data;
    if (page.done) return;
    if (!page.iterator || page.iterator === iterator)
      throw new Error('a list has more pages, but no way to the next');
    iterator = page.iterator;
  }
}

export const memberOf = (json: string, name: string) =>
  objectMembers(json)?.find(([key]) => key === name)?.[1];

export const statusOf = (error: unknown) => (error instanceof ApiException ? error.code : undefined);

export function connectToSvix(url: string, token: string, signal: AbortSignal) {
  const serverUrl = url.replace(/(\/api\/v1)?\/*$/, '');
  const send = patientFetch(signal);

  /** The client rounds large numbers, so the schemas are taken from the text of its answer. */
  async function listEventTypes(query: object) {
    let body = '';
    const keepingBody: typeof fetch = async (...request) => {
      const response = await send(...request);
      body = await response.clone().text();
      return response;
    };
    const { eventType } = new Svix(token, { serverUrl, fetch: keepingBody });
    const page = await eventType.list({ ...query, includeArchived: true, withContent: true });
    const texts = arrayItems(memberOf(body, 'data') ?? '[]') ?? [];
    const data = page.data.map((type, index) => ({
      ...type,
      schemasJson: memberOf(texts[index] ?? '{}', 'schemas'),
    }));
    return { ...page, data };
  }

  return { svix: new Svix(token, { serverUrl, fetch: send }), listEventTypes };
}
