// Servers of a test's own, for tests that stop, kill or shard them. None outlives the process that started it.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Document, MongoClient } from 'mongodb';
import { findMongod } from '../../src/app/embedded/index.js';
import { spawnMongod } from '../../src/app/embedded/mongod-process.js';
import { reportingCrash } from './mongod-crash.js';
import { reservePort } from './ports.js';

export type TestMongod = Awaited<ReturnType<typeof startServer>>;

export const mongoPrograms = () =>
  findMongod({ configured: process.env.HOOKLINE_MONGOD, say: console.error });

/** Without the allocator's figures: asking for those crashes a mongod under Box64. */
export const serverStatus = (client: MongoClient) =>
  client.db('admin').command({ serverStatus: 1, tcmalloc: 0 });

export async function adminCommand(uri: string, command: Document): Promise<Document> {
  const client = new MongoClient(uri);
  try {
    return await client.db('admin').command(command);
  } finally {
    await client.close();
  }
}

async function startServer(program: string, argsFor: (folder: string) => string[]) {
  const folder = await mkdtemp(join(tmpdir(), 'hookline-mongod-'));
  const port = await reservePort();
  const logPath = join(folder, 'mongod.log');
  const args = [...argsFor(folder), '--setParameter', 'diagnosticDataCollectionEnabled=false'];
  const launch = async () => reportingCrash(await spawnMongod({ program, port, logPath, args }));
  let running = await launch();
  return {
    port,
    host: `127.0.0.1:${port}`,
    uri: `mongodb://127.0.0.1:${port}/hookline?directConnection=true`,
    logPath,
    get pid() {
      return running.pid;
    },
    /** Shuts down cleanly and keeps the data. */
    stop: () => running.stop(),
    /** SIGKILL; keeps the data. */
    kill: () => running.kill(),
    /** Starts again on the same folder and port, and resolves once it listens. */
    async restart() {
      await running.stop();
      running = await launch();
    },
    /** Ends the server and deletes its data. */
    async remove() {
      await running.kill();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

interface MongodOptions {
  /** Without it the server is a standalone. */
  replicaSet?: string;
  /** False leaves `replSetInitiate` to the caller. */
  initiate?: boolean;
  args?: string[];
}

export async function startMongod({ replicaSet, initiate = true, args = [] }: MongodOptions = {}) {
  const server = await startServer((await mongoPrograms()).mongod, (folder) => [
    ...['--dbpath', folder, '--setParameter', 'shutdownTimeoutMillisForSignaledShutdown=0'],
    ...(args.includes('--wiredTigerCacheSizeGB') ? [] : ['--wiredTigerCacheSizeGB', '0.5']),
    ...(replicaSet ? ['--replSet', replicaSet, '--oplogSize', '512'] : []),
    ...args,
  ]);
  if (replicaSet && initiate) await initiateSet(replicaSet, [server], { args });
  return server;
}

interface ReplicaSetOptions {
  name?: string;
  args?: string[];
  settings?: Document;
  /** Of each member in turn, such as `{ arbiterOnly: true }`. */
  memberSettings?: Document[];
}

/** For a sharded cluster pass `args: ['--configsvr']` or `['--shardsvr']`; `seedList` is what mongos wants. */
export async function startReplicaSet(size: number, options: ReplicaSetOptions = {}) {
  const { name = 'tests', args = [] } = options;
  const members = await Promise.all(
    Array.from({ length: size }, () => startMongod({ replicaSet: name, initiate: false, args })),
  );
  await initiateSet(name, members, options);
  const hosts = members.map(({ host }) => host).join(',');
  return {
    members,
    uri: `mongodb://${hosts}/hookline?replicaSet=${name}`,
    seedList: `${name}/${hosts}`,
    primary: () => waitForPrimary(members),
    remove: () => Promise.all(members.map((member) => member.remove())),
  };
}

export async function startMongos(configSeedList: string, args: string[] = []) {
  const { mongod, mongos } = await mongoPrograms();
  if (!mongos) throw new Error(`There is no mongos beside ${mongod}. Set HOOKLINE_MONGOD to a full install.`);
  const quickShutdown = ['--setParameter', 'mongosShutdownTimeoutMillisForSignaledShutdown=0'];
  return startServer(mongos, () => ['--configdb', configSeedList, ...quickShutdown, ...args]);
}

async function initiateSet(name: string, servers: TestMongod[], options: ReplicaSetOptions) {
  const { args = [], settings = {}, memberSettings = [] } = options;
  const members = servers.map(({ host }, _id) => ({ _id, host, ...memberSettings[_id] }));
  const config = { _id: name, members, settings, ...(args.includes('--configsvr') && { configsvr: true }) };
  await adminCommand(servers[0].uri, { replSetInitiate: config });
  await waitForPrimary(servers);
}

/** Waits until one of the servers takes writes, passing over those that are down. */
export async function waitForPrimary(servers: TestMongod[]): Promise<TestMongod> {
  const deadline = Date.now() + 120_000;
  while (Date.now() < deadline) {
    for (const server of servers) {
      const uri = `${server.uri}&serverSelectionTimeoutMS=1000`;
      const hello = await adminCommand(uri, { hello: 1 }).catch(() => undefined);
      if (hello?.isWritablePrimary) return server;
    }
    await sleep(200);
  }
  throw new Error(`No primary was elected. See ${servers.map(({ logPath }) => logPath).join(', ')}.`);
}
