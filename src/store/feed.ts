import { MongoServerError, type Collection, type Document } from 'mongodb';
import { invalid } from '../rules/errors.js';
import { isOutage } from './errors.js';

export interface FeedItem<Row> {
  cursor: string;
  /** Absent when nothing has happened for a second. */
  row?: Row;
  /** For an update, the fields that it set. */
  changed?: Document;
}

/** Follows a collection's changes in commit order, from now or from an earlier item's cursor. */
export async function* follow<Row extends Document>(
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
