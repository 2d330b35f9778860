import type { Db } from 'mongodb';
import type { Delivery } from '../../src/store/deliveries/delivery-row.js';
import { OrgKeys } from '../../src/store/encryption/org-keys.js';
import { Dictionaries } from '../../src/store/events/dictionaries.js';
import { EventCipher } from '../../src/store/events/event-cipher.js';
import type { EventRow, StoredEvent } from '../../src/store/events/event-row.js';
import { groupBy } from '../../src/support/group-by.js';
import { keyring } from '../support/environment.js';
import type { Arrival, Endpoint, Ledger } from './ledger.js';

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

const arrivalsByEvent = ({ arrivals }: Endpoint) => groupBy(arrivals, ({ eventId }) => eventId);

function* losses(ledger: Ledger, endpoint: Endpoint, deliveries: Delivery[]) {
  const accepted = new Set(endpoint.arrivals.filter((each) => each.accepted).map((each) => each.eventId));
  const failed = new Set(
    deliveries.filter((each) => each.status === 'failed' && each.lastError).map((each) => each.eventId),
  );
  for (const { eventId } of ledger.owedTo(endpoint)) {
    if (!accepted.has(eventId) && !failed.has(eventId)) yield `${eventId} never reached ${endpoint.name}`;
  }
}

function* wrongRecords(ledger: Ledger, endpoint: Endpoint, deliveries: Delivery[]) {
  const attempts = new Map(deliveries.map((each) => [each.eventId, each.attempts.length]));
  for (const { eventId } of ledger.owedTo(endpoint)) {
    if (!attempts.has(eventId)) yield `${eventId} has no delivery on record`;
  }
  for (const [eventId, { length }] of arrivalsByEvent(endpoint)) {
    const recorded = attempts.get(eventId) ?? 0;
    if (length > recorded) yield `${eventId} was sent ${length} times with ${recorded} attempts on record`;
  }
  for (const { eventId, status, lastError } of deliveries) {
    const isRight = status === 'delivered' || (status === 'failed' && endpoint.mayFail);
    if (!isRight) yield `${eventId} is ${status} (${lastError})`;
  }
}

/** Splits what an endpoint has seen into the sequences whose order it must keep. */
function sequencesAt({ ordered, orderedByKey, arrivals }: Endpoint): Arrival[][] {
  if (ordered) return [arrivals];
  const keyed = orderedByKey ? arrivals.filter(({ orderingKey }) => orderingKey !== undefined) : [];
  return [...groupBy(keyed, ({ orderingKey }) => orderingKey).values()];
}

/** Of two emits that did not overlap, the earlier must be the first to be accepted. */
function* overtakings(ledger: Ledger, endpoint: Endpoint) {
  const emits = new Map(ledger.owedTo(endpoint).map((emit) => [emit.eventId, emit]));
  for (const arrivals of sequencesAt(endpoint)) {
    let latestSentAt = 0;
    for (const id of new Set(arrivals.filter((each) => each.accepted).map((each) => each.eventId))) {
      const emit = emits.get(id);
      if (emit && emit.acknowledgedAt < latestSentAt) yield `${id} came after a later event`;
      latestSentAt = Math.max(latestSentAt, emit?.sentAt ?? 0);
    }
  }
}

/** Leaves out events that came twice: nothing can stop a process that was given up for dead from sending. */
function* crowding(arrivals: Arrival[], limit = Infinity) {
  const singles = [...groupBy(arrivals, ({ eventId }) => eventId).values()]
    .filter(({ length }) => length === 1)
    .flat();
  const requests = [...groupBy(singles, ({ at }) => at).values()].map(([first]) => first);
  let open: Arrival[] = [];
  for (const arrival of limit < Infinity ? requests.sort((a, b) => a.at - b.at) : []) {
    open = [...open, arrival].filter(({ answeredAt = Infinity }) => arrival.at < answeredAt);
    if (open.length > limit) yield `${arrival.eventId} made ${open.length} requests at once`;
  }
}

