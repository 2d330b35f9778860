import type { Collection, Db } from 'mongodb';
import type { SizedEvent } from '../deliveries/delivery-row.js';
import { inPieces } from '../mongo/in-pieces.js';
import { explainMissingIndex } from '../mongo/late-indexes.js';
import { idBounds, PRIMARY_KEY, typeMatching, type PageQuery, type TimeRange } from '../mongo/queries.js';
import { lastSearched } from '../mongo/searches.js';
import type { EventCipher } from './event-cipher.js';
import { SIZE, type EventRow, type EventSummary, type StoredEvent } from './event-row.js';

interface EventScope extends TimeRange {
  /** Absent: every org. */
  orgId?: string;
  /** A type, or a pattern such as `invoice.*`. */
  eventType?: string;
  tag?: string;
}

export interface EventQuery extends EventScope {
  id?: string;
  idempotencyKey?: string;
}

export type ScannedEvent = SizedEvent & Pick<EventSummary, 'createdAt' | 'cancelledAt' | 'erasedAt'>;

const SCANNED = {
  orgId: 1,
  type: 1,
  route: 1,
  deliverAt: 1,
  orderingKey: 1,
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

/** Finds events by what callers know of them. */
export class EventSearch {
  private readonly rows: Collection<EventRow>;

  constructor(
    db: Db,
    private readonly cipher: EventCipher,
  ) {
    this.rows = db.collection('events');
  }

  /**
   * Returns the two reads of a page: the id at which it stops looking, if the index cannot answer the query alone, and
   * its events.
   */
  async plan(query: EventQuery) {
    const { orgId, id, tag, idempotencyKey } = query;
    const { type, hint } = await this.indexFor(query);
    const inIndex = (page: PageQuery) => ({
      orgId,
      tags: tag,
      idempotencyKey,
      _id: { ...idBounds('evt', { ...query, ...page }), $eq: id },
    });
    const isAnswered =
      type === undefined || hint === 'byType' || id !== undefined || idempotencyKey !== undefined;
    // An idempotency key names one event at most.
    const sort = idempotencyKey ? undefined : ({ _id: -1 } as const);
    const { rows, cipher } = this;
    return {
      async lastSearched(page: PageQuery): Promise<string | undefined> {
        if (isAnswered) return undefined;
        return lastSearched(rows, inIndex(page), hint).catch((error: unknown) => {
          throw explainMissingIndex(error);
        });
      },
      /** Newest first. Some may be unreadable. */
      async *read(page: PageQuery): AsyncGenerator<StoredEvent> {
        try {
          for await (const piece of inPieces(
            rows,
            { ...inIndex(page), type },
            { sort, limit: page.limit, hint },
          )) {
            const open = await cipher.openerFor(piece);
            for (const row of piece) yield open(row);
          }
        } catch (error) {
          throw explainMissingIndex(error);
        }
      },
    };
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
  private async indexFor(query: EventQuery) {
    const { orgId, id, idempotencyKey, tag } = query;
    const type = typeMatching(query.eventType);
    if (id) return { type, hint: PRIMARY_KEY };
    if (idempotencyKey) return { type, hint: 'idempotency' };
    if (tag) return { type, hint: tagIndexFor(query) };
    if (!orgId) return { type, hint: PRIMARY_KEY };
    if (typeof type !== 'object') return { type, hint: type === undefined ? 'byOrg' : 'byType' };
    const types = await this.rows.distinct('type', { orgId, type });
    return types.length <= MAX_MERGED_RUNS
      ? { type: { $in: types }, hint: 'byType' }
      : { type, hint: 'byOrg' };
  }
}
