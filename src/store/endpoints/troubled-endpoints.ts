import type { Filter } from 'mongodb';
import { idBounds, PRIMARY_KEY, type PageQuery } from '../mongo/queries.js';
import type { Endpoint, EndpointStatus } from './endpoint-row.js';
import type { Endpoints } from './endpoints.js';

/** A trouble that an endpoint's own row shows. Each is also the name of the index that holds only such rows. */
export type StoredTrouble = 'failing' | 'disabled' | 'paused' | 'pausedWithOrg';

export interface TroubleQuery extends PageQuery {
  host?: string;
}

export const FAILING = { status: 'active', 'health.failingSince': { $exists: true } } as const;

const INDEXES_BY_HOST: Partial<Record<StoredTrouble, string>> = {
  failing: 'failingByHost',
  disabled: 'byHost',
};

/** Lists across all orgs. */
export class TroubledEndpoints {
  constructor(private readonly endpoints: Endpoints) {}

  /** Newest first. */
  list(trouble: StoredTrouble, query: TroubleQuery, now: Date): Promise<EndpointStatus[]> {
    const { host, limit } = query;
    const filters: Record<StoredTrouble, Filter<Endpoint>> = {
      failing: FAILING,
      disabled: { status: 'disabled' },
      paused: { 'pause.until': { $gt: now } },
      // A disabled endpoint's copy of its org's pause is not kept up to date.
      pausedWithOrg: { status: 'active', 'orgPause.until': { $gt: now } },
    };
    const hint = host ? (INDEXES_BY_HOST[trouble] ?? trouble) : trouble;
    const filter = { ...filters[trouble], host, _id: idBounds('wh', query) };
    return this.endpoints.statuses(filter, { sort: { _id: -1 }, limit, hint });
  }

  longestFailing({ host, limit }: TroubleQuery): Promise<EndpointStatus[]> {
    const hint = host ? 'failingByHost' : 'longestFailing';
    return this.endpoints.statuses({ ...FAILING, host }, { sort: { 'health.failingSince': 1 }, limit, hint });
  }

  lastDisabled({ host, limit }: TroubleQuery): Promise<EndpointStatus[]> {
    const filter = { status: 'disabled', disabledAt: { $exists: true }, host } as const;
    const hint = host ? 'byHost' : 'lastDisabled';
    return this.endpoints.statuses(filter, { sort: { disabledAt: -1 }, limit, hint });
  }

  /** The ids of those of the endpoints that are at the host. */
  async atHost(ids: string[], host: string): Promise<Set<string>> {
    const options = { batchSize: ids.length + 1, hint: PRIMARY_KEY };
    const rows = await this.endpoints.statuses({ _id: { $in: ids }, host }, options);
    return new Set(rows.map(({ _id }) => _id));
  }
}
