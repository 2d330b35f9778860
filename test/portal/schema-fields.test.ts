import { expect, test } from '@jest/globals';
import { SchemaField } from '../../src/pages/portal/text/schema-fields.js';

const read = (schema: object) => SchemaField.of(JSON.stringify(schema));

/** One line for each field, down to this depth. */
function outline(field: SchemaField, depth: number, indent = ''): string[] {
  if (depth === 0) return [];
  return field.describe().children.flatMap((child) => {
    const { place } = child;
    const { type, values, description } = child.describe();
    const name = 'name' in place ? place.name + (place.isRequired ? '*' : '') : place.role;
    const line = [name, type, values.join('|'), description].filter(Boolean).join(' ');
    return [indent + line, ...outline(child, depth - 1, `${indent}  `)];
  });
}

test('references, allOf, arrays, maps, tuples and alternatives are read as fields', () => {
  const schema = {
    allOf: [{ $ref: '#/$defs/a~1b%20c' }, { required: ['id', 'undescribed'] }],
    properties: {
      lines: { type: 'array', items: { $ref: '#line' } },
      note: { anyOf: [{ type: 'string' }, { type: 'null' }] },
      payer: { oneOf: [{ $ref: '#line' }, { const: 'nobody' }] },
      labels: { type: 'object', additionalProperties: { type: 'string', nullable: true } },
      point: { type: 'array', prefixItems: [{ type: 'number' }] },
      forbidden: false,
    },
    $defs: {
      'a/b c': { properties: { id: { type: ['string', 'integer'], description: 'Ours' } } },
      line: { $anchor: 'line', properties: { unit: { enum: ['kg', 1] } }, required: ['unit'] },
    },
  };
  expect(outline(read(schema), 3)).toEqual([
    'lines array of object',
    '  unit* "kg"|1',
    'note string or null',
    'payer object',
    '  Alternative 1 object',
    '    unit* "kg"|1',
    '  Alternative 2 "nobody"',
    'labels object',
    '  Any other name string or null',
    'point array',
    '  Item 1 number',
    'id* string or integer Ours',
    'undescribed*',
  ]);
});

test('a schema that refers to itself is read one level at a time', () => {
  const schema = {
    allOf: [{ $ref: '#' }],
    properties: { next: { $ref: '#' }, loop: { $ref: '#/properties/loop' } },
  };
  expect(outline(read(schema), 2)).toEqual(['next object', '  next object', '  loop', 'loop']);
  expect(outline(read({ items: { $ref: '#' } }), 1)).toEqual(['Each item array of array']);
});

test('names keep their order and numbers their digits', () => {
  const text = '{"properties":{"b":{"enum":[1152921506151679042]},"2":{},"__proto__":true}}';
  expect(outline(SchemaField.of(text), 1)).toEqual(['b 1152921506151679042', '2', '__proto__']);
});

test('a property that several allOf parts describe has the fields of all of them', () => {
  const part = (name: string) => ({
    properties: {
      payer: { properties: { [name]: { type: 'string' } }, required: [name] },
      lines: { items: { properties: { [name]: {} } } },
    },
  });
  expect(outline(read({ allOf: [part('id'), part('name')] }), 2)).toEqual([
    'payer object',
    '  id* string',
    '  name* string',
    'lines array of object',
    '  id',
    '  name',
  ]);
});
