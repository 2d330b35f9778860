import { Ajv, type AnySchema, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { LRUCache } from 'lru-cache';
import type { Violation } from './errors.js';

// Not strict, since JSON Schema allows unknown keywords and JSON allows numbers beyond a double's range.
const options: Options = { strict: false, logger: false, ownProperties: true };

function compile(schemaJson: string): ValidateFunction {
  const schema = JSON.parse(schemaJson) as AnySchema | null;
  if (schema === null) throw new Error('a schema is an object or a boolean');
  const dialect = typeof schema === 'object' ? String(schema.$schema) : '';
  const ajv = dialect.includes('draft-07') ? new Ajv(options) : new Ajv2020(options);
  const validate = formats.default(ajv).compile(schema);
  if ('$async' in validate) throw new Error('$async is not supported');
  return validate;
}

const validators = new LRUCache<string, ValidateFunction>({ max: 1000, memoMethod: compile });

/** Why this JSON text cannot serve as a schema. */
export function checkSchema(schemaJson: string): string | undefined {
  try {
    validators.memo(schemaJson);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

function toViolation({ instancePath, params, message = 'is not valid' }: ErrorObject): Violation {
  const segments = instancePath
    .split('/')
    .slice(1)
    .map((segment) => segment.replaceAll('~1', '/').replaceAll('~0', '~'));
  const property: unknown = params.missingProperty ?? params.additionalProperty ?? params.unevaluatedProperty;
  if (typeof property === 'string') segments.push(property);
  const path = segments.map((segment) => (/^\d+$/.test(segment) ? `[${segment}]` : `.${segment}`)).join('');
  return { path, message };
}

/** Where the data breaks the schema. The path is a suffix such as `.items[0].price`. */
export function checkAgainstSchema(schemaJson: string, dataJson: string): Violation | undefined {
  const validate = validators.memo(schemaJson);
  // The last error is the outermost: those before it are the branches of an anyOf that did not fit.
  const error = validate(JSON.parse(dataJson)) ? undefined : validate.errors?.at(-1);
  return error && toViolation(error);
}
