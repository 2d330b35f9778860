import { notFound, Refusal } from '../rules/errors.js';
import { readData } from '../rules/filter.js';
import { groupBy } from '../rules/group-by.js';
import type { Endpoint } from '../store/endpoints.js';
import type { EventSummary } from '../store/events.js';
import { OPERATOR_ORG } from '../store/orgs.js';
import type { Context } from '../context.js';
import { wantsEvent } from './subscriptions.js';
import {
  fingerprintOf,
  type Emit,
  type EmitResult,
  type Held,
  type QueuedEmit,
  type Settled,
} from './emit.js';

/** A new event and the endpoints that get it. */
export interface Routed {
  emit: Emit;
  endpoints: Endpoint[];
}

// Keeps a transaction short when every event goes to many endpoints.
const MAX_ROWS = 2000;

const keyOf = ({ orgId, idempotencyKey }: Emit | EventSummary) => `${orgId} ${idempotencyKey ?? ''}`;
const distinct = (values: string[]) => [...new Set(values)];
// No entry of the catalog may keep the operator from hearing of trouble.
const needsCheck = (emit: QueuedEmit) => !emit.checked && emit.orgId !== OPERATOR_ORG;

/** Everything that routing needs, read afresh for each group so that there is no cache to go stale. */
async function readFacts({ store, clock }: Context, emits: QueuedEmit[]) {
  const orgIds = distinct(emits.map((emit) => emit.orgId));
  const keyed = groupBy(
    emits.filter((emit) => emit.idempotencyKey !== undefined),
    (emit) => emit.orgId,
  );
  const keysByOrg = new Map(
    [...keyed].map(([orgId, ofOrg]) => [orgId, ofOrg.flatMap((e) => e.idempotencyKey ?? [])]),
  );
  const [endpoints, schemaRevisions, earlier] = await Promise.all([
    store.endpoints.activeIn(orgIds, clock.now()),
    store.eventTypes.schemaRevisions(distinct(emits.filter(needsCheck).map((emit) => emit.type))),
    store.events.withIdempotencyKeys(keysByOrg),
  ]);
  const endpointsByOrg = new Map<string, Endpoint[]>(groupBy(endpoints, (endpoint) => endpoint.orgId));
  // An org that has endpoints exists, since they are deleted together.
  for (const orgId of await store.orgs.existing(orgIds.filter((id) => !endpointsByOrg.has(id)))) {
    endpointsByOrg.set(orgId, []);
  }
  return { endpointsByOrg, schemaRevisions, earlier: new Map(earlier.map((event) => [keyOf(event), event])) };
}

function judge(
  emit: QueuedEmit,
  facts: Awaited<ReturnType<typeof readFacts>>,
): EmitResult | Held | Endpoint[] {
  const endpoints = facts.endpointsByOrg.get(emit.orgId);
  if (!endpoints) return notFound('org');

  const earlier = facts.earlier.get(keyOf(emit));
  if (earlier) {
    return earlier.fingerprint === fingerprintOf(emit)
      ? { event: earlier, duplicate: true }
      : new Refusal(
          'idempotency_conflict',
          'This idempotency key was already used for an event with other content',
        );
  }

  if (emit.checked?.objection) return emit.checked.objection;
  if (needsCheck(emit)) {
    const schemaRevision = facts.schemaRevisions.get(emit.type);
    emit.sequence.isHeld ||= schemaRevision !== undefined;
    if (emit.sequence.isHeld) return { schemaRevision };
  }

  const data = readData(emit.dataJson);
  return endpoints.filter((endpoint) => wantsEvent(endpoint, emit.type, data));
}

/**
 * Settles the emits that store nothing yet, and routes as many of the others as one transaction should take.
 * The rest are for the next call, such as one that repeats the idempotency key of an emit just routed.
 */
export async function route(
  context: Context,
  emits: QueuedEmit[],
  settled: Settled,
  takesOrdered: boolean,
): Promise<Routed[]> {
  const facts = await readFacts(context, emits);
  const routed: Routed[] = [];
  const keysTaken = new Set<string>();
  let rows = 0;
  for (const emit of emits) {
    if (rows >= MAX_ROWS) break;
    if (keysTaken.has(keyOf(emit))) continue;
    let verdict: EmitResult | Held | Endpoint[];
    try {
      verdict = judge(emit, facts);
    } catch (error) {
      verdict = error as Error;
    }
    if (!Array.isArray(verdict)) {
      settled.set(emit, verdict);
    } else if (!takesOrdered && verdict.some((endpoint) => endpoint.ordered)) {
      settled.set(emit, 'ordered');
    } else {
      routed.push({ emit, endpoints: verdict });
      rows += 1 + verdict.length;
      if (emit.idempotencyKey !== undefined) keysTaken.add(keyOf(emit));
    }
  }
  return routed;
}
