import { arrayItems, objectMembers } from '../../../rules/json/json-text.js';
import { createChangeSender } from './changes.js';
import { type Call, type Query, queryString, request, RequestError } from './request.js';

export type Page<Name extends string, Item> = Record<Name, Item[]> & { nextPageToken?: string };

interface Search<Item> {
  query: Query;
  /** Ends the search between two pages. */
  signal?: AbortSignal;
  /** Reads an item's text in place of JSON.parse. */
  read?: (text: string) => Item;
}

/** Calls routes under /v1 with one token. A change is repeated safely when its answer is lost. */
export interface Connection {
  /** The answer as it came, for one that holds event data. */
  text: (method: string, path: string, input?: { query?: Query; body?: Call['body'] }) => Promise<string>;
  get: <T>(path: string, query?: Query) => Promise<T>;
  post: <T>(path: string, body?: Call['body']) => Promise<T>;
  /** A POST that changes nothing, and so is not repeated. */
  ask: <T>(path: string, body: object) => Promise<T>;
  /** The text of each item on every page of a list. */
  listAll: (path: string, member: string) => Promise<string[]>;
  /** At least a page's worth of a list, or all that is left. The API's own page of a search may be short or empty. */
  search: <Name extends string, Item>(
    path: string,
    member: Name,
    search: Search<Item>,
  ) => Promise<Page<Name, Item>>;
  /** The same connection, naming this org in every call. */
  inOrg: (orgId?: string) => Connection;
}

export const memberText = (text: string, name: string) =>
  objectMembers(text)?.find(([key]) => key === name)?.[1];

export const itemsOf = (text: string, name: string) => arrayItems(memberText(text, name) ?? '[]') ?? [];

/** `onEnded` is called once the token is refused, and `signal` ends retries. */
export function connect(
  token: string,
  onEnded: (refusal: RequestError) => void,
  signal: AbortSignal,
): Connection {
  async function send(call: Call, idempotencyKey?: string): Promise<string> {
    try {
      return await request(token, call, idempotencyKey);
    } catch (error) {
      if (error instanceof RequestError && error.code === 'unauthenticated') onEnded(error);
      throw error;
    }
  }
  const sendChange = createChangeSender(send, signal);

  function inOrg(orgId?: string): Connection {
    const text: Connection['text'] = (method, path, { query, body } = {}) =>
      (method === 'GET' ? send : sendChange)({ method, path: path + queryString({ orgId, ...query }), body });

    async function readPages(
      path: string,
      member: string,
      query: Query,
      wanted: number,
      ended?: AbortSignal,
    ) {
      const items: string[] = [];
      let { pageToken } = query;
      do {
        ended?.throwIfAborted();
        const page = await text('GET', path, { query: { ...query, pageToken } });
        items.push(...itemsOf(page, member));
        pageToken = (JSON.parse(page) as { nextPageToken?: string }).nextPageToken;
      } while (pageToken && items.length < wanted);
      return { items, nextPageToken: pageToken };
    }

    return {
      text,
      get: async <T>(path: string, query?: Query) => JSON.parse(await text('GET', path, { query })) as T,
      post: async <T>(path: string, body: Call['body'] = {}) =>
        JSON.parse(await text('POST', path, { body })) as T,
      ask: async <T>(path: string, body: object) =>
        JSON.parse(await send({ method: 'POST', path: path + queryString({ orgId }), body })) as T,
      listAll: async (path, member) => (await readPages(path, member, { pageSize: '250' }, Infinity)).items,
      async search<Name extends string, Item>(
        path: string,
        member: Name,
        { query, signal, read = (item) => JSON.parse(item) as Item }: Search<Item>,
      ) {
        const { pageSize = '25' } = query;
        const { items, nextPageToken } = await readPages(
          path,
          member,
          { ...query, pageSize },
          Number(pageSize),
          signal,
        );
        return { [member]: items.map(read), nextPageToken } as Page<Name, Item>;
      },
      inOrg,
    };
  }
  return inOrg();
}
