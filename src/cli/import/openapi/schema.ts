import { mapValues, type Values } from '../../../contract/option-values.js';
import { isObject } from '../values.js';
import { targetOf } from './document.js';

const holdsNamedSchemas = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/;
const holdsData = /^(const|enum|default|examples?|discriminator|x-.*)$/;

/** OpenAPI 3.0 makes a bound exclusive with a flag beside it, where JSON Schema has a keyword in its place. */
function withModernBounds(schema: Values): Values {
  const modern = { ...schema };
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (schema[flag] === true) Object.assign(modern, { [flag]: schema[bound], [bound]: undefined });
    if (schema[flag] === false) modern[flag] = undefined;
  }
  return modern;
}

/** The schema with all that it refers to in the document under its own `$defs`. */
export function selfContained(document: Values, root: unknown): unknown {
  const names = new Map<string, string>();
  const definitions = new Map<string, unknown>();

  function define(reference: string): string {
    let name = names.get(reference);
    if (name === undefined) {
      name = reference.replace(/^.*\//, '').replace(/[^\w.-]/g, '_');
      while (definitions.has(name) || (isObject(root) && isObject(root.$defs) && name in root.$defs))
        name += '_';
      // It is named before it is copied, since it may refer to itself.
      names.set(reference, name);
      definitions.set(name, true);
      definitions.set(name, copy(targetOf(document, reference)));
    }
    return `#/$defs/${name}`;
  }

  function copy(schema: unknown): unknown {
    if (Array.isArray(schema)) return schema.map(copy);
    if (!isObject(schema)) return schema;
    return mapValues(withModernBounds(schema), (value, keyword) => {
      if (keyword === '$ref' && typeof value === 'string') return define(value);
      // It would make the references below it lead elsewhere.
      if (keyword === '$id') return undefined;
      if (holdsData.test(keyword)) return value;
      return holdsNamedSchemas.test(keyword) && isObject(value) ? mapValues(value, copy) : copy(value);
    });
  }

  const isOnlyReference = isObject(root) && typeof root.$ref === 'string' && Object.keys(root).length === 1;
  const schema = copy(isOnlyReference ? targetOf(document, root.$ref as string) : root);
  if (!isObject(schema) || definitions.size === 0) return schema;
  return {
    ...schema,
    $defs: { ...(schema.$defs as Values | undefined), ...Object.fromEntries(definitions) },
  };
}
