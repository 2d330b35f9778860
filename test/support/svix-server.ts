// A stand-in for the part of Svix's API that the importer reads. Its objects have the members that Svix's OpenAPI
// document requires, and its pages are short, so that every list takes several.
import { createServer } from 'node:http';
import { stringifyJson } from '../../clients/typescript/src/json.js';
import { listenOnLoopback } from './ports.js';

export const SVIX_TOKEN = 'testsk_stand-in';
export const SVIX_SECRET = `whsec_${Buffer.from('twenty-four secret bytes').toString('base64')}`;

const PAGE_SIZE = 2;
const times = { createdAt: '2025-03-01T09:30:00Z', updatedAt: '2025-03-01T09:30:00Z' };

function pageOf(items, query: URLSearchParams) {
  const ordered = query.get('order') === 'ascending' ? items : items.toReversed();
  const keyOf = (item) => item?.id ?? item?.name ?? null;
  const start = ordered.findIndex((item) => keyOf(item) === query.get('iterator')) + 1;
  const data = ordered.slice(start, start + PAGE_SIZE);
  return { data, done: start + PAGE_SIZE >= ordered.length, iterator: keyOf(data.at(-1)) };
}

/**
 * An application has its `endpoints` and `destinations`. Either may have a `transformation`, and an endpoint a `key`,
 * `headers`, `sensitive`, and the answers of further `routes`. A number in place of an answer is a status to refuse with.
 */
export async function startSvix({ eventTypes = [], applications = [] }) {
  function answerTo({ pathname, searchParams: query }: URL) {
    const [resource, appId, list, endpointId, detail] = pathname.replace('/api/v1/', '').split('/');
    if (resource === 'event-type') {
      const listed = eventTypes.filter(
        ({ archived }) => !archived || query.get('include_archived') === 'true',
      );
      const content = query.get('with_content') === 'true' ? {} : { schemas: null };
      return pageOf(
        listed.map((type) => ({ ...times, deprecated: false, description: '', ...type, ...content })),
        query,
      );
    }
    if (resource !== 'app') return undefined;
    if (!appId)
      return pageOf(
        applications.map((app) => ({
          ...times,
          metadata: {},
          ...app,
          endpoints: undefined,
          destinations: undefined,
        })),
        query,
      );
    const { endpoints = [], destinations } = applications.find(({ id }) => id === appId);
    if (list === 'destination') {
      if (!Array.isArray(destinations)) return destinations;
      if (endpointId) return destinations.find(({ id }) => id === endpointId)[detail];
      const usual = {
        ...times,
        status: 'enabled',
        currentIterator: '0',
        batchSize: 100,
        maxWaitSecs: 0,
        metadata: {},
      };
      return pageOf(
        destinations.map((each) => ({ ...usual, ...each, transformation: undefined })),
        query,
      );
    }
    if (!endpointId) {
      const hidden = {
        key: undefined,
        headers: undefined,
        sensitive: undefined,
        transformation: undefined,
        routes: undefined,
      };
      return pageOf(
        endpoints.map((each) => ({
          ...times,
          description: '',
          metadata: {},
          version: 1,
          ...each,
          ...hidden,
        })),
        query,
      );
    }
    const {
      key = SVIX_SECRET,
      headers = {},
      sensitive = [],
      transformation,
      routes,
    } = endpoints.find(({ id }) => id === endpointId);
    return { secret: { key }, headers: { headers, sensitive }, transformation, ...routes }[detail];
  }

  const throttled = new Set<string>();
  const server = createServer((request, response) => {
    const send = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(stringifyJson(body));
    const url = new URL(request.url, 'http://stand-in');
    if (request.headers.authorization !== `Bearer ${SVIX_TOKEN}`)
      return send(401, { code: 'authentication_failed', detail: 'Invalid token' });
    // The first call of each kind.
    const kind = url.pathname.split('/').at(-1);
    if (!throttled.has(kind)) {
      throttled.add(kind);
      return send(429, { code: 'rate_limited', detail: 'Too many requests' });
    }
    const answer = answerTo(url) ?? 404;
    return typeof answer === 'number' ? response.writeHead(answer).end() : send(200, answer);
  });
  const port = await listenOnLoopback(server);
  return {
    url: `http://127.0.0.1:${port}`,
    throttled,
    close: () => void server.close().closeAllConnections(),
  };
}
