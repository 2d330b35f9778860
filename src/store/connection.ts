import { MongoClient, type ClientSession, type Db, type MongoClientOptions } from 'mongodb';
import { abortAbandonedTransactions } from './abandoned-transactions.js';

const DEFAULT_DATABASE = 'hookline';

/** No operation waits longer, so that a database which has gone silent shows as an error. */
const PATIENCE_MS = 15_000;

/** A transaction that keeps conflicting looks this often for an abandoned one in its way. */
const UNBLOCK_EVERY_MS = 1000;

const options: MongoClientOptions = {
  writeConcern: { w: 'majority' },
  readConcern: { level: 'majority' },
  readPreference: 'primary',
  connectTimeoutMS: 5000,
  heartbeatFrequencyMS: 5000,
  serverSelectionTimeoutMS: PATIENCE_MS,
  waitQueueTimeoutMS: PATIENCE_MS,
  socketTimeoutMS: PATIENCE_MS,
  ignoreUndefined: true,
  promoteBuffers: true,
};

export interface Connection {
  client: MongoClient;
  db: Db;
}

async function requireTransactions(db: Db): Promise<void> {
  const hello = await db.command({ hello: 1 });
  if (hello.setName !== undefined || hello.msg === 'isdbgrid') return;
  throw new Error(
    'MONGODB_URI points at a standalone MongoDB, and Hookline needs a replica set for its transactions. ' +
      'One member is enough: restart mongod with "--replSet rs0", then run "rs.initiate()" once in mongosh.',
  );
}

export async function connect(uri: string, overrides: MongoClientOptions = {}): Promise<Connection> {
  const database = /^[^/]+\/\/[^/]+\/([^?]+)/.exec(uri)?.[1];
  // Tells this installation's sessions from those of another on the same server.
  const appName = `hookline/${database ?? DEFAULT_DATABASE}`;
  const client = await MongoClient.connect(uri, { ...options, appName, ...overrides }).catch(
    (error: unknown) => {
      throw new Error(`Cannot connect to the MongoDB at MONGODB_URI: ${(error as Error).message}`);
    },
  );
  // Left to itself the driver would pick a database named "test".
  const db = client.db(database ? undefined : DEFAULT_DATABASE);
  await requireTransactions(db).catch(async (error: unknown) => {
    await client.close();
    throw error;
  });
  return { client, db };
}

/** For work that may take hours, such as building an index. */
export async function withoutTimeLimit<T>(uri: string, work: (db: Db) => Promise<T>): Promise<T> {
  const { client, db } = await connect(uri, { socketTimeoutMS: 0 });
  return work(db).finally(() => client.close());
}

export class TransactionTimeout extends Error {}

/** Commits with a majority. `work` runs again after a conflict, so it must have no other effects. */
export function transact<T>(client: MongoClient, work: (session: ClientSession) => Promise<T>): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  let unblockAt = performance.now() + UNBLOCK_EVERY_MS;
  function inTime(session: ClientSession): Promise<T> {
    const now = performance.now();
    // The driver alone would go on trying for two minutes.
    if (now >= deadline) return Promise.reject(new TransactionTimeout('A transaction kept failing'));
    if (now >= unblockAt) {
      unblockAt = now + UNBLOCK_EVERY_MS;
      // If this fails, MongoDB's own limit on transactions still ends them.
      abortAbandonedTransactions(client).catch(() => undefined);
    }
    return work(session);
  }
  return client.withSession((session) => session.withTransaction(inTime, { readConcern: 'snapshot' }));
}
