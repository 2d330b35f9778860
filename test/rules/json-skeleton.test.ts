import { expect, test } from '@jest/globals';
import { commonText, skeletonOf } from '../../src/rules/json/json-skeleton.js';

const textOf = (json: string) => commonText([skeletonOf(json)], 1);

test('a skeleton keeps plain names and keywords, and no string, number or name that may be data', () => {
  const json = '{"name": "Ann","line1":-1.5e+3,"vip":null,"ann@example.com":["x"],"cus_123":true}';
  expect(textOf(json)).toBe('{"name": "","line1":,"vip":null,"":[""],"":true}');
});

test('no part of a value gets in, wherever the text is cut off', () => {
  const json = JSON.stringify({ a: 'X\\', b: '"XX": X\n', c: JSON.stringify({ XX: 'X' }), d: ['XX', 'X'] });
  for (let length = 0; length <= json.length; length++)
    expect(textOf(json.slice(0, length))).not.toContain('X');
});

test('only what enough of the texts have is common', () => {
  const skeletons = ['{"id":1,"ann":2}', '{"id":3,"bob":4}'].map(skeletonOf);
  expect(commonText(skeletons, 2)).toBe('{"id":}');
});
