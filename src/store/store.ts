import { ConsoleLinks } from './access/console-links.js';
import { EmitAllowances } from './access/emit-allowances.js';
import { KeptAnswers } from './access/kept-answers.js';
import { Keys } from './access/keys.js';
import { Orgs } from './access/orgs.js';
import { PortalLinks } from './access/portal-links.js';
import { Purges } from './access/purges.js';
import { Holds } from './coordination/holds.js';
import { Jobs } from './coordination/jobs.js';
import { Leases } from './coordination/leases.js';
import { Notices } from './coordination/notices.js';
import { Operations } from './coordination/operations.js';
import { Processes } from './coordination/processes.js';
import { Retention } from './coordination/retention.js';
import { Sending } from './coordination/sending.js';
import { Signals } from './coordination/signals.js';
import { Surveys } from './coordination/surveys.js';
import { Deliveries } from './deliveries/deliveries.js';
import { DeliveryQueue } from './deliveries/delivery-queue.js';
import { DeliveryWalk } from './deliveries/delivery-walk.js';
import { HandOuts } from './deliveries/hand-outs.js';
import { ImpliedDeliveries } from './deliveries/implied-deliveries.js';
import { KeyOrder } from './deliveries/key-order.js';
import { Missed } from './deliveries/missed.js';
import { Parcels } from './deliveries/parcels.js';
import { PendingDeliveries } from './deliveries/pending-deliveries.js';
import { Resends } from './deliveries/resends.js';
import { Responses } from './deliveries/responses.js';
import { ScheduledDeliveries } from './deliveries/scheduled.js';
import { EncryptedAudit } from './encryption/encrypted-audit.js';
import { OrgKeys } from './encryption/org-keys.js';
import { Rekeying } from './encryption/rekeying.js';
import { EndpointCipher } from './endpoints/endpoint-cipher.js';
import { EndpointOutlines } from './endpoints/endpoint-outlines.js';
import { Endpoints } from './endpoints/endpoints.js';
import { HealthWrites } from './endpoints/health-writes.js';
import { KeyBindings } from './endpoints/key-bindings.js';
import { TestSends } from './endpoints/test-sends.js';
import { TroubledEndpoints } from './endpoints/troubled-endpoints.js';
import { Cancellations } from './events/cancellations.js';
import { Dictionaries } from './events/dictionaries.js';
import { EventCipher } from './events/event-cipher.js';
import { EventSearch } from './events/event-search.js';
import { EventTypes } from './events/event-types.js';
import { Events } from './events/events.js';
import { OrderMarks } from './events/order-marks.js';
import { Feeds } from './feeds/feed.js';
import type { Keyring } from './keyring.js';
import { Meta } from './meta.js';
import { HistoryProgress } from './migrations/history-progress.js';
import { migrate } from './migrations/migrate.js';
import { UnencryptedHistory } from './migrations/unencrypted-history.js';
import { UnmaskedHistory } from './migrations/unmasked-history.js';
import { connect, transact, withoutTimeLimit, type Connection } from './mongo/connection.js';
import { DatabaseClock } from './mongo/database-clock.js';
import { buildLateIndexes, hasLateIndexes } from './mongo/late-indexes.js';
import type { Transaction } from './mongo/queries.js';
import { applyShardKeys } from './mongo/sharding.js';
import { BusyOrgs } from './reporting/busy-orgs.js';
import { Minutes } from './reporting/minutes.js';
import { OperationCounts } from './reporting/operation-counts.js';
import { Stats } from './reporting/stats.js';
import { TroubledHosts } from './reporting/troubled-hosts.js';
import { Usage } from './reporting/usage.js';

export type Store = ReturnType<typeof assemble>;

