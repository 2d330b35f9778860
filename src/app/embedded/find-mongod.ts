import { dirname, join, resolve } from 'node:path';
import { cachedCondaPackage, installCondaPackage, isEmulated } from './conda-forge.js';
import { cachedOfficialBuild, downloadOfficialBuild } from './official-build.js';
import { findOnPath, isExecutable } from './programs.js';

const CONDA_MONGODB = { name: 'mongodb', version: '8.0', programs: ['mongod', 'mongos'] };

export interface MongoPrograms {
  mongod: string;
  mongos: string | undefined;
  emulated: boolean;
}

/** Finds a mongod: the configured one, one on PATH, an earlier install, or else a new install. */
export async function findMongod(options: {
  configured?: string | undefined;
  say: (line: string) => void;
}): Promise<MongoPrograms> {
  const mongod = options.configured
    ? findConfigured(options.configured)
    : (findOnPath('mongod') ?? join(await installedFolder(options.say), 'mongod'));
  const mongos = join(dirname(mongod), 'mongos');
  return { mongod, mongos: isExecutable(mongos) ? mongos : undefined, emulated: isEmulated(mongod) };
}

function findConfigured(configured: string): string {
  const path = configured.includes('/') ? resolve(configured) : findOnPath(configured);
  if (path && isExecutable(path)) return path;
  throw new Error(
    `HOOKLINE_MONGOD is ${configured}, which is not an executable file. Set it to the path of mongod, or unset it.`,
  );
}

async function installedFolder(say: (line: string) => void): Promise<string> {
  const cached = cachedCondaPackage(CONDA_MONGODB) ?? cachedOfficialBuild();
  if (cached) return cached;

  const installers = [() => downloadOfficialBuild(say)];
  if (findOnPath('micromamba')) installers.unshift(() => installCondaPackage(CONDA_MONGODB, say));
  const failures: string[] = [];
  for (const install of installers) {
    try {
      return await install();
    } catch (error) {
      failures.push((error as Error).message.trim());
    }
  }
  const advice =
    'MongoDB could not be installed. Check the network and start again, or put mongod on PATH, ' +
    'or set HOOKLINE_MONGOD to its path, or set MONGODB_URI to a replica set.';
  throw new Error([advice, ...failures].join('\n\n'));
}
