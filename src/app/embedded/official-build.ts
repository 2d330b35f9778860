import { mkdir, readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { cachedTool, cacheFolder, installTool } from './tool-cache.js';

const VERSION = '8.0.23';
const CACHE_NAME = 'mongodb-8.0-official';

/** The `bin` folder of an earlier download. */
export function cachedOfficialBuild(): string | undefined {
  const folder = cachedTool(CACHE_NAME);
  return folder && join(folder, 'bin');
}

/** Downloads MongoDB's own build into the user's cache and returns its `bin` folder. */
export async function downloadOfficialBuild(say: (line: string) => void): Promise<string> {
  say(`Downloading MongoDB ${VERSION} from mongodb.org into ${cacheFolder()}. This happens once.`);
  const { MongoBinary } = await import('mongodb-memory-server-core');
  // MongoDB has no arm64 build for Debian, where the one for Ubuntu runs.
  const os = (await isDebianOnArm()) ? { os: { os: 'linux', dist: 'ubuntu', release: '22.04' } } : {};
  const installed = await installTool(CACHE_NAME, async (folder) => {
    const downloaded = await MongoBinary.getPath({ version: VERSION, downloadDir: folder, ...os });
    await mkdir(join(folder, 'bin'));
    await symlink(downloaded, join(folder, 'bin/mongod'));
  });
  return join(installed, 'bin');
}

async function isDebianOnArm(): Promise<boolean> {
  if (process.platform !== 'linux' || process.arch !== 'arm64') return false;
  return /^ID="?(debian|raspbian)/m.test(await readFile('/etc/os-release', 'utf8'));
}
