import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { MongoClient } from 'mongodb';
import { embeddedUri } from '../../src/app/embedded/index.js';
import { serverStatus } from '../support/mongo.js';
import { startServer } from '../support/process.js';

const dataDir = mkdtempSync(join(tmpdir(), 'hookline-ending-'));
let server;
afterAll(async () => {
  await server?.stop();
  rmSync(dataDir, { recursive: true, maxRetries: 10 });
});

test('when the embedded database dies, the log names the cause and Hookline fails', async () => {
  server = await startServer({
    HOOKLINE_DATA_DIR: dataDir,
    HOOKLINE_GRPC_PORT: '0',
    HOOKLINE_HTTP_PORT: '0',
  });
  const client = new MongoClient(await embeddedUri(dataDir));
  const { pid } = await serverStatus(client).finally(() => client.close());
  process.kill(Number(pid), 'SIGKILL');

  expect(await server.exited).toBe(1);
  expect(server.output()).toMatch(/"level":"error".*"cause":"MongoDB stopped \(SIGKILL\)\. It was killed/);
});
