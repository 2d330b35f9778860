// Installs the dependencies unless node_modules already matches the lock file. Uses nothing but Node itself.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const root = dirname(import.meta.dirname);
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));

function isInstalled([folder, { version, optional, link }]) {
  if (!folder.startsWith('node_modules/') || optional || link) return true;
  return (
    existsSync(join(root, folder, 'package.json')) && readJson(folder, 'package.json').version === version
  );
}

function npm(...command) {
  console.error('Installing dependencies.');
  // The build tools are dev dependencies, which NODE_ENV=production would leave out.
  const args = [...command, '--include=dev', '--no-audit', '--no-fund'];
  process.exitCode = spawnSync('npm', args, { cwd: root, stdio: ['ignore', 2, 2] }).status ?? 1;
}

// npm writes this file last, so an interrupted first install has none.
if (!existsSync(join(root, 'node_modules/.package-lock.json'))) npm('ci');
// Unlike `npm ci`, this does not empty node_modules under whatever is running from it.
else if (!Object.entries(readJson('package-lock.json').packages).every(isInstalled))
  npm('install', '--no-save');
