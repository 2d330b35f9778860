import { mkdir, rename, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient } from 'mongodb';
import { fullDiskAdvice } from './explain-ending.js';
import { findMongod } from './find-mongod.js';
import { announcedPort, claimFolder } from './folder-claim.js';
import { freePort, LOOPBACK, MongodStartError, spawnMongod, unlessItDies } from './mongod-process.js';
import { makePrivateFolder, readIfPresent, readOrGenerateSecret, writePrivate } from './private-files.js';
import { becomeOnlyMember } from './replica-set.js';

/** Of the replica set, the database and its user. */
const NAME = 'hookline';
const PREDECESSOR_TIMEOUT_MS = 60_000;
const LOG_ROTATION_BYTES = 10_000_000;

const SETTINGS = [
  ['--replSet', NAME],
  ['--wiredTigerCacheSizeGB', '0.5'],
  ['--oplogSize', '512'],
  ['--quiet'],
  // The slow-operation log would quote payloads.
  ['--slowOpSampleRate', '0'],
  // Otherwise any local user could create the first account.
  ['--setParameter', 'enableLocalhostAuthBypass=false'],
  // There is no other member to hand over to.
  ['--setParameter', 'shutdownTimeoutMillisForSignaledShutdown=0'],
  ['--setParameter', 'diagnosticDataCollectionEnabled=false'],
].flat();

export interface EmbeddedMongo {
  /** Holds the password: never log it. */
  uri: string;
  emulated: boolean;
  /** Resolves when mongod has ended, after `stop` or on its own, with a sentence that says why. */
  exited: Promise<string>;
  stop: () => Promise<void>;
}

function layout(dataDir: string) {
  const folder = resolve(dataDir, 'mongodb');
  return {
    folder,
    data: join(folder, 'data'),
    log: join(folder, 'mongod.log'),
    key: join(folder, 'keyfile'),
    password: join(folder, 'password'),
    port: join(folder, 'port'),
  };
}
type Layout = ReturnType<typeof layout>;

const uriOf = (port: number, password: string) =>
  `mongodb://${NAME}:${encodeURIComponent(password)}@${LOOPBACK}:${port}/${NAME}?directConnection=true`;

interface EmbeddedOptions {
  dataDir: string;
  mongod?: string | undefined;
  say: (line: string) => void;
}

/** Starts a one-member replica set that keeps its data under `dataDir`. */
export function startEmbeddedMongo(options: EmbeddedOptions): Promise<EmbeddedMongo> {
  return start(options).catch((cause: unknown) => {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOSPC') throw cause;
    const folder = (cause as NodeJS.ErrnoException).path ?? resolve(options.dataDir);
    throw new Error(`MongoDB cannot start. ${fullDiskAdvice(folder)}`, { cause });
  });
}

async function start(options: EmbeddedOptions): Promise<EmbeddedMongo> {
  const { dataDir, say } = options;
  const paths = layout(dataDir);
  const claim = await claimDataDir(dataDir, paths);
  let server;
  try {
    const { mongod, emulated } = await findMongod({ configured: options.mongod, say });
    say(`Starting the embedded MongoDB${emulated ? ' (x86-64 under emulation, so it is slow)' : ''}.`);
    const key = await readOrGenerateSecret(paths.key);
    const password = await readOrGenerateSecret(paths.password);
    server = await launch(mongod, paths, say);
    await unlessItDies(server, prepare(server.port, key, password));
    await writePrivate(paths.port, String(server.port));
    await claim.announce(server.port);

    const { port, exited, stop } = server;
    return { uri: uriOf(port, password), emulated, exited, stop: () => stop().then(claim.release) };
  } catch (error) {
    await server?.stop();
    await claim.release();
    throw error;
  }
}

/** The address of the database that a running instance keeps under `dataDir`, if there is one. */
export async function embeddedUri(dataDir: string): Promise<string | undefined> {
  const paths = layout(dataDir);
  const password = await readIfPresent(paths.password);
  const port = await announcedPort(paths.folder);
  return port && password ? uriOf(port, password.trim()) : undefined;
}

async function claimDataDir(dataDir: string, paths: Layout) {
  if (process.platform === 'win32') {
    throw new Error('The embedded database needs Linux or macOS. Use WSL, or set MONGODB_URI.');
  }
  try {
    await makePrivateFolder(dataDir);
    await makePrivateFolder(paths.folder);
    await mkdir(paths.data, { recursive: true, mode: 0o700 });
  } catch (cause) {
    const problem = `Cannot keep data in ${resolve(dataDir)} (${(cause as Error).message}).`;
    throw new Error(`${problem} Set HOOKLINE_DATA_DIR to a folder that you can write to.`, { cause });
  }
  const claim = await claimFolder(paths.folder);
  if (!('heldBy' in claim)) return claim;
  throw new Error(
    `Another Hookline (process ${claim.heldBy}) is already using ${resolve(dataDir)}. ` +
      'Stop it, or set HOOKLINE_DATA_DIR to another folder.',
  );
}

async function launch(program: string, paths: Layout, say: (line: string) => void) {
  const log = await stat(paths.log).catch(() => undefined);
  if (log && log.size > LOG_ROTATION_BYTES) await rename(paths.log, `${paths.log}.old`);

  const args = ['--dbpath', paths.data, '--keyFile', paths.key, ...SETTINGS];
  const formerPort = Number(await readIfPresent(paths.port)) || 0;
  const deadline = Date.now() + PREDECESSOR_TIMEOUT_MS;
  for (let tries = 1; ; tries++) {
    const port = await freePort(formerPort);
    try {
      return { port, ...(await spawnMongod({ program, port, logPath: paths.log, args })) };
    } catch (error) {
      if (!(error instanceof MongodStartError) || error.reason === 'other') throw error;
      if (Date.now() > deadline) throw error.reason === 'folder_in_use' ? stillInUse(paths) : error;
      if (tries === 1 && error.reason === 'folder_in_use')
        say('Waiting for an earlier MongoDB to shut down.');
      await sleep(500);
    }
  }
}

function stillInUse(paths: Layout): Error {
  return new Error(
    `Another MongoDB is already using ${paths.data}; its process id is in mongod.lock there. ` +
      'Stop it, or set HOOKLINE_DATA_DIR to another folder.',
  );
}

/** Every step can be repeated, so a start that was killed half way is completed by the next. */
async function prepare(port: number, key: string, password: string): Promise<void> {
  const host = `${LOOPBACK}:${port}`;
  // The key file is the password of the members' own account, which exists before any other does.
  const client = new MongoClient(`mongodb://${host}`, {
    directConnection: true,
    auth: { username: '__system', password: key },
    authSource: 'local',
  });
  try {
    await becomeOnlyMember(client.db('admin'), NAME, host);
    const database = client.db(NAME);
    const { users } = (await database.command({ usersInfo: NAME })) as { users: unknown[] };
    await database.command({
      [users.length === 0 ? 'createUser' : 'updateUser']: NAME,
      pwd: password,
      roles: ['dbOwner', { role: 'clusterMonitor', db: 'admin' }],
      mechanisms: ['SCRAM-SHA-256'],
    });
  } finally {
    await client.close();
  }
}
