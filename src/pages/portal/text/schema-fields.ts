// Reads a JSON Schema as a tree of fields. Each level is read only when it is asked for, since a schema may be huge or
// refer to itself. It is read as text, which keeps the order of names and the digits of numbers.
import { arrayItems, objectMembers } from '../../../rules/json/json-text.js';

/** How many schemas `$ref` and `allOf` may merge into one, and how many alternatives may name a field's type. */
const mostParts = 200;

class Json {
  private knownMembers?: Map<string, Json>;
  private knownItems?: Json[];

  constructor(readonly text: string) {}

  get members(): Map<string, Json> {
    return (this.knownMembers ??= new Map(
      objectMembers(this.text)?.map(([name, text]) => [name, new Json(text)]),
    ));
  }

  get items(): Json[] {
    return (this.knownItems ??= arrayItems(this.text)?.map((text) => new Json(text)) ?? []);
  }

  get string(): string | undefined {
    return this.text.startsWith('"') ? (JSON.parse(this.text) as string) : undefined;
  }

  get(name: string): Json | undefined {
    return this.members.get(name);
  }
}

function decoded(fragment: string): string {
  try {
    return decodeURIComponent(fragment);
  } catch {
    return fragment;
  }
}

function resolve(root: Json, ref: string): Json | undefined {
  const [address = '', fragment = ''] = ref.split('#');
  const definitions = () =>
    ['$defs', 'definitions'].flatMap((name) => [...(root.get(name)?.members.values() ?? [])]);
  const named = (keyword: string, name: string) =>
    [root, ...definitions()].find((schema) => schema.get(keyword)?.string === name);
  if (fragment && !fragment.startsWith('/')) return named('$anchor', fragment) ?? named('$id', ref);
  return decoded(fragment)
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce(
      (parent, step) => parent?.get(step) ?? parent?.items[Number(step)],
      address ? named('$id', address) : root,
    );
}

/** Schemas that describe one value, together with all those that they merge in. */
class Merged {
  private readonly parts: Json[];

  constructor(
    private readonly root: Json,
    schemas: Json[],
  ) {
    const parts = new Set(schemas.slice(0, mostParts));
    // A set's iterator also visits what is added meanwhile, each once.
    for (const part of parts) {
      const ref = part.get('$ref')?.string;
      for (const further of [
        ref === undefined ? undefined : resolve(root, ref),
        ...(part.get('allOf')?.items ?? []),
      ])
        if (further && parts.size < mostParts) parts.add(further);
    }
    this.parts = [...parts];
  }

  all(keyword: string): Json[] {
    return this.parts.flatMap((part) => part.get(keyword) ?? []);
  }

  first(keyword: string): Json | undefined {
    return this.all(keyword)[0];
  }

  get alternatives(): Json[] {
    return [...this.all('oneOf'), ...this.all('anyOf')].flatMap(({ items }) => items);
  }

  get values(): string[] | undefined {
    const only = this.first('const');
    return (only ? [only] : this.first('enum')?.items)?.map(({ text }) => text);
  }

  private get ownTypes(): string[] {
    const type = this.first('type');
    if (type) return [type, ...type.items].flatMap(({ string }) => string ?? []);
    if (this.first('properties')) return ['object'];
    return this.first('items') ? ['array'] : [];
  }

  get types(): string[] {
    const { ownTypes, alternatives } = this;
    const types =
      ownTypes.length > 0 || alternatives.length > mostParts
        ? ownTypes
        : alternatives.flatMap((schema) => new Merged(this.root, [schema]).ownTypes);
    const isNullable = types.length > 0 && this.first('nullable')?.text === 'true';
    return [...new Set(isNullable ? [...types, 'null'] : types)];
  }

  get children(): SchemaField[] {
    const required = new Set(this.all('required').flatMap(({ items }) => items.map(({ string }) => string)));
    const properties = new Map<string, Json[]>();
    for (const { members } of this.all('properties'))
      for (const [name, schema] of members) properties.set(name, [...(properties.get(name) ?? []), schema]);
    for (const name of required) if (name !== undefined && !properties.has(name)) properties.set(name, []);

    const part = (role: string, ...schemas: Json[]) => new SchemaField(this.root, schemas, { role });
    const others = this.all('additionalProperties').filter(({ members }) => members.size > 0);
    const positions = (this.first('prefixItems') ?? this.first('items'))?.items ?? [];
    // Alternatives that only name types are told in full by the field's own type.
    const tellMore = this.alternatives.some(({ members }) => members.size > 1 || !members.has('type'));
    return [
      ...[...properties]
        .filter(([, schemas]) => schemas.every(({ text }) => text !== 'false'))
        .map(
          ([name, schemas]) => new SchemaField(this.root, schemas, { name, isRequired: required.has(name) }),
        ),
      ...(others.length > 0 ? [part('Any other name', ...others)] : []),
      ...positions.map((schema, index) => part(`Item ${index + 1}`, schema)),
      ...(tellMore ? this.alternatives.map((schema, index) => part(`Alternative ${index + 1}`, schema)) : []),
    ];
  }
}

/** A property has a name. Anything else has a role, such as "Item 1". */
type Place = { name: string; isRequired: boolean } | { role: string };

export class SchemaField {
  constructor(
    private readonly root: Json,
    private readonly schemas: Json[],
    readonly place: Place,
  ) {}

  /** The field that stands for the whole of an event's data. */
  static of(schemaText: string): SchemaField {
    const root = new Json(schemaText);
    return new SchemaField(root, [root], { role: 'The data' });
  }

  /** An array is described together with its items. */
  describe() {
    const own = new Merged(this.root, this.schemas);
    const itemSchemas = own.all('items');
    const item = new Merged(this.root, itemSchemas);
    const itemType = item.types.join(' or ');
    const textOf = (keyword: string) => (own.first(keyword) ?? item.first(keyword))?.string;
    const inItems = item.first('items')
      ? [new SchemaField(this.root, itemSchemas, { role: 'Each item' })]
      : item.children;
    return {
      type: own.types
        .map((type) => (type === 'array' && itemType ? `array of ${itemType}` : type))
        .join(' or '),
      format: textOf('format'),
      description: textOf('description') ?? textOf('title'),
      /** JSON text. */
      values: own.values ?? item.values ?? [],
      children: [...own.children, ...inItems],
    };
  }
}
