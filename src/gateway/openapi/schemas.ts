import { toJson, type DescMessage, type Message } from '@bufbuild/protobuf';
import { FeatureSet_FieldPresence as FieldPresence } from '@bufbuild/protobuf/wkt';
import { optionOf } from '../../contract/annotations.js';
import { registry } from '../../contract/descriptors.js';
import { takesNull, type RestField, type RestShape, type RestType } from '../rest-shape.js';
import { commentOf } from './comments.js';

export type Schema = Record<string, unknown>;

/** The schemas under `components`, filled as they are referred to. */
export type Components = Record<string, Schema>;

type Direction = 'request' | 'response';

/** The parts of `buf.validate.FieldRules` that JSON Schema can express. */
interface Rules {
  required?: boolean;
  ignore?: string;
  string?: { minLen?: string; maxLen?: string; pattern?: string; in?: string[]; email?: boolean };
  uint32?: { gte?: number; lte?: number };
  repeated?: { minItems?: string; maxItems?: string; items?: Rules };
}

function rulesOf({ proto }: RestField): Rules {
  const rules = optionOf(proto, 'buf.validate.field') as Message;
  return toJson(registry.getMessage(rules.$typeName) as DescMessage, rules) as Rules;
}

const count = (text?: string) => (text === undefined ? undefined : Number(text));
const allowsEmpty = (rules: Rules) => rules.ignore === 'IGNORE_IF_ZERO_VALUE';
const hasPresence = ({ proto }: RestField) => proto.presence === FieldPresence.EXPLICIT;

function stringSchema(rules: Rules): Schema {
  const { minLen, maxLen, pattern, email, in: choices } = rules.string ?? {};
  return {
    type: 'string',
    minLength: count(minLen),
    maxLength: count(maxLen),
    pattern: pattern && allowsEmpty(rules) ? `^$|${pattern}` : pattern,
    format: email ? 'email' : undefined,
    enum: choices,
  };
}

function typeSchema(type: RestType, rules: Rules, direction: Direction, components: Components): Schema {
  switch (type.kind) {
    case 'json':
      return {};
    case 'string':
      return stringSchema(rules);
    case 'boolean':
      return { type: 'boolean' };
    case 'integer':
      return { type: 'integer', minimum: rules.uint32?.gte ?? 0, maximum: rules.uint32?.lte };
    case 'time':
      return { type: 'string', format: 'date-time' };
    case 'enum':
      return { type: 'string', enum: [...type.numbers.keys()] };
    case 'list': {
      const { items = {}, minItems, maxItems } = rules.repeated ?? {};
      const item = typeSchema(type.of, items, direction, components);
      return { type: 'array', items: item, minItems: count(minItems), maxItems: count(maxItems) };
    }
    case 'map':
      return { type: 'object', additionalProperties: typeSchema(type.of, {}, direction, components) };
    case 'object':
      return objectReference(type.shape, direction, components);
  }
}

export function fieldSchema(field: RestField, direction: Direction, components: Components): Schema {
  return typeSchema(field.type, rulesOf(field), direction, components);
}

/** Whether a request without the field is refused. */
export function isRequired(field: RestField): boolean {
  const rules = rulesOf(field);
  if (rules.required || takesNull(field) || rules.repeated?.minItems) return true;
  const { pattern, minLen } = rules.string ?? {};
  const refusesEmpty = minLen !== undefined || (pattern !== undefined && !new RegExp(pattern).test(''));
  return refusesEmpty && !hasPresence(field) && !allowsEmpty(rules);
}

function orNull(schema: Schema): Schema {
  if (!schema.type) return schema;
  const choices = schema.enum as unknown[] | undefined;
  return { ...schema, type: [schema.type, 'null'], enum: choices && [...choices, null] };
}

export function objectReference(shape: RestShape, direction: Direction, components: Components): Schema {
  const isRequest = direction === 'request';
  const fields = [...shape.fields.values()];
  const required = fields.filter((field) => (isRequest ? isRequired(field) : !hasPresence(field)));
  const property = (field: RestField) => {
    const schema = fieldSchema(field, direction, components);
    const takesAbsent = isRequest && !required.includes(field);
    return { description: commentOf(field.proto), ...(takesAbsent ? orNull(schema) : schema) };
  };
  components[shape.proto.name] ??= {
    type: 'object',
    description: commentOf(shape.proto),
    properties: Object.fromEntries(fields.map((field) => [field.name, property(field)])),
    required: required.map(({ name }) => name),
    // Answers stay open, so that a later version may add fields.
    additionalProperties: isRequest ? false : undefined,
  };
  return { $ref: `#/components/schemas/${shape.proto.name}` };
}
