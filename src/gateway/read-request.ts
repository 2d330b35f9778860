import type { FastifyRequest } from 'fastify';
import { invalid } from '../rules/errors.js';
import { checkJson } from '../rules/json/json-text.js';
import { readObject, readValue, unknownName, type RefusedItems } from './read-json.js';
import { restorePlus } from './read-time.js';
import type { RestField, RestType, Values } from './rest-shape.js';
import type { Route } from './routes.js';

// This only bounds memory. The server judges a payload's depth, so that the refusal names the field.
const maxDepth = 1_000_000;
const utf8 = new TextDecoder('utf-8', { fatal: true });

export interface ReadRequest {
  values: Values;
  /** Where the fields that came from outside the body were found, such as `query.orgId`. */
  sources: Map<RestField, string>;
  refusedItems: RefusedItems;
}

function decode(bytes: Buffer, path: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw invalid(path, 'is not valid UTF-8');
  }
}

function bodyText({ body, headers }: FastifyRequest): string {
  if (!Buffer.isBuffer(body)) return '{}';
  if ((headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw invalid('header.Content-Encoding', 'is not supported; send the body uncompressed');
  }
  const text = decode(body, 'body');
  if (!/\S/.test(text)) return '{}';
  const problem = checkJson(text, maxDepth);
  if (problem) throw invalid('body', problem);
  return text;
}

function readParameter(type: RestType, text: string, path: string): unknown {
  if (type.kind === 'string') return text;
  // A form sends its blank fields too.
  if (text === '') return undefined;
  if (type.kind === 'integer' || type.kind === 'boolean') return readValue(type, text, path);
  return readValue(type, JSON.stringify(type.kind === 'time' ? restorePlus(text) : text), path);
}

type Parameter = [field: RestField, text: string, path: string];

function* pathParameters(route: Route, request: FastifyRequest): Generator<Parameter> {
  const params = request.params as Record<string, string>;
  for (const field of route.pathFields) yield [field, params[field.name] ?? '', `path.${field.name}`];
}

function* queryParameters(route: Route, { url }: FastifyRequest): Generator<Parameter> {
  const start = url.indexOf('?');
  if (start < 0) return;
  for (const [name, text] of new URLSearchParams(url.slice(start))) {
    const field = route.query.fields.get(name);
    if (field) yield [field, text, `query.${name}`];
    else if (route.body.fields.has(name)) throw invalid(`query.${name}`, 'belongs in the body');
    else throw unknownName(route.query, 'query', name, 'query parameter');
  }
}

function* headerParameters(route: Route, { raw }: FastifyRequest): Generator<Parameter> {
  for (const field of route.request.fields.values()) {
    if (!field.header) continue;
    const path = `header.${field.header}`;
    for (const text of raw.headersDistinct[field.header.toLowerCase()] ?? []) {
      // Node reads header bytes as Latin-1.
      if (text) yield [field, decode(Buffer.from(text, 'latin1'), path), path];
    }
  }
}

/** Ignoring an item's header on a batch would let the caller rely on something that has no effect. */
function refuseItemHeaders({ batch }: Route, { headers }: FastifyRequest): void {
  if (batch?.type.kind !== 'list' || batch.type.of.kind !== 'object') return;
  for (const { header, name } of batch.type.of.shape.fields.values()) {
    if (header && headers[header.toLowerCase()]) {
      throw invalid(`header.${header}`, `does not apply to a batch; give each item its own ${name}`);
    }
  }
}

/** Gathers the request message from the body, the path, the query and the headers. */
export function readRequest(route: Route, request: FastifyRequest): ReadRequest {
  refuseItemHeaders(route, request);
  const refusedItems: RefusedItems = new Map();
  const { values, paths } = readObject(route.body, bodyText(request), 'body', refusedItems);
  if (route.mask)
    values[route.mask.localName] = { paths: paths.filter((path) => path !== 'org_id' && path !== 'etag') };

  const sources = new Map<RestField, string>();
  for (const parameters of [pathParameters, queryParameters, headerParameters]) {
    for (const [field, text, path] of parameters(route, request)) {
      if (sources.has(field)) throw invalid(path, 'is given more than once');
      sources.set(field, path);
      const value = readParameter(field.type, text, path);
      const inBody = values[field.proto.localName];
      if (inBody !== undefined && inBody !== value) throw invalid(path, `differs from body.${field.name}`);
      values[field.proto.localName] = value;
    }
  }
  return { values, sources, refusedItems };
}
