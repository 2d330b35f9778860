import type { ApplicationOut, EndpointOut, Svix } from 'svix';
import type { Entry, Source } from '../items.js';
import { connectToSvix, everyItem, statusOf } from './api.js';
import { fromApplication, fromEndpoint, fromEventType, orgIdOf } from './convert.js';

/** The client's own message lists headers, and a failed fetch keeps its reason in its cause. */
function explain(error: unknown): string {
  const status = statusOf(error);
  if (status === 401 || status === 403) return `it answered ${status}; check SVIX_AUTH_TOKEN and --url`;
  if (status) return `it answered ${status}`;
  // A syntax error would quote the answer, which may hold a secret.
  if (error instanceof SyntaxError) return 'its answer is not JSON; check --url';
  const { message, cause } = error as Error;
  return cause instanceof Error && cause.message ? cause.message : message;
}

async function readEndpoint(
  { endpoint: api }: Svix,
  application: ApplicationOut,
  endpoint: EndpointOut,
): Promise<Entry> {
  const ids = [application.id, endpoint.id] as const;
  const orgId = orgIdOf(application);
  const place = `endpoint ${endpoint.uid ?? endpoint.id} of ${orgId}`;
  try {
    const [{ key }, headers, transformation] = await Promise.all([
      api.getSecret(...ids),
      api.getHeaders(...ids),
      api.transformationGet(...ids).catch((error: unknown) => {
        // A server that has no transformations does not know the route.
        if (statusOf(error) === 404) return undefined;
        throw error;
      }),
    ]);
    return { place, ...fromEndpoint(orgId, endpoint, { key, headers, transformation }) };
  } catch (error) {
    if (statusOf(error) === undefined || statusOf(error) === 401) throw error;
    return { place, problem: `Svix did not give its details: ${explain(error)}` };
  }
}

async function* applicationsOf({ application: api }: Svix, onlyOrgId: string | undefined) {
  for await (const application of everyItem((query) => api.list(query))) {
    if (onlyOrgId !== undefined && orgIdOf(application) !== onlyOrgId) continue;
    yield application;
    if (onlyOrgId !== undefined) return;
  }
  if (onlyOrgId !== undefined) throw new Error(`it has no application for the org ${onlyOrgId}`);
}

async function* entriesOf(
  { svix, listEventTypes }: ReturnType<typeof connectToSvix>,
  onlyOrgId: string | undefined,
): AsyncGenerator<Entry> {
  try {
    for await (const type of everyItem(listEventTypes))
      yield { place: `event type ${type.name}`, ...fromEventType(type) };
    for await (const application of applicationsOf(svix, onlyOrgId)) {
      yield { place: `application ${orgIdOf(application)}`, ...fromApplication(application) };
      for await (const endpoint of everyItem((query) => svix.endpoint.list(application.id, query)))
        yield await readEndpoint(svix, application, endpoint);
    }
  } catch (error) {
    throw new Error(`Could not read Svix: ${explain(error)}`, { cause: error });
  }
}

export function svixSource(
  url: string,
  token: string,
  onlyOrgId: string | undefined,
  signal: AbortSignal,
): Source {
  return {
    entries: entriesOf(connectToSvix(url, token, signal), onlyOrgId),
    kinds: ['eventType', 'org', 'endpoint'],
    isForeign: true,
  };
}
