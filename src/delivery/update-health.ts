import { isDeepStrictEqual } from 'node:util';
import type { LRUCache } from 'lru-cache';
import { succeeded } from '../rules/delivery-state.js';
import { judgeHealth, type HealthVerdict, type Observation } from '../rules/endpoint-health.js';
import { groupBy } from '../rules/group-by.js';
import type { Endpoint } from '../store/endpoints.js';
import type { Context } from '../context.js';
import { disableEndpoints, noticesFor, sendNotices } from './disable.js';

export interface Sighting extends Observation {
  /** The endpoint as it was when the request was sent. */
  endpoint: Endpoint;
}

type Change = HealthVerdict & { endpoint: Endpoint };

function changesFor(endpoints: Endpoint[], sightings: Map<string, Sighting[]>): Change[] {
  return endpoints.flatMap((endpoint) => {
    // What a former URL answered says nothing about the present one.
    const relevant = sightings
      .get(endpoint._id)
      ?.filter((sighting) => sighting.endpoint.url === endpoint.url);
    if (!relevant || endpoint.status === 'disabled') return [];
    const verdict = judgeHealth(endpoint.health, relevant);
    return verdict.disable || !isDeepStrictEqual(verdict.health, endpoint.health)
      ? [{ ...verdict, endpoint }]
      : [];
  });
}

/** Applies what attempts have shown. A healthy endpoint costs no round trip, and one that stays dead no write. */
export async function updateHealth(
  context: Context,
  all: Sighting[],
  justFailed: LRUCache<string, true>,
): Promise<void> {
  const { store, clock } = context;
  const sightings = groupBy(all, ({ endpoint }) => endpoint._id);
  // A success that was sent before a failure was seen must still count.
  for (const { endpoint, outcome } of all) if (!succeeded(outcome)) justFailed.set(endpoint._id, true);
  const suspect = [...sightings]
    .filter(([id, seen]) => justFailed.has(id) || seen.some(({ endpoint }) => endpoint.health))
    .map(([id]) => id);
  if (suspect.length === 0) return;
  const changing = changesFor(await store.endpoints.withIds(suspect), sightings).map(
    ({ endpoint }) => endpoint._id,
  );
  if (changing.length === 0) return;

  const changes = await store.transaction(async (session) => {
    const fresh = changesFor(await store.endpoints.withIds(changing, session), sightings);
    const healths = fresh.map(({ endpoint, health }) => ({ id: endpoint._id, change: { health } }));
    await store.endpoints.update(healths, session);
    const recoveries = fresh.flatMap(({ endpoint, recovered }) =>
      recovered ? noticesFor(context, endpoint, clock.now()) : [],
    );
    await store.notices.insert(recoveries, session);
    for (const { endpoint, disable } of fresh) {
      if (disable) await disableEndpoints(context, [endpoint], { reason: disable, at: clock.now() }, session);
    }
    return fresh;
  });
  if (changes.some(({ disable, recovered }) => disable ?? recovered)) sendNotices(context);
}
