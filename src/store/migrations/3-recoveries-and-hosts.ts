import { MongoServerError, type Db, type IndexDescription } from 'mongodb';
import { hostOf } from '../../rules/network/host.js';
import { DAY, MINUTE, SECOND } from '../../rules/time.js';
import type { Keyring, Sealed } from '../keyring.js';
import { INSTALLATION } from '../meta.js';
import { having } from '../mongo/late-indexes.js';
import { PLACES } from './history-progress.js';

const BATCH = 500;
const QUERY_PLAN_KILLED = 175;

const HISTORY = ['endpoints', 'events', 'audit', 'responses', 'deliveries'];

const absent = { $exists: false };

const indexes: Record<string, IndexDescription[]> = {
  endpoints: [
    { key: { host: 1, status: 1, _id: 1 }, name: 'byHost' },
    { key: { host: 1, _id: 1 }, name: 'failingByHost', ...having('health.failingSince') },
  ],
  operations: [
    { key: { queue: 1, turnAt: 1 }, name: 'turns', partialFilterExpression: { status: 'running' } },
    { key: { endpointId: 1, _id: 1 }, name: 'byEndpoint', ...having('endpointId') },
  ],
  orgKeys: [{ key: { 'wrapped.keyId': 1 } }],
  deletedOrgs: [
    { key: { 'org._id': 1 }, unique: true },
    { key: { 'org.publicId': 1, _id: 1 } },
    { key: { purgeAt: 1 } },
  ],
  parcels: [{ key: { expiresAt: 1 }, expireAfterSeconds: 0 }],
  responses: [{ key: { batchEventIds: 1 }, sparse: true }],
  usage: [
    { key: { orgId: 1, _id: 1 }, name: 'byOrg' },
    { key: { expiresAt: 1 }, expireAfterSeconds: 0 },
  ],
  busyOrgs: [{ key: { start: 1 }, expireAfterSeconds: (10 * MINUTE) / SECOND }, { key: { orgId: 1 } }],
  // A bucket that has been left alone for this long is full, as a missing one is.
  emitAllowances: [{ key: { filledAt: 1 }, expireAfterSeconds: DAY / SECOND }],
  orgMatches: [
    { key: { operationId: 1, matched: -1 } },
    { key: { orgId: 1 } },
    // An operation is kept for 30 days after its end.
    { key: { createdAt: 1 }, expireAfterSeconds: (45 * DAY) / SECOND },
  ],
};

/** A row of the collection `recoveries`, as versions 1 and 2 stored it. */
interface Recovery {
  _id: string;
  orgId: string;
  endpointId: string;
  status: 'running' | 'completed' | 'cancelled';
  total?: number;
  scanned: number;
  replayed: number;
  created: number;
  /** The id of the last delivery or event that it had scanned. */
  position?: string;
}

/** Goes through a collection in the order of its ids. */
async function inBatches<Row extends { _id: string }>(
  read: (afterId: string) => Promise<Row[]>,
  write: (rows: Row[]) => Promise<unknown>,
): Promise<void> {
  for (let rows = await read(''), last; (last = rows.at(-1)); rows = await read(last._id)) await write(rows);
}

const ONE_BATCH = { sort: { _id: 1 }, limit: BATCH, batchSize: BATCH } as const;

async function storeHosts(db: Db): Promise<void> {
  const endpoints = db.collection<{ _id: string; url: string; host?: string }>('endpoints');
  await inBatches(
    ($gt) => endpoints.find({ _id: { $gt } }, { ...ONE_BATCH, projection: { url: 1 } }).toArray(),
    (rows) =>
      endpoints.bulkWrite(
        // Loses to an edit through a process that has finished migrating.
        rows.map(({ _id, url }) => ({
          updateOne: { filter: { _id, url }, update: { $set: { host: hostOf(url) } } },
        })),
        { ignoreUndefined: true },
      ),
  );
}

/** A recovery's stages are its failed deliveries, and then its events. */
function placeOf({ status, orgId, endpointId, position }: Recovery) {
  if (status !== 'running' || position === undefined) return { stage: 0 };
  return position.startsWith('dlv_')
    ? { stage: 0, position: `${endpointId} ${position} ${orgId}` }
    : { stage: 1, position: `${endpointId} ${position}` };
}

function asOperation(recovery: Recovery) {
  const { _id, status, total, scanned, replayed, created, position, ...rest } = recovery;
  const done = replayed + created;
  return {
    ...rest,
    ...placeOf(recovery),
    _id: _id.replace('rcv_', 'op_'),
    action: 'resend',
    dryRun: false,
    // Who asked for it was not stored, so no list shows it.
    actor: { kind: 'key' },
    isUnlisted: true,
    hasNoOutcome: true,
    queue: recovery.orgId,
    status: status === 'cancelled' ? 'stopped' : status,
    batches: 0,
    counted: done,
    matched: total === undefined ? undefined : done,
    done,
    skipped: 0,
    recovery: { total: total ?? 0, scanned, created },
  };
}

