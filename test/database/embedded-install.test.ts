import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { claimFolder } from '../../src/app/embedded/folder-claim.js';
import { cachedTool, cacheFolder, installTool } from '../../src/app/embedded/tool-cache.js';

let scratch: string;
beforeEach(() => {
  scratch = process.env.XDG_CACHE_HOME = fs.mkdtempSync(join(tmpdir(), 'hookline-cache-'));
});
afterEach(() => fs.rmSync(scratch, { recursive: true }));

const fillWith = (content: string) => (folder: string) =>
  fs.promises.writeFile(join(folder, 'program'), content);

test('an install is not found until it has finished, and one that fails leaves nothing', async () => {
  const failing = installTool('tool', async (folder) => {
    await fillWith('half')(folder);
    throw new Error(`Found meanwhile: ${cachedTool('tool')}.`);
  });
  await expect(failing).rejects.toThrow('Found meanwhile: undefined.');
  expect(fs.readdirSync(cacheFolder())).toEqual([]);
});

test('of two installs at once, both get the one that finished first', async () => {
  const folder = await installTool('tool', async (slower) => {
    await installTool('tool', fillWith('quicker'));
    await fillWith('slower')(slower);
  });
  expect(fs.readFileSync(join(folder, 'program'), 'utf8')).toBe('quicker');
  expect(fs.readdirSync(cacheFolder())).toHaveLength(2);
});

test('an install whose files were deleted is made again', async () => {
  fs.rmSync(fs.realpathSync(await installTool('tool', fillWith('old'))), { recursive: true });
  const folder = await installTool('tool', fillWith('new'));
  expect(fs.readFileSync(join(folder, 'program'), 'utf8')).toBe('new');
});

test('of several claims on a data folder at once, one wins', async () => {
  const claims = await Promise.all([claimFolder(scratch), claimFolder(scratch), claimFolder(scratch)]);
  expect(claims.filter((claim) => 'release' in claim)).toHaveLength(1);
});
