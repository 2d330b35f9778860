import type { Db } from 'mongodb';
import { Meta } from '../meta.js';
import { initial } from './1-initial.js';
import { orgIdsAndKeptAnswers } from './2-org-ids-and-kept-answers.js';

export type Migration = (db: Db) => Promise<void>;

/**
 * The first leads to schema version 1, and so on. A released one never changes. Each must be safe to run
 * twice and from two processes at once, since it is recorded only when it has finished.
 */
export const MIGRATIONS: Migration[] = [initial, orgIdsAndKeptAnswers];

export async function migrate(db: Db, migrations = MIGRATIONS): Promise<void> {
  const meta = new Meta(db);
  const found = await meta.schemaVersion();
  if (found > migrations.length) {
    throw new Error(
      `The database has schema version ${found}, and this Hookline knows only up to ${migrations.length}. ` +
        'Run a newer Hookline, or restore a backup from before the upgrade.',
    );
  }
  for (const [index, migration] of migrations.entries()) {
    if (index < found) continue;
    await migration(db);
    await meta.raiseSchemaVersion(index + 1);
  }
}