/** An org's usage must be what its receivers got, which includes the events whose acknowledgements were lost. */
async function wrongUsage({ endpoints }: Ledger, meter: Endpoint, httpUrl: string): Promise<string[]> {
  const events = [...arrivalsByEvent(meter).values()];
  const seen = {
    events: events.length,
    deliveries: sum(
      endpoints.filter(({ org }) => org === meter.org).map((each) => arrivalsByEvent(each).size),
    ),
    bytes: sum(events.map(([{ dataBytes }]) => dataBytes)),
  };
  const { days } = await meter.org.at(httpUrl).ok('GET', '/v1/usage');
  return Object.entries(seen).flatMap(([name, count]) => {
    const used = sum(days.map((day) => day[name]));
    return used === count
      ? []
      : `The usage of ${meter.org.orgId} has ${used} ${name}, and its receivers saw ${count}`;
  });
}

/** By the sender's times, since a busy receiver sees requests in bunches. */
function* speeding({ rateLimit }: Endpoint, deliveries: Delivery[]) {
  if (rateLimit === undefined) return;
  const starts = deliveries
    .flatMap(({ attempts }) => attempts.filter((attempt) => attempt.statusCode))
    .map((attempt) => attempt.startedAt.getTime())
    .sort((a, b) => a - b);
  for (const [index, start] of starts.entries()) {
    const span = starts[index + rateLimit] - start;
    if (span < 1000) yield `${rateLimit + 1} requests began within ${span} ms`;
  }
}

/** Every emit carries data of its own, so two events with the same data come from one emit. */
function* doubledEmits(events: StoredEvent[]) {
  const dataOf = ({ orgId, type, body }: StoredEvent) =>
    type + orgId + JSON.stringify(JSON.parse(body.toString()).data);
  for (const same of groupBy(events, dataOf).values()) {
    if (same.length > 1) yield `One emit became ${same.map(({ _id }) => _id).join(' and ')}`;
  }
}

async function readEvents(db: Db): Promise<StoredEvent[]> {
  const orgKeys = new OrgKeys(db, keyring);
  const rows = await db
    .collection<EventRow>('events')
    .find({ orgId: { $ne: '_hookline' } })
    .toArray();
  return new EventCipher(orgKeys, new Dictionaries(db)).open(rows);
}

function countDuplicates(endpoint: Endpoint) {
  const accepted = endpoint.arrivals.filter((each) => each.accepted);
  return accepted.length - new Set(accepted.map((each) => each.eventId)).size;
}

/** Holds the ledger against what is stored. `breaches` are all that is wrong beside losses. */
export async function audit(ledger: Ledger, db: Db, httpUrl: string) {
  const deliveries = await db.collection<Delivery>('deliveries').find().toArray();
  const events = await readEvents(db.client.db(db.databaseName, { promoteBuffers: true }));
  const byEndpoint = groupBy(deliveries, ({ endpointId }) => endpointId);
  const ownOf = ({ id }: Endpoint) => byEndpoint.get(id) ?? [];
  const breachesAt = (endpoint: Endpoint) =>
    [
      ...wrongRecords(ledger, endpoint, ownOf(endpoint)),
      ...overtakings(ledger, endpoint),
      ...crowding(endpoint.arrivals, endpoint.maxConcurrency),
      ...sequencesAt(endpoint).flatMap((arrivals) => [...crowding(arrivals, 1)]),
      ...speeding(endpoint, ownOf(endpoint)),
    ].map((breach) => `${endpoint.name}: ${breach}`);
  const ofUsage = await Promise.all(ledger.meters.map((meter) => wrongUsage(ledger, meter, httpUrl)));
  return {
    duplicates: sum(ledger.endpoints.map(countDuplicates)),
    losses: ledger.endpoints.flatMap((endpoint) => [...losses(ledger, endpoint, ownOf(endpoint))]),
    breaches: [
      ...ledger.wrongAnswers,
      ...doubledEmits(events),
      ...ofUsage.flat(),
      ...ledger.endpoints.flatMap(breachesAt),
    ],
  };
}
