import { expect, test } from '@jest/globals';
import { testEnvironment } from '../support/environment.js';
import { startMongod } from '../support/mongo.js';
import { spawnHookline } from '../support/process.js';

test('a standalone MongoDB stops the start, with how to make it a replica set', async () => {
  const mongod = await startMongod();
  const server = spawnHookline(testEnvironment(mongod.uri));
  const code = await server.exited.finally(() => mongod.remove());
  expect([code, server.output()]).toEqual([1, expect.stringMatching(/standalone.*--replSet.*rs\.initiate/s)]);
});
