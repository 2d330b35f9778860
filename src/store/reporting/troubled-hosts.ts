import type { Collection, Db, Filter } from 'mongodb';
import type { Endpoint } from '../endpoints/endpoint-row.js';
import { FAILING } from '../endpoints/troubled-endpoints.js';

/** An endpoint whose receiver is at fault, as far as Hookline can tell. */
export type HostTrouble = Pick<Endpoint, 'orgId' | 'health' | 'disabledReason'> & { host: string };

/** The most failing endpoints that are read, and the most disabled ones. */
const READ_LIMIT = 5000;

const FIELDS = { _id: 0, orgId: 1, host: 1, health: 1, disabledReason: 1 };

export class TroubledHosts {
  private readonly rows: Collection<Endpoint>;

  constructor(db: Db) {
    this.rows = db.collection('endpoints');
  }

  /** The latest endpoints to begin failing, and the latest that their answers have had disabled since a time. */
  async endpoints(disabledSince: Date): Promise<HostTrouble[]> {
    const [failing, disabled] = await Promise.all([
      this.latest(FAILING, 'health.failingSince', 'longestFailing'),
      this.latest({ status: 'disabled', disabledAt: { $gt: disabledSince } }, 'disabledAt', 'lastDisabled'),
    ]);
    const givenUp = disabled.filter(
      ({ disabledReason }) => disabledReason === 'gone' || disabledReason === 'failing',
    );
    // A pull endpoint has no host.
    return [...failing, ...givenUp].filter(({ host }) => host);
  }

  private latest(filter: Filter<Endpoint>, time: string, hint: string): Promise<HostTrouble[]> {
    const options = { projection: FIELDS, limit: READ_LIMIT, batchSize: READ_LIMIT, hint };
    return this.rows.find<HostTrouble>(filter, options).sort(time, -1).toArray();
  }
}
