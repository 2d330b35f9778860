import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DescMessage } from '@bufbuild/protobuf';
import { permissionOf } from '../../contract/annotations.js';
import { registry } from '../../contract/descriptors.js';
import { packageRoot } from '../../support/package-root.js';
import { statusOfCode } from '../http-errors.js';
import { shapeOf, type RestField } from '../rest-shape.js';
import { routes, type Route } from '../routes.js';
import { commentOf } from './comments.js';
import { fieldSchema, isRequired, objectReference, type Components, type Schema } from './schemas.js';

const errorStatuses = [...new Set(Object.values(statusOfCode))];

const json = (schema: Schema) => ({ 'application/json': { schema } });

const idempotencyKey: Schema = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'Makes a repeat of this call by the same token, within a day, return the first answer.',
  required: false,
  schema: { type: 'string', maxLength: 255, pattern: '^[ -~]*$' },
};

function parameters(route: Route, components: Components): Schema[] {
  const parameter = (field: RestField, place: string, name = field.name) => ({
    name,
    in: place,
    description: commentOf(field.proto),
    required: place === 'path' || (!route.hasBody && isRequired(field)),
    schema: fieldSchema(field, 'request', components),
  });
  const headerFields = [...route.request.fields.values()].filter(({ header }) => header);
  return [
    ...route.pathFields.map((field) => parameter(field, 'path')),
    ...[...route.query.fields.values()].map((field) => parameter(field, 'query')),
    ...headerFields.map((field) => parameter(field, 'header', field.header)),
    ...(route.keepsAnswer ? [idempotencyKey] : []),
  ];
}

function success({ status, response, responseBody }: Route, components: Components): Schema {
  const description = commentOf(response.proto);
  if (status === 204) return { description };
  const schema = responseBody
    ? fieldSchema(responseBody, 'response', components)
    : objectReference(response, 'response', components);
  return { description, content: json(schema) };
}

function operation(route: Route, components: Components): Schema {
  const { rpc, body } = route;
  const permission = permissionOf(rpc);
  const callers = registry
    .getEnum('hookline.v1.Permission')
    ?.values.find(({ localName }) => localName.toLowerCase() === permission);
  return {
    operationId: rpc.localName,
    tags: [rpc.parent.name],
    summary: commentOf(rpc).replace(/\. .*|\.$/, ''),
    description: `${commentOf(rpc)}\n\nWho may call it: ${callers ? commentOf(callers) : permission}`,
    'x-permission': permission,
    parameters: parameters(route, components),
    requestBody: route.hasBody
      ? {
          required: [...body.fields.values()].some(isRequired),
          content: json(objectReference(body, 'request', components)),
        }
      : undefined,
    responses: {
      [route.status]: success(route, components),
      ...Object.fromEntries(
        errorStatuses.map((status) => [status, { $ref: `#/components/responses/Error${status}` }]),
      ),
    },
  };
}

function errorResponse(status: number): Schema {
  const codes = Object.entries(statusOfCode).filter(([, known]) => known === status);
  const retryAfter = { description: 'Seconds to wait before trying again.', schema: { type: 'integer' } };
  return {
    description: `The error's code is ${codes.map(([code]) => `\`${code}\``).join(' or ')}.`,
    headers: status === 429 || status === 503 ? { 'Retry-After': retryAfter } : undefined,
    content: json({ $ref: '#/components/schemas/ErrorResponse' }),
  };
}

/** The OpenAPI 3.1 description of the routes, as JSON text. */
export function openApiDocument(): string {
  const { version, description } = JSON.parse(
    readFileSync(join(packageRoot, 'package.json'), 'utf8'),
  ) as Schema;
  const schemas: Components = {};
  const paths: Record<string, Schema> = {};
  for (const route of routes) {
    (paths[route.template] ??= {})[route.verb.toLowerCase()] = operation(route, schemas);
  }
  const errorBody = shapeOf(registry.getMessage('hookline.v1.ErrorBody') as DescMessage);
  schemas.ErrorResponse = {
    type: 'object',
    properties: { error: objectReference(errorBody, 'response', schemas) },
    required: ['error'],
  };
  const services = new Set(routes.map(({ rpc }) => rpc.parent));

  return JSON.stringify({
    openapi: '3.1.0',
    info: { title: 'Hookline', version, description },
    tags: [...services].map((service) => ({ name: service.name, description: commentOf(service) })),
    security: [{ bearer: [] }],
    paths,
    components: {
      schemas,
      responses: Object.fromEntries(errorStatuses.map((status) => [`Error${status}`, errorResponse(status)])),
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer', description: 'An API key, or the token of a portal link.' },
      },
    },
  });
}
