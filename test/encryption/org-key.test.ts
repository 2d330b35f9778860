import { randomBytes } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { lockedDictionary, newDictionary, sealDictionary } from '../../src/store/encryption/dictionary.js';
import { OrgKey } from '../../src/store/encryption/org-key.js';

const secret = randomBytes(32);
const key = new OrgKey('acme', secret);
const json = Buffer.from(JSON.stringify(Array(20).fill({ status: 'paid' })));
const dictionary = newDictionary(Buffer.from('{"status":"'));
const locked = (given) => given && lockedDictionary(sealDictionary(given));

test.each([
  ['nothing', Buffer.alloc(0), undefined],
  ['noise', randomBytes(1000), dictionary],
  ['JSON', json, undefined],
  ['JSON with a dictionary', json, dictionary],
])('a box of %s opens only whole, for its org and at its place', (_, plain, given) => {
  const box = key.seal(plain, 'event 1', given);
  const unlock = locked(given);
  expect(key.open(box, 'event 1', unlock)).toEqual(plain);
  expect(box.length).toBeLessThanOrEqual(plain.length + 29);
  expect(key.seal(plain, 'event 1', given)).not.toEqual(box);

  expect(() => key.open(box, 'event 2', unlock)).toThrow();
  expect(() => new OrgKey('other', secret).open(box, 'event 1', unlock)).toThrow();
  expect(() => new OrgKey('acme', randomBytes(32)).open(box, 'event 1', unlock)).toThrow();
  expect(() => key.open(box.subarray(0, -1), 'event 1', unlock)).toThrow();
  for (const index of [0, 1, 13, box.length - 1]) {
    const changed = Buffer.from(box);
    changed[index] ^= 1;
    expect(() => key.open(changed, 'event 1', unlock)).toThrow();
  }
});

test('a box is compressed, and does not open with another dictionary', () => {
  const box = key.seal(json, 'event 1', dictionary);
  expect(box.length).toBeLessThan(json.length / 4);
  for (const other of [undefined, newDictionary(dictionary.text)])
    expect(() => key.open(box, 'event 1', locked(other))).toThrow();
});

test('a dictionary that has been opened still refuses another secret', () => {
  const unlock = locked(dictionary);
  expect(unlock(dictionary.secret)).toEqual(dictionary.text);
  expect(() => unlock(randomBytes(16))).toThrow();
});

test('a digest is the same only for the same text, place and key', () => {
  const digest = key.digest('text', 'event 1');
  expect(key.digest('text', 'event 1')).toEqual(digest);
  const otherKey = new OrgKey('acme', randomBytes(32));
  const others = [
    key.digest('test', 'event 1'),
    key.digest('text', 'event 2'),
    otherKey.digest('text', 'event 1'),
  ];
  expect(others).not.toContainEqual(digest);
});
