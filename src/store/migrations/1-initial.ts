import type { Db, IndexDescription } from 'mongodb';

const DAY_SECONDS = 86_400;

const indexes: Record<string, IndexDescription[]> = {
  orgs: [{ key: { position: 1 } }],
  keys: [{ key: { tokenHash: 1 }, unique: true }, { key: { orgId: 1, _id: 1 } }],
  portalLinks: [{ key: { orgId: 1 } }, { key: { expiresAt: 1 }, expireAfterSeconds: 0 }],
  endpoints: [
    { key: { orgId: 1, _id: 1 } },
    { key: { orgId: 1 }, name: 'active', partialFilterExpression: { status: 'active' } },
    { key: { keyId: 1 }, partialFilterExpression: { status: 'active' } },
    { key: { keyExpiresAt: 1 }, partialFilterExpression: { status: 'active' } },
    { key: { 'credentials.keyId': 1 } },
  ],
  eventTypes: [{ key: { position: 1 } }],
  events: [
    { key: { orgId: 1, _id: 1 }, name: 'byOrg' },
    { key: { orgId: 1, type: 1, _id: 1 }, name: 'byType' },
    {
      key: { orgId: 1, idempotencyKey: 1 },
      name: 'idempotency',
      unique: true,
      partialFilterExpression: { idempotencyKey: { $exists: true } },
    },
  ],
  deliveries: [
    { key: { orgId: 1, endpointId: 1, status: 1, _id: 1 }, name: 'byEndpoint' },
    {
      key: { endpointId: 1, nextAttemptAt: 1 },
      name: 'waiting',
      partialFilterExpression: { nextAttemptAt: { $exists: true } },
    },
    { key: { endpointId: 1 }, name: 'open', partialFilterExpression: { open: { $exists: true } } },
    { key: { unannounced: 1 }, name: 'unannounced', partialFilterExpression: { unannounced: true } },
  ],
  orderMarks: [{ key: { expiresAt: 1 }, expireAfterSeconds: 0 }],
  recoveries: [
    { key: { status: 1, orgId: 1 } },
    { key: { orgId: 1 } },
    { key: { endedAt: 1 }, expireAfterSeconds: 30 * DAY_SECONDS },
  ],
  testSends: [{ key: { expiresAt: 1 }, expireAfterSeconds: 0 }],
  stats: [
    { key: { orgId: 1, endpointId: 1, hour: 1 }, unique: true },
    { key: { hour: 1 }, expireAfterSeconds: 8 * DAY_SECONDS },
  ],
  notices: [
    { key: { channel: 1, dueAt: 1 } },
    { key: { orgId: 1 } },
    {
      key: { createdAt: 1 },
      expireAfterSeconds: 7 * DAY_SECONDS,
      partialFilterExpression: { channel: 'mail' },
    },
  ],
  jobs: [{ key: { name: 1, lockedAt: 1, nextRunAt: 1 } }],
};

export async function initial(db: Db): Promise<void> {
  await Promise.all([
    ...Object.entries(indexes).map(([name, specs]) => db.collection(name).createIndexes(specs)),
    // Made now because a transaction that spans shards cannot make a collection.
    db.createCollection('purges'),
    db.createCollection('signals', { capped: true, size: 65_536, max: 256 }),
  ]);
  // A cursor cannot tail an empty collection.
  await db.collection('signals').insertOne({ names: [] });
  const operatorOrg = { name: 'Hookline', position: 'org_0', createdAt: new Date() };
  await db
    .collection<{ _id: string }>('orgs')
    .updateOne({ _id: '_hookline' }, { $setOnInsert: operatorOrg }, { upsert: true });
}
