import { MongoClient, type Db } from 'mongodb';

const DEFAULT_DATABASE = 'hookline';

/** No operation waits longer, so that a database which has gone silent shows as an error. */
const OPERATION_TIMEOUT_MS = 15_000;

export interface Connection {
  client: MongoClient;
  db: Db;
  /** The same database with no time limit, for building indexes. */
  patientDb: Db;
}

async function requireTransactions(db: Db): Promise<void> {
  const hello = await db.command({ hello: 1 });
  if (hello.setName !== undefined || hello.msg === 'isdbgrid') return;
  throw new Error(
    'MONGODB_URI points at a standalone MongoDB, and Hookline needs a replica set for its transactions. ' +
      'One member is enough: restart mongod with "--replSet rs0", then run "rs.initiate()" once in mongosh.',
  );
}

export async function connect(uri: string): Promise<Connection> {
  const client = new MongoClient(uri, {
    appName: 'hookline',
    writeConcern: { w: 'majority' },
    readConcern: { level: 'majority' },
    readPreference: 'primary',
    timeoutMS: OPERATION_TIMEOUT_MS,
    connectTimeoutMS: 5000,
    heartbeatFrequencyMS: 5000,
    ignoreUndefined: true,
    promoteBuffers: true,
  });
  // Left to itself the driver would pick a database named "test".
  const name = /^[^/]+\/\/[^/]+\/[^?]/.test(uri) ? undefined : DEFAULT_DATABASE;
  try {
    await client.connect().catch((error: unknown) => {
      throw new Error(`Cannot connect to the MongoDB at MONGODB_URI: ${(error as Error).message}`);
    });
    await requireTransactions(client.db(name));
  } catch (error) {
    await client.close();
    throw error;
  }
  return { client, db: client.db(name), patientDb: client.db(name, { timeoutMS: 0 }) };
}
