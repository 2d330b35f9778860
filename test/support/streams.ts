import type { Db } from 'mongodb';
import { times } from './expectations.js';

/** How many change streams the server has open on this database, whether or not one is being read just now. */
export async function openChangeStreams(db: Db): Promise<number> {
  const cursors = await db.client
    .db('admin')
    .aggregate([
      { $currentOp: { idleCursors: true } },
      { $match: { ns: { $in: ['events', 'deliveries'].map((name) => `${db.databaseName}.${name}`) } } },
      { $match: { 'cursor.tailable': true } },
      { $group: { _id: '$cursor.cursorId' } },
    ])
    .toArray();
  return cursors.length;
}

/** The next messages that hold an event. */
export async function nextEvents(stream: { nextWith(field: string) }, count: number) {
  const messages = [];
  for (const field of times(count, () => 'event')) messages.push(await stream.nextWith(field));
  return messages;
}

export const idsOf = (messages: { event: { id: string } }[]) => messages.map(({ event }) => event.id);
