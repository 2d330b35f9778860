import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Uses } from '../../context.js';
import {
  judgeHealth,
  type HealthNews,
  type HealthVerdict,
  type Observation,
} from '../../rules/delivery/endpoint-health.js';
import { MINUTE } from '../../rules/time.js';
import { addressOf, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import { groupBy } from '../../support/group-by.js';
import { disableEndpoints, noticesFor, sendNotices, type News } from './disable.js';

export interface EndpointObservation extends Observation {
  /** The endpoint as it was when the request was sent. */
  endpoint: Endpoint;
}

type Change = HealthVerdict & { endpoint: Endpoint };

const NOTICES: Record<HealthNews, News> = {
  failing: { channel: 'event', isFailing: true },
  stillFailing: { channel: 'mail', isFailing: true },
  recovered: { channel: 'event' },
};

function changesFor(endpoints: Endpoint[], observations: Map<string, EndpointObservation[]>): Change[] {
  return endpoints.flatMap((endpoint) => {
    // What a former address answered says nothing about the present one.
    const relevant = observations
      .get(endpoint._id)
      ?.filter((each) => addressOf(each.endpoint) === addressOf(endpoint));
    if (!relevant || endpoint.status === 'disabled') return [];
    const verdict = judgeHealth(endpoint.health, relevant);
    return verdict.disable || verdict.news.length > 0 || !isDeepStrictEqual(verdict.health, endpoint.health)
      ? [{ ...verdict, endpoint }]
      : [];
  });
}

/** Updates endpoints' health from the outcomes of attempts. A healthy endpoint costs no read, and a dead one no write. */
export class HealthKeeper {
  // Endpoints that have just failed here. A success must reset their health even if its snapshot showed no failure yet.
  private readonly justFailed = new LRUCache<string, true>({ max: 50_000, ttl: MINUTE });

  constructor(private readonly context: Uses<'store' | 'waker' | 'clock' | 'newId'>) {}

  async update(all: EndpointObservation[]): Promise<void> {
    const { context, justFailed } = this;
    const { store, clock } = context;
    for (const { endpoint, outcome } of all)
      if (outcome.kind !== 'delivered') justFailed.set(endpoint._id, true);
    const suspect = all.filter(({ endpoint }) => endpoint.health ?? justFailed.has(endpoint._id));
    if (suspect.length === 0) return;
    const observations = groupBy(suspect, ({ endpoint }) => endpoint._id);
    const likely = changesFor(await store.endpoints.withIds([...observations.keys()]), observations);
    if (likely.length === 0) return;

    const changes = await store.transaction(async (session) => {
      const ids = likely.map(({ endpoint }) => endpoint._id);
      const certain = changesFor(await store.endpoints.withIds(ids, session), observations);
      await store.health.apply(certain, session);
      await store.notices.insert(
        certain.flatMap(({ endpoint, news }) =>
          noticesFor(
            context,
            endpoint,
            clock.now(),
            news.map((each) => NOTICES[each]),
          ),
        ),
        session,
      );
      for (const reason of ['gone', 'failing'] as const) {
        const endpoints = certain.filter(({ disable }) => disable === reason).map(({ endpoint }) => endpoint);
        await disableEndpoints(context, endpoints, { reason, at: clock.now() }, session);
      }
      return certain;
    });
    if (changes.some(({ disable, news }) => disable ?? news.length > 0)) sendNotices(context);
  }
}
