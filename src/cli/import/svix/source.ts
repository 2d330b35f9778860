import type { Values } from '../../../contract/option-values.js';
import type { Entry, Reading, Source } from '../items.js';
import { SvixApi, SvixRefusal, unlessAbsent } from './api.js';
import { chosenIdOf, fromApplication, fromEventType } from './convert.js';
import type { Application, Identified } from './convert.js';
import { fromDestination, hasCounterpart } from './destination.js';
import { fromEndpoint, type EndpointDetails } from './endpoint.js';
import type { Transformation } from './members.js';

/** A failed fetch keeps its reason in its cause. */
function explain(error: unknown): string {
  // A syntax error would quote the answer, which may hold a secret.
  if (error instanceof SyntaxError) return 'its answer is not JSON; check --url';
  const { message, cause } = error as Error;
  return cause instanceof Error && cause.message ? cause.message : message;
}

/** Earlier versions of the API have the route without `-config`, and answer with the bare settings. */
async function isConfigured(api: SvixApi, path: string): Promise<boolean> {
  const answers = await Promise.all(
    [`${path}-config`, path].map((route) => api.get<{ enabled?: boolean } | null>(route).catch(unlessAbsent)),
  );
  return answers.some((answer) => answer && answer.enabled !== false);
}

function transformationOf(api: SvixApi, path: string): Promise<Transformation> {
  return api.get<Transformation>(`${path}/transformation`).catch((error: unknown) => {
    // A server that has no transformations does not know the route.
    if (error instanceof SvixRefusal && error.status === 404) return undefined;
    throw error;
  });
}

async function detailsOf(api: SvixApi, path: string): Promise<EndpointDetails> {
  const [secret, headers, transformation, usesOAuth, usesMutualTls] = await Promise.all([
    api.get<EndpointDetails['secret']>(`${path}/secret`),
    api.get<Values>(`${path}/headers`),
    transformationOf(api, path),
    isConfigured(api, `${path}/oauth`),
    isConfigured(api, `${path}/mtls`),
  ]);
  return { secret, headers, transformation, usesOAuth, usesMutualTls };
}

async function readWith<Details>(
  asked: Promise<Details>,
  convert: (details: Details) => Reading,
): Promise<Reading> {
  let details: Details;
  try {
    details = await asked;
  } catch (error) {
    if (!(error instanceof SvixRefusal) || error.status === 401) throw error;
    return { kind: 'endpoint', problem: `Svix did not give its details: ${error.message}` };
  }
  try {
    return convert(details);
  } catch (error) {
    return { kind: 'endpoint', problem: (error as Error).message };
  }
}

async function readDestination(api: SvixApi, path: string, orgId: string, answer: Values): Promise<Reading> {
  if (hasCounterpart(answer))
    return readWith(transformationOf(api, path), (script) => fromDestination(orgId, answer, script));
  const type = typeof answer.type === 'string' ? answer.type : 'unknown';
  return {
    kind: 'endpoint',
    problem: `Not made: its type is ${type}, and Hookline cannot send what such a receiver expects (docs/migrating.md)`,
  };
}

async function* entriesOfApplication(api: SvixApi, application: Application): AsyncGenerator<Entry> {
  const orgId = chosenIdOf(application);
  const path = `app/${encodeURIComponent(application.id)}`;
  yield { place: `application ${orgId}`, ...fromApplication(application) };
  for await (const json of api.list(`${path}/endpoint`)) {
    const endpoint = JSON.parse(json) as Identified & Values;
    const asked = detailsOf(api, `${path}/endpoint/${encodeURIComponent(endpoint.id)}`);
    const reading = await readWith(asked, (details) => fromEndpoint(orgId, endpoint, details));
    yield { place: `endpoint ${chosenIdOf(endpoint)} of ${orgId}`, ...reading };
  }
  try {
    for await (const json of api.list(`${path}/destination`)) {
      const destination = JSON.parse(json) as Identified & Values;
      const own = `${path}/destination/${encodeURIComponent(destination.id)}`;
      const reading = await readDestination(api, own, orgId, destination);
      yield { place: `destination ${chosenIdOf(destination)} of ${orgId}`, ...reading };
    }
  } catch (error) {
    unlessAbsent(error);
  }
}

async function* applicationsOf(api: SvixApi, onlyOrgId: string | undefined) {
  for await (const json of api.list('app')) {
    const application = JSON.parse(json) as Application;
    if (onlyOrgId !== undefined && chosenIdOf(application) !== onlyOrgId) continue;
    yield application;
    if (onlyOrgId !== undefined) return;
  }
  if (onlyOrgId !== undefined) throw new Error(`it has no application for the org ${onlyOrgId}`);
}

async function* entriesOf(api: SvixApi, onlyOrgId: string | undefined): AsyncGenerator<Entry> {
  try {
    for await (const json of api.list('event-type', { include_archived: 'true', with_content: 'true' })) {
      const reading = fromEventType(json);
      yield { place: `event type ${reading.item.name}`, ...reading };
    }
    for await (const application of applicationsOf(api, onlyOrgId))
      yield* entriesOfApplication(api, application);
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
    entries: entriesOf(new SvixApi(url, token, signal), onlyOrgId),
    needs: ['eventType', 'org', 'endpoint'],
    isForeign: true,
  };
}
