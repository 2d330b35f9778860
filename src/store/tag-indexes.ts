import { MongoServerError, type Db, type IndexDescription } from 'mongodb';
import { Refusal } from '../rules/errors.js';

const tagged = { partialFilterExpression: { tags: { $exists: true } } };

const INDEXES: (IndexDescription & { name: string })[] = [
  { key: { tags: 1, _id: 1 }, name: 'byTag', ...tagged },
  { key: { orgId: 1, tags: 1, _id: 1 }, name: 'byOrgAndTag', ...tagged },
];

/** Building them reads every event, so on a database with a history that is done while Hookline serves. */
export async function buildTagIndexes(db: Db): Promise<void> {
  await db.collection('events').createIndexes(INDEXES);
}

export async function hasTagIndexes(db: Db): Promise<boolean> {
  const built = await db.collection('events').indexInformation();
  return INDEXES.every(({ name }) => name in built);
}

const BAD_VALUE = 2;

export function explainMissingTagIndex(error: unknown): unknown {
  return error instanceof MongoServerError && error.code === BAD_VALUE && error.message.includes('hint')
    ? new Refusal('unavailable', 'Tags cannot be searched until their index, which is new, has been built')
    : error;
}
