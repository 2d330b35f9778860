import { execFile } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, describe, expect, test } from '@jest/globals';
import { build } from 'esbuild';
import { installCondaPackage } from '../../src/app/embedded/conda-forge.js';
import { packageRoot } from '../../src/support/package-root.js';
import { useHookline } from '../support/harness.js';
import { MAIN } from '../support/process.js';
import { blocksOf, INCIDENTS, MIGRATING, read } from './pages.js';

const run = promisify(execFile);

// The harness resolves no name, so the hosts that the examples register can never be reached.
const hookline = useHookline();

const scratch = mkdtempSync(join(tmpdir(), 'hookline-examples-'));
afterAll(() => rmSync(scratch, { recursive: true }));
mkdirSync(join(scratch, 'bin'));
symlinkSync(MAIN, join(scratch, 'bin/hookline'));
symlinkSync(join(packageRoot, 'node_modules'), join(scratch, 'node_modules'));
// Makes an HTTP error fail the example, which is written without that flag for brevity.
writeFileSync(join(scratch, '.curlrc'), 'fail-with-body\n');
const grpcurl = await installCondaPackage(
  { name: 'grpcurl', version: '1.9.3', programs: ['grpcurl'] },
  console.error,
);

const pages = [
  'README.md',
  ...readdirSync(join(packageRoot, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** The only change to an example is the port. */
const pointedAtServer = (code) =>
  code
    .replaceAll('http://127.0.0.1:8080', hookline.httpUrl)
    .replaceAll('127.0.0.1:50051', hookline.grpcAddress);

async function runAsNewOrg(program, args) {
  const env = {
    PATH: `${join(scratch, 'bin')}:${grpcurl}:${process.env.PATH}`,
    CURL_HOME: scratch,
    HOOKLINE_KEY: (await hookline.newOrg()).token,
    HOOKLINE_ADMIN_KEY: hookline.adminKey,
    HOOKLINE_ADDRESS: hookline.grpcAddress,
  };
  return (await run(program, args, { env, cwd: scratch, timeout: 120_000 })).stdout;
}

describe.each(pages)('%s', (page) => {
  const shell = blocksOf(read(page), 'sh');
  if (shell.length > 0 && ![INCIDENTS, MIGRATING].includes(page)) {
    test('its shell examples run in order', async () => {
      const stdout = await runAsNewOrg('bash', [
        '--norc',
        '-euo',
        'pipefail',
        '-c',
        pointedAtServer(shell.join('\n')),
      ]);
      expect(stdout).not.toBe('');
      expect(stdout).not.toContain('"error"');
    });
  }

  blocksOf(read(page), 'ts').forEach((code, index) => {
    test(`its TypeScript example ${index + 1} runs`, async () => {
      const client = join(packageRoot, 'clients/typescript/src');
      const outfile = join(scratch, 'example.mjs');
      await build({
        stdin: { contents: pointedAtServer(code), loader: 'ts', resolveDir: packageRoot },
        alias: {
          '@hookline/client': join(client, 'index.ts'),
          '@hookline/client/receiver': join(client, 'receiver/index.ts'),
        },
        ...{ bundle: true, packages: 'external', platform: 'node', format: 'esm', outfile },
      });
      // A client that is given no address would call the default port.
      writeFileSync(outfile, pointedAtServer(readFileSync(outfile, 'utf8')));
      const stdout = await runAsNewOrg(process.execPath, [outfile]);
      for (const [, promised] of code.matchAll(/console\.log\(.*\); \/\/ (.*)/g))
        expect(stdout).toContain(promised);
      expect(stdout !== '' || /^export /m.test(code)).toBe(true);
    });
  });

  test('its links lead somewhere', () => {
    const anchorsOf = (path) =>
      [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    for (const [, file, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(page, '..', file) : page;
      expect([target, existsSync(join(packageRoot, target))]).toEqual([target, true]);
      if (anchor) expect(anchorsOf(target)).toContain(anchor);
    }
  });
});

test('the demo tells its story', async () => {
  const { stdout } = await run('npm', ['run', '--silent', 'demo'], { cwd: packageRoot });
  expect(stdout).toMatch(
    /registered.*answers 503.*verified the signature.*attempt 2: 204; the delivery is delivered/s,
  );
  expect(stdout).toContain('"invoiceId":1152921506151679042');
});
