import type { DescField, DescMethod } from '@bufbuild/protobuf';
import { keepsAnswer, optionOf } from '../contract/annotations.js';
import { methods } from '../contract/descriptors.js';
import { fieldByProtoName, isMask, shapeOf, type RestField, type RestShape } from './rest-shape.js';

interface HttpRule {
  pattern: { case?: string; value: string };
  body: string;
  responseBody: string;
}

export interface Route {
  rpc: DescMethod;
  verb: string;
  /** Such as `/v1/webhooks/{id}`. */
  template: string;
  status: number;
  request: RestShape;
  pathFields: RestField[];
  query: RestShape;
  /** Has no fields where the route takes no body. */
  body: RestShape;
  hasBody: boolean;
  mask?: DescField;
  /** The list whose items succeed or fail alone. */
  batch?: RestField;
  keepsAnswer: boolean;
  response: RestShape;
  /** The field of the response that is returned bare. */
  responseBody?: RestField;
}

const PATH_FIELD = /(?<=\{)\w+/g;

/** It says whom a call is for rather than what to do, so it may always be in the query and is never in a mask. */
const isOrgField = (field: RestField) => field.proto.name === 'org_id';

function only(shape: RestShape, keep: (field: RestField) => boolean): RestShape {
  return { ...shape, fields: new Map([...shape.fields].filter(([, field]) => keep(field))) };
}

function namedField(shape: RestShape, name: string): RestField {
  const field = fieldByProtoName(shape, name);
  if (!field) throw new Error(`${shape.proto.name} has no field ${name}`);
  return field;
}

function routeOf(rpc: DescMethod): Route[] {
  const { pattern, body, responseBody } = optionOf(rpc, 'google.api.http') as HttpRule;
  if (!pattern.case) return [];
  if (body !== '' && body !== '*') throw new Error(`${rpc.name}: the gateway supports only body: "*"`);

  const request = shapeOf(rpc.input);
  const response = shapeOf(rpc.output);
  const hasBody = body === '*';
  const pathFields = (pattern.value.match(PATH_FIELD) ?? []).map((name) => namedField(request, name));
  const outsidePath = only(request, (field) => !pathFields.includes(field));
  const usualStatus = response.fields.size === 0 ? 204 : 200;
  return [
    {
      rpc,
      verb: pattern.case.toUpperCase(),
      template: pattern.value.replace(PATH_FIELD, (name) => namedField(request, name).name),
      status: (optionOf(rpc, 'hookline.v1.http_status') as number) || usualStatus,
      request,
      pathFields,
      query: only(outsidePath, (field) => !hasBody || isOrgField(field)),
      body: only(outsidePath, () => hasBody),
      hasBody,
      mask: rpc.input.fields.find(isMask),
      batch: [...request.fields.values()].find((field) => field.itemResults),
      keepsAnswer: keepsAnswer(rpc),
      response,
      responseBody: responseBody ? namedField(response, responseBody) : undefined,
    },
  ];
}

/** One route for each RPC that has a `google.api.http` annotation. */
export const routes: Route[] = methods.flatMap(routeOf);
