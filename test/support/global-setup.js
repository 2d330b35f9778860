// JavaScript, because jest does not transpile a global set-up as ESM. It runs the built code instead.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { MongoClient } from 'mongodb';
import { reportingCrash } from './mongod-crash.js';
import { reservePort } from './ports.js';

export default async function globalSetup() {
  // AWS's SDK would otherwise ask the instance metadata address for credentials. Workers and their processes inherit this.
  process.env.AWS_EC2_METADATA_DISABLED = 'true';
  // Hookline's own identity in the harness, which is never the developer's.
  for (const name of ['AWS_PROFILE', 'AWS_SESSION_TOKEN']) delete process.env[name];
  process.env.AWS_ACCESS_KEY_ID = 'AKIAHOOKLINESOWNKEY0';
  process.env.AWS_SECRET_ACCESS_KEY = 'the-secret-of-hooklines-own-key';
  execFileSync(process.execPath, [join(import.meta.dirname, '../../scripts/build.js')], { stdio: 'inherit' });
  process.env.HOOKLINE_MONGOD ||= await quickestMongod();
  process.env.HOOKLINE_TEST_MONGODB_URI ||= await startSharedMongod(process.env.HOOKLINE_MONGOD);
}

/** The mongod that `npm start` would use. If that needs an emulator, the tests take a quicker emulator. */
async function quickestMongod() {
  const { findMongod } = await import('../../dist/src/app/embedded/find-mongod.js');
  const { installTool } = await import('../../dist/src/app/embedded/tool-cache.js');

  const { mongod, emulated } = await findMongod({ say: console.error });
  if (!emulated) return mongod;
  const script = join(import.meta.dirname, '../../scripts/mongodb-under-box64.sh');
  // A changed script must not find what an earlier script left in the cache.
  const version = createHash('sha256')
    .update(await readFile(script))
    .digest('hex')
    .slice(0, 8);
  const name = `${basename(join(mongod, '../..'))}-box64-${version}`;
  const install = async (folder) =>
    execFileSync('sh', [script, folder, join(mongod, '../../x64')], { stdio: 'inherit' });
  return join(await installTool(name, install), 'bin/mongod');
}

async function startSharedMongod(mongod) {
  const { spawnMongod } = await import('../../dist/src/app/embedded/mongod-process.js');
  const { becomeOnlyMember } = await import('../../dist/src/app/embedded/replica-set.js');

  const folder = await mkdtemp(join(tmpdir(), 'hookline-tests-'));
  const port = await reservePort();
  const args = [
    [
      '--dbpath',
      folder,
      '--replSet',
      'tests',
      '--wiredTigerCacheSizeGB',
      '1',
      '--oplogSize',
      '512',
      '--quiet',
    ],
    // The data is thrown away, so checkpoints, statistics and expiry of its many collections are wasted work.
    ['--syncdelay', '3600', '--setParameter', 'diagnosticDataCollectionEnabled=false'],
    // On a busy machine most commands would count as slow, and be logged.
    ['--slowms', '60000'],
    ['--setParameter', 'ttlMonitorEnabled=false', '--setParameter', 'enableTestCommands=1'],
  ].flat();
  const logPath = join(folder, 'mongod.log');
  const server = reportingCrash(await spawnMongod({ program: mongod, port, logPath, args }));
  globalThis.stopSharedMongod = async () => {
    await server.kill();
    await rm(folder, { recursive: true, force: true });
  };

  const uri = `mongodb://127.0.0.1:${port}/?directConnection=true`;
  const client = new MongoClient(uri);
  await becomeOnlyMember(client.db('admin'), 'tests', `127.0.0.1:${port}`);
  // This thread frees the files of dropped collections, and goes through every collection each second to find them.
  await client.db('admin').command({ configureFailPoint: 'pauseTimestampMonitor', mode: 'alwaysOn' });
  await client.close();
  return uri;
}
