import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MongoClient } from 'mongodb';
import { hashToken, KEY_PREFIX, newToken, SCOPES } from '../../../src/rules/tokens.js';
import type { Store } from '../../../src/store/store.js';
import { createAuthority, createCertificate } from '../../support/certificates.js';
import type { Target } from '../load/events.js';
import type { Behaviour, StartReceiver } from '../programs/receiver.js';
import type { Bench } from './bench.js';
import { startProgram } from './program.js';
import { newId, openBenchStore } from './rows.js';
import { SECRET } from './signing.js';

const ENDPOINTS_PER_ORG = 20;

export type Site = Awaited<ReturnType<typeof openSite>>;

async function insertEndpoints(store: Store, keyId: string, targets: Target[]): Promise<void> {
  const createdAt = new Date();
  await store.transaction(async (session) => {
    for (const _id of new Set(targets.map(({ orgId }) => orgId)))
      await store.orgs.insert({ _id, name: _id, position: _id, createdAt }, session);
    for (const { endpointId: _id, orgId, url, type } of targets) {
      const credentials = store.endpoints.seal(_id, { secret: SECRET, headers: {} });
      const defaults = { description: '', thin: false, signatures: [], headerNames: [], ordered: false };
      await store.endpoints.insert(
        { _id, orgId, url, eventTypes: [type], ...defaults, credentials, status: 'active', keyId, createdAt },
        session,
      );
    }
  });
}

async function certify(folder: string) {
  const issuer = await createAuthority();
  const authorityFile = join(folder, 'authority.pem');
  await writeFile(authorityFile, issuer.cert);
  return { authorityFile, certificate: await createCertificate(['127.0.0.1'], { issuer }) };
}

/** A receiver in its own process, and a way to name endpoints on it. */
export async function startReceiver({ scope, folder }: Bench, { https = false } = {}) {
  const tls = https ? await certify(folder) : undefined;
  const program = await startProgram<StartReceiver>(scope, 'receiver', { tls: tls?.certificate });
  const origin = await program.origin();

  /** Twenty to an org. Each listens to one event type that no other in its org does. */
  function newTargets(count: number, behaviour: Behaviour = 'prompt'): Target[] {
    let orgId = '';
    return Array.from({ length: count }, (_, index) => {
      const place = index % ENDPOINTS_PER_ORG;
      if (place === 0) orgId = newId('org', new Date());
      const endpointId = newId('wh', new Date());
      return { orgId, endpointId, type: `order.step${place}`, url: `${origin}/${behaviour}/${endpointId}` };
    });
  }
  return { ...program, origin, authorityFile: tls?.authorityFile, newTargets };
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

export async function emptyDatabase({ scope, mongoUri }: Bench) {
  const client = new MongoClient(mongoUri, { readConcern: { level: 'majority' } });
  scope.defer(() => client.close());
  // A process that was killed in a transaction holds its locks for a minute. The command may interrupt itself too.
  await client
    .db('admin')
    .command({ killAllSessions: [] })
    .catch((error) => {
      if (error.codeName !== 'Interrupted') throw error;
    });
  await client.db().dropDatabase();
  return client.db();
}

/** An empty Hookline database with a service key, and a receiver. */
export async function openSite(bench: Bench, options: { https?: boolean } = {}) {
  const [receiver, db] = await Promise.all([startReceiver(bench, options), emptyDatabase(bench)]);
  const store = await openBenchStore(bench.mongoUri);
  bench.scope.defer(() => store.close());

  const token = newToken(KEY_PREFIX);
  const createdAt = new Date();
  const key = { _id: newId('key', createdAt), name: 'bench', scopes: [...SCOPES], createdAt };
  await store.transaction((session) => store.keys.insert({ ...key, tokenHash: hashToken(token) }, session));

  const deliveries = db.collection('deliveries');
  const noneIn = async (hint: string, filter: object) => !(await deliveries.findOne(filter, { hint }));
  return {
    receiver,
    store,
    token,
    async register(count: number, behaviour?: Behaviour): Promise<Target[]> {
      const targets = receiver.newTargets(count, behaviour);
      for (let from = 0; from < count; from += ENDPOINTS_PER_ORG)
        await insertEndpoints(store, key._id, targets.slice(from, from + ENDPOINTS_PER_ORG));
      return targets;
    },
    /** Cheap enough to ask again and again: both indexes hold only unfinished deliveries. */
    isSettled: async () =>
      (await noneIn('open', { open: { $exists: true } })) &&
      (await noneIn('waiting', { nextAttemptAt: { $exists: true } })),
    countRecorded: (orgId?: string) =>
      deliveries.countDocuments({ ...(orgId && { orgId }), status: 'delivered' }, { hint: 'byEndpoint' }),
  };
}
