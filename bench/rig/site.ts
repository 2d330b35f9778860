import { MongoClient } from 'mongodb';
import type { DestinationOption } from '../../src/contract/endpoint-kinds.js';
import { urlOfDestination } from '../../src/manage/endpoint-destination.js';
import { hashToken, KEY_PREFIX, newToken, ORG_SCOPES } from '../../src/rules/access/tokens.js';
import { after, HOUR } from '../../src/rules/time.js';
import type { Org } from '../../src/store/access/orgs.js';
import { redactedFieldsOf, type Credentials, type Endpoint } from '../../src/store/endpoints/endpoint-row.js';
import type * as KeyringModule from '../../src/store/keyring.js';
import { setOrUnset } from '../../src/store/mongo/queries.js';
import type * as StoreModule from '../../src/store/store.js';
import { ENCRYPTION_KEY } from '../../test/support/environment.js';
import type { Target } from '../load/events.js';
import type { Bench } from './bench.js';
import { importFrom } from './build.js';
import { storedBytes } from './databases.js';
import { startReceiver, type TargetOptions } from './receiver.js';
import { newId } from './rows.js';
import { SECRET } from './signing.js';

export type Limits = Partial<
  Pick<Endpoint, 'rateLimit' | 'maxConcurrency' | 'ordered' | 'orderedByKey' | 'batch'>
>;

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
  const key = { _id: newId('key', createdAt), name: 'bench', scopes: [...ORG_SCOPES], createdAt };
  await store.transaction((session) => store.keys.insert({ ...key, tokenHash: hashToken(token) }, session));

  function endpointOf({ endpointId: _id, orgId, url, type }: Target): Endpoint {
    const credentials = store.endpoints.seal(_id, { secret: SECRET, retiring: [], headers: {} });
    const defaults = { description: '', thin: false, signatures: [], headerNames: [], ordered: false };
    return {
      _id,
      orgId,
      url,
      host: new URL(url).hostname,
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
  // With a bound on the index's first field, the scan skips each lane's later rows and does not read through them.
  const noneUnfinished = async () =>
    (await noneIn('waiting', { endpointId: { $gt: '' }, nextAttemptAt: { $lt: after(new Date(), HOUR) } })) &&
    (await noneIn('open', { open: { $exists: true } }));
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
      // An earlier build, as `--against` may name, has no cipher.
      const { endpointCipher } = store as Partial<typeof store>;
      const rows = targets
        .map(endpointOf)
        .map(async (each) => (await endpointCipher?.sealed(each, each)) ?? each);
      await endpoints.insertMany(await Promise.all(rows));
      return targets;
    },
    /** Turns plain endpoints into queues. */
    async setDestinations(
      targets: Target[],
      optionsOf: (target: Target) => Pick<Credentials, 'tls'> & { destination: DestinationOption },
    ) {
      for (const target of targets) {
        const options = optionsOf(target);
        const credentials = { secret: SECRET, retiring: [], headers: {}, ...options };
        const fields = {
          url: '',
          destinationUrl: urlOfDestination(options.destination),
          credentials: store.endpoints.seal(target.endpointId, credentials),
          ...redactedFieldsOf(credentials),
        };
        await endpoints.updateOne({ _id: target.endpointId }, { $set: fields });
      }
    },
    /** An undefined option is removed. */
    async setOptions(
      targets: Target[],
      options: Limits &
        Partial<
          Pick<
            Endpoint,
            | 'eventTypes'
            | 'orgSettings'
            | 'transform'
            | 'pull'
            | 'pullTokenHash'
            | 'status'
            | 'disabledReason'
            | 'health'
          >
        >,
    ) {
      await endpoints.updateMany(
        { _id: { $in: targets.map(({ endpointId }) => endpointId) } },
        setOrUnset(options),
      );
    },
    /** Cheap enough to ask again and again: the counts are kept, and both indexes hold only unfinished deliveries. What waits for long is left out. */
    isSettled: async () =>
      (await noneUnfinished()) &&
      (await deliveries.estimatedDocumentCount()) >=
        (await db.collection('events').estimatedDocumentCount()) &&
      // The counts run ahead of the journal, and a write of our own is acknowledged only after all that came before it.
      (await db.collection('barrier').insertOne({}, { writeConcern: { w: 'majority', journal: true } }))
        .acknowledged &&
      // The last rows to be counted may be those of attempts that are still open.
      (await noneUnfinished()),
    /** Has the upkeep look now for deliveries that were stored behind the server's back. */
    async wakeUpkeep() {
      await db.collection('jobs').updateMany({ name: 'upkeep' }, { $min: { nextRunAt: new Date() } });
      await store.signals.send(['upkeep']);
    },
    countRecorded: (orgId?: string) =>
      deliveries.countDocuments({ orgId, status: 'delivered' }, { hint: 'byEndpoint' }),
    storedBytes: () => storedBytes(db),
  };
}
