import { LRUCache } from 'lru-cache';
import type { Uses } from '../../context.js';
import { DEFAULT_MAX_ENDPOINTS, type OrgSettings } from '../../rules/access/org-settings.js';
import { problemWithDeliverAt } from '../../rules/delivery/deliver-at.js';
import { notFound } from '../../rules/errors.js';
import { readData } from '../../rules/filter/filter.js';
import { disabledReasonOf, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import type { Skipped } from '../../store/events/event-row.js';
import { groupBy } from '../../support/group-by.js';
import type { Emit, Routed } from './emit.js';
import { noteSkip } from './skips.js';
import { SubscriptionIndex } from './subscription-index.js';
import { skipCodeFor } from './subscriptions.js';

const MOST_INDEXED_BYTES = 32 * 2 ** 20;

interface ReadOrg {
  active: Endpoint[];
  settings: OrgSettings | undefined;
}

function routeAmong(active: Endpoint[], emit: Emit) {
  const data = readData(emit.dataJson);
  const endpoints: Endpoint[] = [];
  const skipped: Skipped = {};
  for (const endpoint of active) {
    const code = skipCodeFor(endpoint, emit, data);
    if (code === undefined) endpoints.push(endpoint);
    else noteSkip(skipped, endpoint, code);
  }
  return { endpoints, skipped };
}

/** What goes wrong with one emit is its own result. */
function orError<Value>(work: () => Value): Value | Error {
  try {
    return work();
  } catch (error) {
    return error as Error;
  }
}

/**
 * Finds the endpoints that get an emit. Those of a usual org are read afresh for each group, so there is no cache to go
 * stale. A wide org, which has more than the default number, is routed by an index of its subscriptions.
 */
export class Router {
  private readonly wideOrgs = new LRUCache<string, true>({ max: 100_000 });
  private readonly indexes = new LRUCache<string, { revision?: number; index: SubscriptionIndex }>({
    maxSize: MOST_INDEXED_BYTES,
    sizeCalculation: ({ index }) => index.bytes,
  });

  constructor(private readonly context: Uses<'store' | 'clock' | 'policy'>) {}

  /** Returns the function that routes the emits. It leaves those of a wide org to `routeWide`. */
  async read(emits: Emit[]): Promise<(emit: Emit) => Routed | Error | 'wide'> {
    const readAt = this.context.clock.monotonicMs();
    const orgs = await this.readOrgs([...new Set(emits.map(({ orgId }) => orgId))]);
    return (emit) => {
      const org = orgs.get(emit.orgId);
      if (org === 'wide') return org;
      if (!org) return notFound('org');
      return orError(() =>
        this.checked({ emit, ...routeAmong(org.active, emit), orgSettings: org.settings, readAt }),
      );
    };
  }

  /** For emits of one org. Reads only the endpoints that they match, and the org's row to see that the index is current. */
  async routeWide(orgId: string, emits: Emit[]): Promise<(Routed | Error)[]> {
    const { store, clock } = this.context;
    const known = this.indexes.get(orgId);
    const { revision, index } = known ?? (await this.readIndex(orgId));
    const matches = emits.map((emit) => orError(() => index.matching(emit)));
    const ids = new Set(matches.flatMap((match) => (match instanceof Error ? [] : match)));
    const readAt = clock.monotonicMs();
    const [org, found] = await Promise.all([store.orgs.get(orgId), store.endpoints.withIds([...ids])]);
    if (!org) return emits.map(() => notFound('org'));
    if (known && org.revision !== revision) {
      this.indexes.delete(orgId);
      return this.routeWide(orgId, emits);
    }
    const active = new Map(this.stillActive(found).map((endpoint) => [endpoint._id, endpoint]));
    return emits.map((emit, place) => {
      const match = matches[place] as string[] | Error;
      if (match instanceof Error) return match;
      const endpoints = match.flatMap((id) => active.get(id) ?? []);
      return this.checked({
        emit,
        endpoints,
        skipped: { areUnnamed: true },
        orgSettings: org.settings,
        readAt,
      });
    });
  }

  private async readIndex(orgId: string) {
    const { store } = this.context;
    // The revision first, so that a change during the second read makes the index stale.
    const revision = (await store.orgs.get(orgId))?.revision;
    const subscriptions = await store.endpoints.subscriptionsIn(orgId, 'active');
    const indexed = { revision, index: new SubscriptionIndex(subscriptions) };
    if (subscriptions.length > DEFAULT_MAX_ENDPOINTS) this.indexes.set(orgId, indexed);
    else this.wideOrgs.delete(orgId);
    return indexed;
  }

  /** An org that does not exist is absent. */
  private async readOrgs(orgIds: string[]): Promise<Map<string, ReadOrg | 'wide'>> {
    const { store } = this.context;
    const usual = orgIds.filter((id) => !this.wideOrgs.has(id));
    const byOrg = groupBy(
      await store.endpoints.activeIn(usual, usual.length * DEFAULT_MAX_ENDPOINTS + 1),
      ({ orgId }) => orgId,
    );
    const newlyWide = [...byOrg].filter(([, endpoints]) => endpoints.length > DEFAULT_MAX_ENDPOINTS);
    for (const [id] of newlyWide) this.wideOrgs.set(id, true);
    // The read may have stopped at its limit.
    if (newlyWide.length > 0) return this.readOrgs(orgIds);

    const orgs = new Map<string, ReadOrg | 'wide'>(orgIds.map((id) => [id, 'wide']));
    // An org that has active endpoints exists, since they are deleted with it.
    for (const [id, endpoints] of byOrg)
      orgs.set(id, { active: this.stillActive(endpoints), settings: endpoints[0].orgSettings });
    await Promise.all(
      usual
        .filter((id) => !byOrg.has(id))
        .map(async (id) => {
          const org = await store.orgs.get(id);
          if (org) orgs.set(id, { active: [], settings: org.settings });
          else orgs.delete(id);
        }),
    );
    return orgs;
  }

  private stillActive(endpoints: Endpoint[]): Endpoint[] {
    const now = this.context.clock.now();
    return endpoints.filter((endpoint) => !disabledReasonOf(endpoint, now));
  }

  private checked(routed: Routed): Routed | Error {
    const { policy, clock } = this.context;
    return problemWithDeliverAt(routed.emit.deliverAt, policy, clock.now(), routed.orgSettings) ?? routed;
  }
}
