import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import Long from 'long';
import { LosslessNumber } from 'lossless-json';
import { Long as BsonLong } from 'mongodb';
import { parseAddress } from '../../clients/typescript/src/address.js';
import { Hookline, parseJson, rawJson, stringifyJson } from '../../clients/typescript/src/index.js';

test('plain values are written as JSON.stringify writes them', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => stringifyJson(value) === JSON.stringify(value)),
    { seed: 1 },
  );
  expect(stringifyJson({ at: new Date(0), gone: undefined })).toBe('{"at":"1970-01-01T00:00:00.000Z"}');
});

test('large integers are exact both ways', () => {
  const text = `[9007199254740991,9007199254740992,-1152921506151679042,${'9'.repeat(309)},0.12345678901234568]`;
  const value = [
    9007199254740991,
    9007199254740992n,
    -1152921506151679042n,
    10n ** 309n - 1n,
    0.12345678901234568,
  ];
  expect(parseJson(text)).toEqual(value);
  expect(stringifyJson(value)).toBe(text);
});

test('beside a large integer, __proto__ and repeated keys read as with JSON.parse', () => {
  const value = parseJson('{"__proto__":{"admin":true},"a":1,"a":1152921506151679042}');
  expect(stringifyJson(value)).toBe('{"__proto__":{"admin":true},"a":1152921506151679042}');
  expect(value.admin).toBeUndefined();
});

test('raw text is kept, also inside a value, where it cannot add members', () => {
  expect(stringifyJson({ price: rawJson('1.10') })).toBe('{"price":1.10}');
  expect(() => stringifyJson({ price: rawJson('1,"admin":true') })).toThrow('not valid JSON');
});

test('a number that a library holds in an object is written as that number', () => {
  const numbers = [
    Long.fromString('-1152921506151679042'),
    Long.MAX_UNSIGNED_VALUE,
    BsonLong.fromString('9007199254740993'),
    new LosslessNumber('1.10'),
  ];
  expect(stringifyJson(numbers)).toBe('[-1152921506151679042,18446744073709551615,9007199254740993,1.10]');
  const lookalikes = [{ __isLong__: true, low: 1, high: 0 }, { isLosslessNumber: true }];
  expect(stringifyJson(lookalikes)).toBe(JSON.stringify(lookalikes));
});

const circle = {};
circle.self = circle;

test.each([
  ['data is undefined', undefined],
  ['data.total is NaN', { total: NaN }],
  ['data[1] is -Infinity', [0, -Infinity]],
  ['data[0] is undefined', new Array(1)],
  ['data.at is an invalid Date', { at: new Date('never') }],
  ['data.tags is an instance of Set', { tags: new Set([1]) }],
  ['data.user is an instance of Promise', { user: Promise.resolve() }],
  ['data.file is a Buffer', { file: Buffer.from('a') }],
  ['data.file is an instance of Uint8Array', { file: new Uint8Array(1) }],
  ['data.file is an instance of ArrayBuffer', { file: new ArrayBuffer(1) }],
  ['data.file is a stream', { file: Readable.from([]) }],
  ['data.self is a circular reference', circle],
])('refused: %s', (message, value) => {
  expect(() => stringifyJson(value, 'data')).toThrow(message);
});

test.each([
  ['127.0.0.1:50051', '127.0.0.1:50051', false],
  [' LocalHost ', 'localhost:50051', false],
  ['[::1]:80', '[::1]:80', false],
  ['10.0.0.5:50051', '10.0.0.5:50051', true],
  ['127.0.0.1.example.com:1', '127.0.0.1.example.com:1', true],
  ['hookline.internal', 'hookline.internal:50051', true],
  ['http://hookline.internal:50051/', 'hookline.internal:50051', false],
  ['https://localhost', 'localhost:443', true],
])('the address %s is %s, TLS: %s', (text, authority, tls) => {
  expect(parseAddress(text)).toEqual({ authority, tls });
});

test.each(['', 'ftp://host', 'host:port', 'https://host/v1', 'localhost@host:1'])(
  '%j is no address',
  (text) => {
    expect(() => parseAddress(text)).toThrow('must be host:port');
  },
);

test('the key is shown neither by logging a client nor by an error about it', () => {
  expect(inspect(new Hookline({ key: 'hidden' }), { depth: null })).not.toContain('hidden');
  expect(() => new Hookline({ key: 'hid\nden' })).toThrow(
    /^The key holds a space or a character that no key has$/,
  );
  expect(() => new Hookline({ key: undefined })).toThrow('needs a key');
});
