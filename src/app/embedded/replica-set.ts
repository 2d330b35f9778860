import { setTimeout as sleep } from 'node:timers/promises';
import { type Db, MongoServerError } from 'mongodb';

const ELECTION_TIMEOUT_MS = 120_000;

interface ReplicaSetConfig {
  members: { _id: number; host: string }[];
}

/** Makes the server at `host` the primary of a one-member set, whether it is new, unchanged or on another port. */
export async function becomeOnlyMember(admin: Db, setName: string, host: string): Promise<void> {
  const members = [{ _id: 0, host }];
  const deadline = Date.now() + ELECTION_TIMEOUT_MS;
  while (!(await admin.command({ hello: 1 })).isWritablePrimary) {
    if (Date.now() > deadline) throw new Error('MongoDB did not become ready for writes in two minutes.');
    const config = await currentConfig(admin);
    if (!config) {
      await admin.command({ replSetInitiate: { _id: setName, members } }).catch(unlessStillLoading);
    } else if (config.members[0]?.host !== host) {
      await admin.command({ replSetReconfig: { ...config, members }, force: true }).catch(unlessStillLoading);
    }
    await sleep(100);
  }
}

async function currentConfig(admin: Db): Promise<ReplicaSetConfig | undefined> {
  const reply = await admin.command({ replSetGetConfig: 1 }).catch(unlessStillLoading);
  return reply?.config as ReplicaSetConfig | undefined;
}

// mongod listens before it has read its stored configuration.
function unlessStillLoading(error: unknown): undefined {
  const passing = ['NotYetInitialized', 'AlreadyInitialized', 'ConfigurationInProgress'];
  if (error instanceof MongoServerError && passing.includes(error.codeName ?? '')) return undefined;
  throw error;
}
