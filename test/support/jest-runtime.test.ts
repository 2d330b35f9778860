import { setImmediate } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { deferred } from './until.js';

const otherEnds = deferred();

test.concurrent('a concurrent test can import a module after another has ended', async () => {
  await otherEnds.promise;
  await setImmediate();
  expect(await import('node:os')).toHaveProperty('platform');
});

test.concurrent('and so can the one that ends first', async () => {
  expect(await import('node:os')).toHaveProperty('platform');
  otherEnds.resolve();
});
