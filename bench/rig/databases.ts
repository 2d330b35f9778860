import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { MongoClient, type Collection, type Db } from 'mongodb';
import { findMongod } from '../../src/app/embedded/find-mongod.js';
import { spawnMongod } from '../../src/app/embedded/mongod-process.js';
import { findOnPath } from '../../src/app/embedded/programs.js';
import { becomeOnlyMember } from '../../src/app/embedded/replica-set.js';
import { installTool } from '../../src/app/embedded/tool-cache.js';
import { packageRoot } from '../../src/support/package-root.js';
import { LOOPBACK, reservePort } from '../../test/support/ports.js';
import { until } from '../../test/support/until.js';
import type { Scope } from './scope.js';

/** A one-member replica set with MongoDB's own settings for the journal, checkpoints and cache. */
export async function startMongod(scope: Scope, folder: string) {
  const { mongod, emulated } = await findMongod({
    configured: process.env.HOOKLINE_MONGOD,
    say: console.error,
  });
  const port = await reservePort();
  const args = ['--dbpath', folder, '--replSet', 'bench', '--oplogSize', '2048'];
  const starting = spawnMongod({ program: mongod, port, logPath: join(folder, 'mongod.log'), args });
  scope.defer(async () => (await starting).kill());
  const { pid } = await starting;

  const uri = `mongodb://${LOOPBACK}:${port}/?directConnection=true`;
  const client = new MongoClient(uri);
  try {
    await becomeOnlyMember(client.db('admin'), 'bench', `${LOOPBACK}:${port}`);
    const { version } = await client.db('admin').command({ buildInfo: 1 });
    return { uri, pid, emulated, version: version as string };
  } finally {
    await client.close();
  }
}

export async function dropDatabases(uri: string): Promise<void> {
  const client = new MongoClient(uri);
  try {
    const admin = client.db('admin');
    // A process that was killed in a transaction holds its locks for a minute. The command may interrupt itself too.
    await admin.command({ killAllSessions: [] }).catch((error) => {
      if (error.codeName !== 'Interrupted') throw error;
    });
    const { databases } = await admin.command({
      listDatabases: 1,
      nameOnly: true,
      filter: { name: /^bench/ },
    });
    for (const { name } of databases) await client.db(name).dropDatabase();
  } finally {
    await client.close();
  }
}

/** Documents before compression, and indexes as they are on disk. */
export async function storedBytes(db: Db): Promise<number> {
  await db.admin().command({ fsync: 1 });
  const { dataSize, indexSize } = await db.stats();
  return dataSize + indexSize;
}

/** What a collection and its indexes take in their files, less the space that is free for reuse. */
export async function bytesOnDisk(collection: Collection): Promise<number> {
  await collection.db.admin().command({ fsync: 1 });
  const stats = await collection.aggregate([{ $collStats: { storageStats: {} } }]).next();
  const { wiredTiger, indexDetails } = stats!.storageStats;
  return [wiredTiger, ...Object.values(indexDetails)]
    .map(({ 'block-manager': file }) => file['file size in bytes'] - file['file bytes available for reuse'])
    .reduce((sum, bytes) => sum + bytes);
}

export const nativeRedis = findOnPath('redis-server');

/** conda-forge's x86-64 build, under the emulator that runs an emulated mongod. */
export async function emulatedRedis(): Promise<string> {
  const name = 'redis-server-emulated';
  const script = join(packageRoot, 'scripts/emulate-x64.sh');
  const install = (folder: string) =>
    promisify(execFile)('sh', [script, folder, 'redis-server', 'redis-server']);
  return join(await installTool(name, install), 'bin/redis-server');
}

/** Answers a write only once it is on disk, as MongoDB does. */
export async function startRedis(scope: Scope, program: string, folder: string) {
  const port = await reservePort();
  const place = ['--bind', LOOPBACK, '--port', String(port), '--dir', await mkdtemp(join(folder, 'redis-'))];
  const durability = ['--appendonly', 'yes', '--appendfsync', 'always', '--save', ''];
  // In a group of its own, so that a fork which is rewriting the log ends with it.
  const child = spawn(program, [...place, ...durability], { detached: true });
  const closed = once(child, 'close');
  scope.defer(() => (child.exitCode === null && process.kill(-child.pid!, 'SIGKILL'), closed));

  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  await until(() => output.includes('Ready to accept connections') || child.exitCode !== null);
  if (child.exitCode !== null) throw new Error(`Redis did not start:\n${output}`);
  return {
    connection: { host: LOOPBACK, port },
    pid: child.pid!,
    version: /version=([\d.]+)/.exec(output)?.[1],
  };
}
