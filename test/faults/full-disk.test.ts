import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { mongoPrograms } from '../support/mongo.js';
import { MAIN, spawnHookline, startServer } from '../support/process.js';

const scratch = fs.mkdtempSync(join(tmpdir(), 'hookline-disk-'));
const cleanUps: (() => unknown)[] = [() => fs.rmSync(scratch, { recursive: true })];
afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
});

/** A small disk that exists only in a mount namespace of its own, and a way to run commands there. */
async function mountSmallDisk(path: string) {
  fs.mkdirSync(path);
  // MongoDB takes 200 MB for its journal, and builds an index only while 500 MB are free.
  const script = 'mount -t tmpfs -o size=800m tmpfs "$0" && echo mounted && exec cat';
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, path], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  cleanUps.push(() => holder.kill());
  const [first] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
  if (!Buffer.isBuffer(first))
    throw new Error('This test needs Linux with user namespaces, for a small disk.');
  return {
    enter: ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials'],
    fill() {
      const filler = `/proc/${holder.pid}/root${path}/filler`;
      expect(() => {
        for (;;) fs.appendFileSync(filler, Buffer.alloc(2 ** 20));
      }).toThrow('ENOSPC');
    },
  };
}

test('when the embedded database dies of a full disk, the log says so, and so does the next start', async () => {
  const dataDir = join(scratch, 'disk');
  const disk = await mountSmallDisk(dataDir);
  // It dies at its next checkpoint, which would otherwise be up to a minute away.
  const mongod = join(scratch, 'mongod');
  const wrapper = `#!/bin/sh\nexec '${(await mongoPrograms()).mongod}' --syncdelay 2 "$@"\n`;
  fs.writeFileSync(mongod, wrapper, { mode: 0o700 });
  const env = {
    HOOKLINE_DATA_DIR: dataDir,
    HOOKLINE_MONGOD: mongod,
    HOOKLINE_GRPC_PORT: '0',
    HOOKLINE_HTTP_PORT: '0',
  };
  const options = { command: [...disk.enter, process.execPath, MAIN, 'serve'] };
  const fullDisk = /The disk that holds \S+\/disk\S* is full/;

  const server = await startServer(env, options);
  cleanUps.push(server.kill);
  disk.fill();
  expect([await server.exited, server.output()]).toEqual([1, expect.stringMatching(fullDisk)]);

  disk.fill();
  const next = spawnHookline(env, options);
  cleanUps.push(next.kill);
  expect([await next.exited, next.output()]).toEqual([1, expect.stringMatching(fullDisk)]);
});
