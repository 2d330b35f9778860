import { MongoServerError, type Collection, type Db, type Document } from 'mongodb';
import { invalid } from '../rules/errors.js';
import type { Attempt, Delivery } from './delivery-row.js';
import { isOutage } from './errors.js';
import type { StoredEvent } from './events.js';

export interface FeedItem<Row> {
  cursor: string;
  /** Absent when nothing has happened for a second. */
  row?: Row;
  /** For an update, the fields that it set. */
  changed?: Document;
}

/** Follows a collection's changes in commit order, from now or from an earlier item's cursor. */
async function* follow<Row extends Document>(
  rows: Collection<Row>,
  match: Document,
  cursor: string | undefined,
): AsyncGenerator<FeedItem<Row>> {
  const stream = rows.watch([{ $match: match }], {
    resumeAfter: cursor === undefined ? undefined : { _data: cursor },
    fullDocument: 'updateLookup',
    maxAwaitTimeMS: 1000,
    batchSize: 32,
  });
  try {
    for (;;) {
      const change = await stream.tryNext();
      yield {
        cursor: (stream.resumeToken as { _data: string })._data,
        row: change && 'fullDocument' in change ? change.fullDocument : undefined,
        changed: change?.operationType === 'update' ? change.updateDescription.updatedFields : undefined,
      };
    }
  } catch (error) {
    const cursorAtFault = cursor !== undefined && error instanceof MongoServerError && !isOutage(error);
    throw cursorAtFault
      ? invalid('cursor', 'is not a cursor of this stream, or is too old to resume from')
      : error;
  } finally {
    await stream.close();
  }
}

export class Feeds {
  constructor(private readonly db: Db) {}

  events(orgId: string, cursor: string | undefined): AsyncGenerator<FeedItem<StoredEvent>> {
    const match = { operationType: 'insert', 'fullDocument.orgId': orgId };
    return follow(this.db.collection<StoredEvent>('events'), match, cursor);
  }

  async *attempts(
    orgId: string,
    cursor: string | undefined,
  ): AsyncGenerator<FeedItem<Delivery> & { attempt?: Attempt }> {
    // "!" follows the space, so this range is exactly the reports that start with the org's id.
    const match = { 'updateDescription.updatedFields.lastReport': { $gt: `${orgId} `, $lt: `${orgId}!` } };
    for await (const item of follow(this.db.collection<Delivery>('deliveries'), match, cursor)) {
      const [, series, number] = String(item.changed?.lastReport).split(' ').map(Number);
      const attempt = item.row?.attempts.find((each) => each.series === series && each.number === number);
      yield { ...item, attempt };
    }
  }
}
