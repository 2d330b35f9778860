import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import semver from 'semver';

const { packages } = JSON.parse(readFileSync(new URL('../../package-lock.json', import.meta.url), 'utf8'));
const namesWhere = (holds) => Object.keys(packages).filter((name) => holds(packages[name]));

// An update can break this through packages that others depend on. Lock an earlier version of whichever asks for them.
test('every locked package supports the oldest Node that Hookline does, so installing warns of none', () => {
  const oldest = semver.minVersion(packages[''].engines.node);
  expect(namesWhere(({ engines }) => !semver.satisfies(oldest, engines?.node ?? '*'))).toEqual([]);
});

test('the lock file names no registry', () => {
  expect(namesWhere(({ resolved }) => resolved !== undefined)).toEqual([]);
});
