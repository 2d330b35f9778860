import { MongoClient } from 'mongodb';
import { hashToken, KEY_PREFIX, newToken, SCOPES } from '../../src/rules/tokens.js';
import type { Endpoint } from '../../src/store/endpoints.js';
import type * as KeyringModule from '../../src/store/keyring.js';
import type { Org } from '../../src/store/orgs.js';
import type * as StoreModule from '../../src/store/store.js';
import { ENCRYPTION_KEY } from '../../test/support/environment.js';
import type { Target } from '../load/events.js';
import type { Bench } from './bench.js';
import { importFrom } from './build.js';
import { storedBytes } from './databases.js';
import { startReceiver, type TargetOptions } from './receiver.js';
import { newId } from './rows.js';
import { SECRET } from './signing.js';

export type Site = Awaited<ReturnType<typeof openSite>>;

export function connectDatabase({ scope, mongoUri }: Bench) {
  const client = new MongoClient(mongoUri, { readConcern: { level: 'majority' }, ignoreUndefined: true });
  scope.defer(() => client.close());
  return client.db();
}

async function openStore({ scope, build, mongoUri }: Bench) {
  const { openStore } = await importFrom<typeof StoreModule>(build, 'src/store/store.js');
  const { Keyring } = await importFrom<typeof KeyringModule>(build, 'src/store/keyring.js');
  const store = await openStore(mongoUri, new Keyring(Buffer.from(ENCRYPTION_KEY, 'base64')));
  scope.defer(() => store.close());
  return store;
}

/** An empty Hookline database with a service key, and a receiver. */
export async function openSite(bench: Bench) {
  const [receiver, store] = await Promise.all([startReceiver(bench), openStore(bench)]);
  const db = connectDatabase(bench);
  const token = newToken(KEY_PREFIX);
  const createdAt = new Date();
  const key = { _id: newId('key', createdAt), name: 'bench', scopes: [...SCOPES], createdAt };
  await store.transaction((session) => store.keys.insert({ ...key, tokenHash: hashToken(token) }, session));

  function endpointOf({ endpointId: _id, orgId, url, type }: Target): Endpoint {
    const credentials = store.endpoints.seal(_id, { secret: SECRET, retiring: [], headers: {} });
    const defaults = { description: '', thin: false, signatures: [], headerNames: [], ordered: false };
    return {
      _id,
      orgId,
      url,
      eventTypes: [type],
      ...defaults,
      credentials,
      status: 'active',
      keyId: key._id,
      createdAt,
    };
  }

  const [endpoints, deliveries] = [db.collection<Endpoint>('endpoints'), db.collection('deliveries')];
  const noneIn = async (hint: string, filter: object) => !(await deliveries.findOne(filter, { hint }));
  return {
    receiver,
    store,
    deliveries,
    token,
    async register(count: number, options?: TargetOptions): Promise<Target[]> {
      const targets = receiver.newTargets(count, options);
      const orgIds = [...new Set(targets.map(({ orgId }) => orgId))];
      await db
        .collection<Org>('orgs')
        .insertMany(orgIds.map((_id) => ({ _id, publicId: _id, name: _id, position: _id, createdAt })));
      await endpoints.insertMany(targets.map(endpointOf));
      return targets;
    },
    /** An undefined limit is removed. */
    async setLimit(targets: Target[], name: 'rateLimit' | 'maxConcurrency', limit: number | undefined) {
      const _id = { $in: targets.map(({ endpointId }) => endpointId) };
      await endpoints.updateMany({ _id }, limit ? { $set: { [name]: limit } } : { $unset: { [name]: true } });
    },
    /** Cheap enough to ask again and again: both indexes hold only unfinished deliveries. */
    isSettled: async () =>
      (await noneIn('open', { open: { $exists: true } })) &&
      (await noneIn('waiting', { nextAttemptAt: { $exists: true } })),
    countRecorded: (orgId?: string) =>
      deliveries.countDocuments({ orgId, status: 'delivered' }, { hint: 'byEndpoint' }),
    storedBytes: () => storedBytes(db),
  };
}
