import type { Filter, FindOptions } from 'mongodb';
import { PRIMARY_KEY } from '../mongo/queries.js';
import { disablingOf, type Disabling, type Endpoint } from './endpoint-row.js';
import type { Endpoints } from './endpoints.js';

/** What bulk work selects an endpoint by. The whole row can hold a script of 64 kB. */
export interface EndpointOutline extends Pick<
  Endpoint,
  '_id' | 'orgId' | 'host' | 'createdAt' | 'updatedAt' | 'orgSettings'
> {
  /** Absent while the endpoint is active. */
  disabling?: Disabling;
}

interface Scope {
  orgId?: string;
  endpointId?: string;
  host?: string;
}

const SCAN_BATCH = 500;

/** Leaves out a deleted org's. Naming the others lets the index of hosts merge sorted runs instead of sorting. */
const IN_REACH: Filter<Endpoint> = { status: { $in: ['active', 'disabled'] } };

function planFor({ orgId, endpointId, host }: Scope): [Filter<Endpoint>, FindOptions['hint']] {
  if (endpointId === undefined && orgId !== undefined) return [{ orgId }, { orgId: 1, _id: 1 }];
  if (endpointId === undefined && host !== undefined) return [{ host }, 'byHost'];
  return [{ orgId }, PRIMARY_KEY];
}

export class EndpointOutlines {
  constructor(private readonly endpoints: Endpoints) {}

  withIds(ids: string[], now: Date): Promise<EndpointOutline[]> {
    return this.read({ _id: { $in: ids } }, { batchSize: ids.length + 1 }, now);
  }

  /** Oldest first. The query applies only what one index can, so the caller must still check the host. */
  async *scan(scope: Scope, afterId: string | undefined, now: Date): AsyncGenerator<EndpointOutline> {
    const [filter, hint] = planFor(scope);
    const options = { sort: { _id: 1 }, limit: SCAN_BATCH, batchSize: SCAN_BATCH, hint } as const;
    for (let $gt = afterId ?? ''; ;) {
      const batch = await this.read({ ...filter, _id: { $gt, $eq: scope.endpointId } }, options, now);
      yield* batch;
      const last = batch[SCAN_BATCH - 1];
      if (!last) return;
      $gt = last._id;
    }
  }

  private async read(filter: Filter<Endpoint>, options: FindOptions, now: Date): Promise<EndpointOutline[]> {
    const rows = await this.endpoints.statuses({ ...filter, ...IN_REACH }, options);
    return rows.map((row) => ({ ...row, disabling: disablingOf(row, now) }));
  }
}
