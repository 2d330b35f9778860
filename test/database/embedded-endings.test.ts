import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { startEmbeddedMongo } from '../../src/app/embedded/index.js';

const scratch = fs.mkdtempSync(join(tmpdir(), 'hookline-endings-'));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

/** Starts the embedded database with a program that writes these lines and then ends as told. */
function startWith(lines: string[], end: string) {
  const folder = fs.mkdtempSync(join(scratch, 'run-'));
  const mongod = join(folder, 'mongod');
  fs.writeFileSync(mongod, `#!/bin/sh\ncat <<'LOG'\n${lines.join('\n')}\nLOG\n${end}\n`, { mode: 0o700 });
  return startEmbeddedMongo({ dataDir: join(folder, 'data'), mongod, say: () => {} });
}

const logLine = (severity: string, msg: string) => JSON.stringify({ s: severity, msg });

test.each([
  [
    'a missing library',
    ['mongod: error while loading shared libraries: libcurl.so.4: cannot open shared object file'],
    'exit 127',
    /\(127\)\. It needs the library libcurl\.so\.4\..*libcurl4 on Debian/,
  ],
  ['a used-up quota', [logLine('E', 'pwrite: Disk quota exceeded')], 'exit 14', /The disk that .* is full/],
  ['too few descriptors', [logLine('E', 'open: Too many open files')], 'exit 14', /ulimit -n/],
  ['an instruction that the processor lacks', [], 'kill -ILL $$', /This processor cannot run that build/],
  [
    'any other fatal error',
    [logLine('E', 'Harmless'), logLine('F', 'The cause'), logLine('F', 'A backtrace')],
    'exit 14',
    /Its log is .*mongod\.log\.\n.*"The cause"}$/,
  ],
])('a start that fails of %s says so', async (_, lines, end, message) => {
  await expect(startWith(lines, end)).rejects.toThrow(message);
});

test('a death just after it began to listen is reported as that, not as a failed connection', async () => {
  const listening = [logLine('I', 'Waiting for connections')];
  await expect(startWith(listening, 'sleep 0.5; kill -KILL $$')).rejects.toThrow(/SIGKILL.*It was killed/);
});