function assemble(uri: string, { client, db }: Connection, keyring: Keyring) {
  const orgKeys = new OrgKeys(db, keyring);
  const dictionaries = new Dictionaries(db);
  const eventCipher = new EventCipher(orgKeys, dictionaries);
  const endpointCipher = new EndpointCipher(orgKeys);
  const keys = new Keys(db);
  const orgs = new Orgs(db);
  const processes = new Processes(db);
  const parcels = new Parcels(db);
  const implied = new ImpliedDeliveries(db, processes, parcels);
  const sending = new Sending(db);
  const endpoints = new Endpoints(db, keyring, endpointCipher, keys, orgs, sending);
  const usage = new Usage(db, orgs);
  return {
    keyring,
    rekeying: new Rekeying(db, keyring),
    orgKeys,
    dictionaries,
    eventCipher,
    endpointCipher,
    clock: new DatabaseClock(db),
    meta: new Meta(db),
    orgs,
    emitAllowances: new EmitAllowances(db),
    purges: new Purges(db),
    keys,
    keptAnswers: new KeptAnswers(db),
    portalLinks: new PortalLinks(db),
    consoleLinks: new ConsoleLinks(db),
    endpoints,
    keyBindings: new KeyBindings(db),
    missed: new Missed(db, endpoints),
    endpointOutlines: new EndpointOutlines(endpoints),
    troubled: new TroubledEndpoints(endpoints),
    troubledHosts: new TroubledHosts(db),
    sending,
    health: new HealthWrites(db),
    eventTypes: new EventTypes(db),
    events: new Events(db, eventCipher),
    eventSearch: new EventSearch(db, eventCipher),
    cancellations: new Cancellations(db, implied),
    feeds: new Feeds(db, eventCipher),
    orderMarks: new OrderMarks(db),
    deliveries: new Deliveries(db, implied, orgs, orgKeys),
    parcels,
    pending: new PendingDeliveries(db),
    queue: new DeliveryQueue(db, orgKeys),
    keyOrder: new KeyOrder(db),
    resends: new Resends(db),
    handOuts: new HandOuts(db),
    responses: new Responses(db),
    scheduled: new ScheduledDeliveries(db),
    deliveryWalk: new DeliveryWalk(db),
    operations: new Operations(db),
    operationCounts: new OperationCounts(db),
    audit: new EncryptedAudit(db, orgKeys),
    testSends: new TestSends(db, orgKeys),
    stats: new Stats(db),
    minutes: new Minutes(db),
    usage,
    busyOrgs: new BusyOrgs(db),
    retention: new Retention(db, usage),
    holds: new Holds(db),
    surveys: new Surveys(db),
    notices: new Notices(db),
    historyProgress: new HistoryProgress(db),
    unencryptedHistory: new UnencryptedHistory(db, orgKeys, eventCipher, endpointCipher),
    unmaskedHistory: new UnmaskedHistory(db),
    processes,
    jobs: new Jobs(db),
    leases: new Leases(db),
    signals: new Signals(db),

    transaction: <T>(work: (session: Transaction) => Promise<T>) => transact(client, work),
    hasLateIndexes: () => hasLateIndexes(db),
    buildLateIndexes: (signal: AbortSignal) => withoutTimeLimit(uri, buildLateIndexes, signal),
    applyShardKeys: () => withoutTimeLimit(uri, applyShardKeys),
    /** Every command checks a connection out, and this event is far cheaper than command monitoring. */
    onRoundTrip(listener: () => void): void {
      client.on('connectionCheckedOut', listener);
    },
    close: () => client.close(),
  };
}

async function requireEncryptionKeys({ meta, rekeying, keyring }: Store): Promise<void> {
  const recorded = await meta.encryptionKeyIds(keyring.currentId);
  for (const id of [...recorded, ...(await rekeying.keyIdsInUse())]) keyring.require(id);
}

/** Connects, brings the schema up to date and checks that the keyring can read what is stored. */
export async function openStore(uri: string, keyring: Keyring): Promise<Store> {
  await withoutTimeLimit(uri, (db) => migrate(db, keyring));
  const store = assemble(uri, await connect(uri), keyring);
  try {
    await requireEncryptionKeys(store);
  } catch (error) {
    await store.close();
    throw error;
  }
  return store;
}
