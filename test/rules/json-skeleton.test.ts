import { expect, test } from '@jest/globals';
import { fits, skeletonOf, usualShape } from '../../src/rules/json/json-skeleton.js';
import { times } from '../support/expectations.js';

const shapeOf = (...texts: string[]) => usualShape(texts.map((json) => skeletonOf(json)));

test('a shape keeps names and keywords, and no string or number', () => {
  expect(shapeOf('{"name": "Ann","line1":-1.5e+3,"vip":null,"a\\"b":["x"],"ok":true}')).toEqual({
    names: ['"name"', '"line1"', '"vip"', '"ok"'],
    text: '{"name": "","line1":,"vip":null,"":[""],"ok":true}',
  });
});

test('no part of a value gets in, wherever the text is cut off', () => {
  const json = JSON.stringify({ a: 'X\\', b: '"XX": X\n', c: JSON.stringify({ XX: 'X' }), d: ['XX', 'X'] });
  for (let length = 0; length <= json.length; length++)
    expect(JSON.stringify(shapeOf(json.slice(0, length)))).not.toContain('X');
});

test('a name that only some samples have is left out', () => {
  const shape = shapeOf(...times(16, (n) => `{"id":1,"sum":2,"${n < 12 ? 'ann' : 'bob'}":3}`));
  expect(shape).toEqual({ names: ['"id"', '"sum"'], text: '{"id":,"sum":,"":}' });
});

test('neither a sample of another kind nor a map of ids spoils a shape', () => {
  const usual = times(14, (n) =>
    JSON.stringify({ id: 1, by: Object.fromEntries(times(9, (m) => [`u${n}_${m}`, 1])) }),
  );
  expect(shapeOf('{}', ...usual, '{"other":1}').names).toEqual(['"id"', '"by"']);
});

test('a text fits a shape only with all of its names', () => {
  const shape = shapeOf('{"id":1,"ann":2}');
  const texts = ['{"id":1,"more":3,"ann":2}', '{"id":1}', '{"id":1,"anna":2}'];
  expect(texts.map((json) => fits(shape, json))).toEqual([true, false, false]);
});
