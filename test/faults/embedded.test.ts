// One folder lives through the whole file, because each start of mongod takes seconds.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, jest, test } from '@jest/globals';
import { type Db, MongoClient } from 'mongodb';
import { type EmbeddedMongo, embeddedUri, startEmbeddedMongo } from '../../src/app/embedded/index.js';
import { packageRoot } from '../../src/support/package-root.js';
import { serverStatus } from '../support/mongo.js';
import { listenOnLoopback } from '../support/ports.js';

jest.setTimeout(180_000);

const scratch = fs.mkdtempSync(join(tmpdir(), 'hookline-embedded-'));
const dataDir = join(scratch, "it's my data");
const logPath = join(dataDir, 'mongodb/mongod.log');
const options = { dataDir, mongod: process.env.HOOKLINE_MONGOD, say: () => {} };
let parent: ChildProcess;
let embedded: EmbeddedMongo | undefined;
let uri: string;

afterAll(async () => {
  parent?.kill('SIGKILL');
  await embedded?.stop();
  fs.rmSync(scratch, { recursive: true, maxRetries: 10 });
});

/** A process that holds the database and, like `hookline serve`, lives on after Ctrl-C. */
function startParent() {
  const script = `
    const { startEmbeddedMongo } = await import('./dist/src/app/embedded/index.js');
    process.on('SIGINT', () => process.send('interrupted'));
    process.send((await startEmbeddedMongo({ ...${JSON.stringify(options)}, say() {} })).uri);`;
  return spawn(process.execPath, ['--input-type=module', '--eval', script], {
    cwd: packageRoot,
    detached: true,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
}

async function killParent() {
  parent.kill('SIGKILL');
  await once(parent, 'exit');
}

async function withDb<T>(address: string, use: (db: Db) => Promise<T>) {
  const client = new MongoClient(address);
  return use(client.db()).finally(() => client.close());
}

const notes = (address: string) => withDb(address, (db) => db.collection('notes').distinct('text'));
const addNote = (address: string, text: string) =>
  withDb(address, (db) =>
    db.client.withSession((session) =>
      session.withTransaction(() => db.collection('notes').insertOne({ text }, { session })),
    ),
  );

test('a first start that was killed half way is completed by the next', async () => {
  fs.mkdirSync(dataDir, { mode: 0o755 });
  parent = startParent();
  while (!fs.existsSync(join(dataDir, 'mongodb/data/WiredTiger.wt'))) await sleep(20);
  await killParent();

  parent = startParent();
  [uri] = await once(parent, 'message');
  await addNote(uri, 'first');
  expect(new URL(uri).pathname).toBe('/hookline');
  expect(await embeddedUri(dataDir)).toBe(uri);
});

test('a second instance is refused, and the first is left alone', async () => {
  await expect(startEmbeddedMongo(options)).rejects.toThrow(
    `Another Hookline (process ${parent.pid}) is already using ${dataDir}.`,
  );
  expect(await embeddedUri(dataDir)).toBe(uri);
  expect(await notes(uri)).toEqual(['first']);
});

test('it needs the password, which is in neither its arguments nor its log', async () => {
  const { host, password } = new URL(uri);
  await expect(notes(`mongodb://${host}/hookline`)).rejects.toThrow(/requires authentication/);
  await expect(notes(uri.replace(password, 'wrong'))).rejects.toThrow(/Authentication failed/);

  const { argv } = await withDb(uri, (db) => db.admin().command({ getCmdLineOpts: 1 }));
  const visible = argv.join(' ') + fs.readFileSync(logPath, 'utf8');
  expect(password).toMatch(/^[0-9a-f]{64}$/);
  expect(visible).not.toContain(password);
  expect(visible).not.toContain(fs.readFileSync(join(dataDir, 'mongodb/keyfile'), 'utf8'));
});

test('it listens on loopback and nowhere else', () => {
  const lines = fs.readFileSync(logPath, 'utf8').split('\n');
  const listening = lines.filter((line) => line.includes('"msg":"Listening on"'));
  const addresses = listening.map((line) => JSON.parse(line).attr.address.replace(/:\d+$/, ''));
  expect(new Set(addresses)).toEqual(new Set(['127.0.0.1']));
});

test('only the owner can read the folder and its files', () => {
  const names = ['.', ...fs.readdirSync(dataDir, { recursive: true, encoding: 'utf8' })];
  const modeOf = (name: string) => fs.statSync(join(dataDir, name), { throwIfNoEntry: false })?.mode ?? 0;
  expect(names).toContain('mongodb/data/WiredTiger.wt');
  expect(names.filter((name) => modeOf(name) & 0o077)).toEqual([]);
});

test("Ctrl-C in the parent's terminal leaves the database running", async () => {
  process.kill(-parent.pid!, 'SIGINT');
  await once(parent, 'message');
  await addNote(uri, 'second');
  expect(fs.readFileSync(logPath, 'utf8')).not.toContain('"signal":2,');
});

test('after the parent is killed the next start has the data, even if its pid is in use again', async () => {
  await killParent();
  const claims = join(dataDir, 'mongodb/claims');
  const claim = join(claims, fs.readdirSync(claims)[0]);
  fs.writeFileSync(
    claim,
    JSON.stringify({ ...JSON.parse(fs.readFileSync(claim, 'utf8')), pid: process.pid }),
  );
  expect(await embeddedUri(dataDir)).toBeUndefined();

  embedded = await startEmbeddedMongo(options);
  expect(await notes(embedded.uri)).toEqual(['first', 'second']);
});

test('the data survives a stop, a moved folder and a taken port', async () => {
  await embedded!.stop();
  await embedded!.exited;
  expect(await embeddedUri(dataDir)).toBeUndefined();

  const moved = join(scratch, 'moved');
  fs.renameSync(dataDir, moved);
  const squatter = createServer((socket) => socket.destroy());
  const formerPort = await listenOnLoopback(squatter);
  fs.writeFileSync(join(moved, 'mongodb/port'), String(formerPort));
  try {
    embedded = await startEmbeddedMongo({ ...options, dataDir: moved });
    expect(Number(new URL(embedded.uri).port)).not.toBe(formerPort);
    await addNote(embedded.uri, 'third');
    expect(await notes(embedded.uri)).toEqual(['first', 'second', 'third']);
  } finally {
    squatter.close();
  }
});

test('a mongod that is killed is reported as killed', async () => {
  const { pid } = await withDb(embedded!.uri, (db) => serverStatus(db.client));
  process.kill(Number(pid), 'SIGKILL');
  expect(await embedded!.exited).toMatch(/^MongoDB stopped \(SIGKILL\)\. It was killed, .* lack of memory/);
});

test('a mongod that is missing or fails gets a message, and the folder stays free', async () => {
  const other = { ...options, dataDir: join(scratch, 'other') };
  await expect(startEmbeddedMongo({ ...other, mongod: join(scratch, 'nothing') })).rejects.toThrow(
    /HOOKLINE_MONGOD is .* not an executable file/,
  );
  await expect(startEmbeddedMongo({ ...other, mongod: 'false' })).rejects.toThrow(
    /MongoDB stopped while starting \(1\)\. Its log is .*mongod\.log/,
  );
});