async function turnRecoveriesIntoOperations(db: Db): Promise<void> {
  const recoveries = db.collection<Recovery>('recoveries');
  const operations = db.collection<{ _id: string }>('operations');
  await inBatches(
    ($gt) => recoveries.find({ _id: { $gt } }, ONE_BATCH).toArray(),
    (rows) =>
      operations.bulkWrite(
        rows.map(asOperation).map(({ _id, ...$setOnInsert }) => ({
          updateOne: { filter: { _id }, update: { $setOnInsert }, upsert: true },
        })),
        { ignoreUndefined: true },
      ),
  ).catch((error: unknown) => {
    // Another process has copied them all, and dropped the collection.
    if (!(error instanceof MongoServerError && error.code === QUERY_PLAN_KILLED)) throw error;
  });
  await db.dropCollection('recoveries');
}

/** Only an operation of version 2 has no queue, so that is given last. */
async function queueOperations(db: Db): Promise<void> {
  const operations = db.collection('operations');
  const [old, $unset] = [{ queue: absent }, { position: true }];
  // A count starts again, to learn its orgs. So does the search for missed events, whose order has changed.
  await operations.updateMany(
    { ...old, status: 'running', matched: absent },
    { $set: { stage: 0, counted: 0 }, $unset },
  );
  await operations.updateMany({ ...old, action: 'resend', stage: 2 }, { $unset });
  await operations.updateMany(
    { ...old, action: 'resend', done: { $gt: 0 } },
    { $set: { hasNoOutcome: true } },
  );
  const isOperators = { $in: ['$actor.kind', ['admin', 'console']] };
  await operations.updateMany(old, [
    { $set: { queue: { $cond: [isOperators, '$_id', { $ifNull: ['$orgId', '*'] }] } } },
  ]);
  // The upkeep makes new jobs for whatever is running.
  await db.collection('jobs').deleteMany({ name: { $in: ['recover', 'operate'] }, 'data.queue': absent });
}

/** The upkeep masks and encrypts the history, once no attempt of an earlier version can still add to that. */
async function scheduleProtection(db: Db): Promise<void> {
  const installation = db.collection<{ _id: string }>(INSTALLATION);
  // Every process writes this row before it serves, so a database without it has no history.
  if (!(await installation.findOne({ _id: 'encryption' }))) return;
  const counts = await Promise.all(HISTORY.map((name) => db.collection(name).estimatedDocumentCount()));
  const $set = {
    until: { $ifNull: ['$until', { $add: ['$$NOW', MINUTE] }] },
    place: { $ifNull: ['$place', PLACES[0]] },
    done: { $ifNull: ['$done', 0] },
    total: counts.reduce((sum, count) => sum + count),
  };
  await installation.updateOne({ _id: 'history' }, [{ $set }], { upsert: true });
}

/** Version 1 sealed one `previousSecret` where later versions seal the list `retiring`. */
async function listRetiringSecrets(db: Db, keyring: Keyring): Promise<void> {
  const endpoints = db.collection<{ _id: string; credentials: Sealed; previousSecretExpiresAt?: Date }>(
    'endpoints',
  );
  const projection = { credentials: 1, previousSecretExpiresAt: 1 };
  await inBatches(
    ($gt) => endpoints.find({ _id: { $gt } }, { ...ONE_BATCH, projection }).toArray(),
    async (rows) => {
      const writes = rows.flatMap(({ _id, credentials, previousSecretExpiresAt }) => {
        keyring.require(credentials.keyId);
        const { previousSecret, ...rest } = JSON.parse(keyring.open(credentials, _id)) as {
          previousSecret?: string;
        };
        if ('retiring' in rest) return [];
        const endsAt = previousSecretExpiresAt?.getTime() ?? 0;
        const retiring = previousSecret ? [{ secret: previousSecret, endsAt }] : [];
        const $set = { credentials: keyring.seal(JSON.stringify({ ...rest, retiring }), _id) };
        // Loses to an edit through a process that has finished migrating.
        return { updateOne: { filter: { _id, 'credentials.box': credentials.box }, update: { $set } } };
      });
      if (writes.length > 0) await endpoints.bulkWrite(writes);
    },
  );
}

/** Usage begins with the upgrade. A read would otherwise have to sum the whole history until that had been counted. */
async function beginUsage(db: Db): Promise<void> {
  const newest = await db
    .collection<{ _id: string }>('events')
    .findOne({}, { sort: { _id: -1 }, projection: { _id: 1 } });
  await db
    .collection<{ _id: string }>(INSTALLATION)
    .updateOne({ _id: 'usage' }, { $setOnInsert: { countedUpTo: newest?._id ?? '' } }, { upsert: true });
}

export async function recoveriesAndHosts(db: Db, keyring: Keyring): Promise<void> {
  await listRetiringSecrets(db, keyring);
  await scheduleProtection(db);
  await beginUsage(db);
  await storeHosts(db);
  await queueOperations(db);
  await turnRecoveriesIntoOperations(db);
  await Promise.all(Object.entries(indexes).map(([name, specs]) => db.collection(name).createIndexes(specs)));
}
