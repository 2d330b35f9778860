import { MongoClient } from 'mongodb';
import { testEnvironment } from '../support/environment.js';
import { adminCommand, startMongos, startReplicaSet, withDatabase } from '../support/mongo.js';
import { MAIN, spawnHookline } from '../support/process.js';

export const SHARDS = ['left', 'right'];

/** A mongos in front of a config server and two shards, each a replica set of one. */
export async function startCluster() {
  const [config, ...shards] = await Promise.all([
    startReplicaSet(1, { name: 'config', args: ['--configsvr'] }),
    ...SHARDS.map((name) => startReplicaSet(1, { name, args: ['--shardsvr'] })),
  ]);
  const mongos = await startMongos(config.seedList);
  for (const { seedList } of shards) await adminCommand(mongos.uri, { addShard: seedList });
  const clients = shards.map(({ members }) => new MongoClient(members[0].uri));

  return {
    uriOf: (database: string) => withDatabase(`mongodb://${mongos.host}/`, database),
    /** The shards that hold rows of an org, asking each shard itself. */
    async shardsOf(database: string, collection: string, orgId: string) {
      const rows = await Promise.all(
        clients.map((client) => client.db(database).collection(collection).findOne({ orgId })),
      );
      return SHARDS.filter((_, index) => rows[index]);
    },
    async remove() {
      await Promise.all(clients.map((client) => client.close()));
      await Promise.all([mongos, config, ...shards].map((part) => part.remove()));
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** Runs the built `hookline shard`. */
export async function runShardCommand(uri: string) {
  const run = spawnHookline(testEnvironment(uri), { command: [process.execPath, MAIN, 'shard'] });
  return { code: await run.exited, output: run.output() };
}
