import type { Db } from 'mongodb';

/**
 * The collections that grow with traffic. An org's rows share a shard key value, so the unique idempotency key
 * can be enforced and each of an org's queries goes to one shard. The other collections stay on the primary shard.
 */
const SHARDED_COLLECTIONS = ['events', 'deliveries', 'stats'];
const SHARD_KEY = { orgId: 'hashed' } as const;

/** Safe to repeat. Returns the names of the sharded collections. */
export async function applyShardKeys(db: Db): Promise<string[]> {
  const hello = await db.command({ hello: 1 });
  if (hello.msg !== 'isdbgrid') throw new Error('MONGODB_URI must point at the mongos of a sharded cluster.');
  for (const name of SHARDED_COLLECTIONS) {
    await db.collection(name).createIndex(SHARD_KEY);
    await db.admin().command({ shardCollection: `${db.databaseName}.${name}`, key: SHARD_KEY });
  }
  return SHARDED_COLLECTIONS;
}
