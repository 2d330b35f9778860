import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';

function filesUnder(root, folder) {
  if (!existsSync(join(root, folder))) return [];
  return readdirSync(join(root, folder), { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => !path.includes('__pycache__') && statSync(join(root, path)).isFile());
}

function kindOfDifference(actual, expected) {
  if (!existsSync(actual)) return 'missing';
  if (!existsSync(expected)) return 'left over';
  return readFileSync(actual).equals(readFileSync(expected)) ? undefined : 'stale';
}

/** The files of `folders` that differ between two roots. */
export function findDifferences(folders, { actual, expected }) {
  const paths = folders.flatMap((folder) => [...filesUnder(actual, folder), ...filesUnder(expected, folder)]);
  return [...new Set(paths)]
    .sort()
    .map((path) => ({ path, kind: kindOfDifference(join(actual, path), join(expected, path)) }))
    .filter(({ kind }) => kind);
}

export function applyDifferences(differences, { actual, expected }) {
  for (const { kind, path } of differences) {
    if (kind === 'left over') rmSync(join(actual, path));
    else cpSync(join(expected, path), join(actual, path));
  }
}
