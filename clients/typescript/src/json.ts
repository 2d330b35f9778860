import { isInteger, parse } from 'lossless-json';

/** A JSON value. An integer that a `number` cannot hold exactly is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };

export class RawJson {
  constructor(readonly text: string) {}
}

/** Marks text that is JSON already, so that it is sent byte for byte. */
export function rawJson(text: string): RawJson {
  if (typeof text !== 'string') throw new TypeError('rawJson takes a string; decode bytes first');
  return new RawJson(text);
}

/** Like JSON.parse, but integers beyond 2^53 become `bigint`. */
export function parseJson(text: string): Json {
  // The built-in parser is much faster, and exact up to 15 digits.
  if (!/\d{16}/.test(text)) return JSON.parse(text) as Json;
  return parse(text, null, {
    parseNumber: (digits) =>
      isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Json;
}

/**
 * Like JSON.stringify, but writes `bigint`, `Long` and `rawJson`, and throws a TypeError where JSON.stringify would
 * quietly write `null`, `{}` or the insides of an object. `name` starts the path in that error.
 */
export function stringifyJson(value: unknown, name = 'value'): string {
  return value instanceof RawJson ? value.text : write(value, name, new Set());
}

function write(given: unknown, path: string, parents: Set<object>): string {
  if (given instanceof Date && Number.isNaN(given.getTime())) throw unfit(path, 'an invalid Date');
  // A Buffer's own toJSON lists its bytes as numbers, which no receiver expects.
  if (Buffer.isBuffer(given)) throw unfit(path, 'a Buffer');
  const value = hasToJson(given) ? given.toJSON() : given;
  if (typeof value === 'bigint') return value.toString();
  if (typeof value === 'number' && !Number.isFinite(value)) throw unfit(path, String(value));
  if (value === undefined) throw unfit(path, 'undefined');
  if (typeof value === 'function' || typeof value === 'symbol') throw unfit(path, `a ${typeof value}`);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (value instanceof RawJson) return checked(value.text, path);
  const digits = wrappedNumber(value);
  if (digits) return checked(digits, path);

  if (parents.has(value)) throw unfit(path, 'a circular reference');
  parents.add(value);
  const text = Array.isArray(value) ? writeArray(value, path, parents) : writeObject(value, path, parents);
  parents.delete(value);
  return text;
}

function writeArray(items: unknown[], path: string, parents: Set<object>): string {
  return `[${Array.from(items, (item, index) => write(item, `${path}[${index}]`, parents)).join(',')}]`;
}

function writeObject(object: object, path: string, parents: Set<object>): string {
  // A Map, a Promise, an Error and their like keep their content out of their properties.
  const kind = kindOf(object);
  if (kind !== 'Object') throw unfit(path, `an instance of ${kind}`);
  if (Symbol.asyncIterator in object) throw unfit(path, 'a stream');
  const members = Object.entries(object)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${JSON.stringify(key)}:${write(member, `${path}.${key}`, parents)}`);
  return `{${members.join(',')}}`;
}

/** The name of a built-in class such as `Map`, and `Object` for anything else. */
export function kindOf(object: object): string {
  return Object.prototype.toString.call(object).slice('[object '.length, -1);
}

/** The text of a protobufjs or BSON `Long`, or of a `LosslessNumber`. Their marks hold across copies of a library. */
function wrappedNumber(object: { toString?: unknown }): string | undefined {
  const isMarked = '__isLong__' in object || 'isLosslessNumber' in object;
  const text = isMarked && typeof object.toString === 'function' ? String(object.toString.call(object)) : '';
  // Parsed data may have a member of such a name too, but it does not print as a number.
  return /^-?\d/.test(text) ? text : undefined;
}

// Unchecked text inside a larger value could add members to it.
function checked(text: string, path: string): string {
  try {
    JSON.parse(text);
    return text;
  } catch {
    throw new TypeError(`${path} is raw text that is not valid JSON`);
  }
}

function hasToJson(value: unknown): value is { toJSON(): unknown } {
  return (
    typeof value === 'object' && value !== null && 'toJSON' in value && typeof value.toJSON === 'function'
  );
}

function unfit(path: string, what: string): TypeError {
  return new TypeError(`${path} is ${what}, which JSON cannot carry`);
}
