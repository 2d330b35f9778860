// A process of schema version 1 looks at the version only when it starts, and the role `readWrite` cannot add a
// validator to a collection that exists. So this takes away things that such a process cannot work without. Each of
// them makes it fail, and none makes it see anything as empty.
import { MongoServerError, type Db } from 'mongodb';
import { INSTALLATION, VERSION_1_META } from '../meta.js';

const NAMESPACE_NOT_FOUND = 26;
const INDEX_NOT_FOUND = 27;
const NAMESPACE_EXISTS = 48;
const QUERY_PLAN_KILLED = 175;
const CONVERSION_FAILURE = 241;

const REFUSAL =
  'This database has been upgraded, and Hookline 0.1.0 must not run on it. ' +
  'Run a newer Hookline, or restore a backup from before the upgrade.';

function ignoring(...codes: number[]) {
  return (error: unknown): void => {
    if (!(error instanceof MongoServerError && codes.includes(Number(error.code)))) throw error;
  };
}

async function copyFacts(db: Db): Promise<void> {
  const rowsOf = (name: string) => db.collection<{ _id: string }>(name);
  const facts = await rowsOf(VERSION_1_META)
    .find({ _id: { $in: ['encryption', 'welcome'] } })
    .toArray();
  for (const { _id, ...fields } of facts)
    await rowsOf(INSTALLATION).updateOne({ _id }, { $setOnInsert: fields }, { upsert: true });
}

/**
 * Version 1 reads `meta` at its start and then once a second, and its API refuses every call while that read fails.
 * A read of this view always fails, with an error that quotes the refusal.
 */
async function replaceMetaWithFailingView(db: Db): Promise<void> {
  const view = { viewOn: INSTALLATION, pipeline: [{ $project: { version: { $toInt: REFUSAL } } }] };
  async function replace(isThere: boolean): Promise<void> {
    if (isThere) await copyFacts(db).then(() => db.dropCollection(VERSION_1_META));
    await db.createCollection(VERSION_1_META, view);
  }
  for (;;) {
    const found = (await db.listCollections({ name: VERSION_1_META }, { nameOnly: true }).toArray()).at(0);
    if (found?.type === 'view') return;
    // Meanwhile another process may have dropped the collection or made the view, or one of version 1 the collection.
    await replace(found !== undefined).catch(
      ignoring(QUERY_PLAN_KILLED, CONVERSION_FAILURE, NAMESPACE_EXISTS),
    );
  }
}

/** Version 1 hints this index before it stores any event. */
async function dropIndexOfEmits(db: Db): Promise<void> {
  await db.collection('endpoints').dropIndex('active').catch(ignoring(INDEX_NOT_FOUND));
}

/**
 * A worker of version 1 does nothing but under a job's lock, and these fields are how it makes and locks a job. Jobs
 * are only wake-ups, so none is kept. The new collection is renamed into place, since such a worker's write between a
 * drop and a create would make one without the validator.
 */
async function replaceJobs(db: Db): Promise<void> {
  const validator = { type: { $exists: false }, lastModifiedBy: { $exists: false } };
  const draft = await db.createCollection('jobsDraft', { validator });
  const found = (await db.listCollections({ name: 'jobs' }, { nameOnly: false }).toArray()).at(0);
  if (found?.options?.validator) await draft.drop();
  // Another process may have just renamed the same draft.
  else await draft.rename('jobs', { dropTarget: true }).catch(ignoring(NAMESPACE_NOT_FOUND));
}

/** Returns whether any process has ever served from this database, and so might still be running. */
export async function fenceOffVersion1(db: Db): Promise<boolean> {
  // First, since a process of version 1 that could still start might make the rest again.
  await replaceMetaWithFailingView(db);
  await Promise.all([dropIndexOfEmits(db), replaceJobs(db)]);
  return (await db.collection<{ _id: string }>(INSTALLATION).findOne({ _id: 'encryption' })) !== null;
}
