import type { Collection, Db } from 'mongodb';
import type { SizedEvent } from './delivery-row.js';
import { SIZE, type EventSummary, type StoredEvent } from './events.js';
import { idBounds, PRIMARY_KEY, typeMatching, type PageQuery, type TimeRange } from './queries.js';
import { refuseSlowSearch, SEARCH_LIMIT_MS } from './searches.js';
import { explainMissingIndex } from './late-indexes.js';

interface EventScope extends TimeRange {
  /** Absent: every org. */
  orgId?: string;
  /** A type, or a pattern such as `invoice.*`. */
  eventType?: string;
  tag?: string;
}

export interface EventQuery extends EventScope, PageQuery {
  id?: string;
  idempotencyKey?: string;
}

export type ScannedEvent = SizedEvent & Pick<EventSummary, 'createdAt' | 'cancelledAt' | 'erasedAt'>;

const SCANNED = {
  orgId: 1,
  type: 1,
  route: 1,
  deliverAt: 1,
  createdAt: 1,
  cancelledAt: 1,
  erasedAt: 1,
  ...SIZE,
};

// A scan is often cut short after this many, and what has been fetched beyond is wasted.
const SCAN_BATCH = 100;

// With more, MongoDB would read every match and sort them.
const MAX_MERGED_RUNS = 200;

const tagIndexFor = ({ orgId }: EventScope) => (orgId ? 'byOrgAndTag' : 'byTag');

/** Finds events by what callers know of them, always through an index. */
export class EventSearch {
  private readonly rows: Collection<StoredEvent>;

  constructor(db: Db) {
    this.rows = db.collection('events');
  }

  /** Newest first. With no org it needs an id or a tag. */
  async *list(query: EventQuery): AsyncGenerator<StoredEvent> {
    const { orgId, id, tag, idempotencyKey, limit } = query;
    try {
      const { type, hint } = await this.plan(query);
      const filter = { orgId, type, tags: tag, idempotencyKey, _id: { ...idBounds('evt', query), $eq: id } };
      // An idempotency key names one event at most.
      const sort = idempotencyKey ? undefined : ({ _id: -1 } as const);
      yield* this.rows.find(filter, { sort, limit, hint, maxTimeMS: SEARCH_LIMIT_MS });
    } catch (error) {
      refuseSlowSearch(explainMissingIndex(error));
    }
  }

  /**
   * Oldest first, without their bodies. It applies only what an index can, so that the limit bounds the rows read.
   * The caller must still check the type.
   */
  async *scan(scope: EventScope, afterId: string | undefined, limit: number): AsyncGenerator<ScannedEvent> {
    const { orgId, eventType, tag } = scope;
    const type = orgId && !tag && !eventType?.endsWith('*') ? eventType : undefined;
    const hint = tag ? tagIndexFor(scope) : type ? 'byType' : orgId ? 'byOrg' : PRIMARY_KEY;
    const filter = { orgId, type, tags: tag, _id: { ...idBounds('evt', scope), $gt: afterId } };
    try {
      yield* this.rows
        .find(filter, { sort: { _id: 1 }, limit, batchSize: SCAN_BATCH, hint })
        .project<ScannedEvent>(SCANNED);
    } catch (error) {
      throw explainMissingIndex(error);
    }
  }

  /** A wildcard becomes the list of the types that it matches, whose sorted runs the index merges. */
  private async plan(query: EventQuery) {
    const { orgId, id, idempotencyKey, tag } = query;
    const type = typeMatching(query.eventType);
    if (id) return { type, hint: PRIMARY_KEY };
    if (idempotencyKey) return { type, hint: 'idempotency' };
    if (tag) return { type, hint: tagIndexFor(query) };
    if (typeof type !== 'object') return { type, hint: type === undefined ? 'byOrg' : 'byType' };
    const types = await this.rows.distinct('type', { orgId, type }, { maxTimeMS: SEARCH_LIMIT_MS });
    return types.length <= MAX_MERGED_RUNS
      ? { type: { $in: types }, hint: 'byType' }
      : { type, hint: 'byOrg' };
  }
}
