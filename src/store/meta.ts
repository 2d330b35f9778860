import type { Collection, Db } from 'mongodb';
import type { Transaction } from './queries.js';

interface Row {
  _id: 'schema' | 'encryption' | 'welcome' | 'probe';
  version?: number;
  keyIds?: string[];
  writes?: number;
}

/** Facts about the database as a whole. */
export class Meta {
  private readonly rows: Collection<Row>;

  constructor(db: Db) {
    this.rows = db.collection('meta');
  }

  /** 0 for an empty database. */
  async schemaVersion(): Promise<number> {
    return (await this.rows.findOne({ _id: 'schema' }))?.version ?? 0;
  }

  async raiseSchemaVersion(version: number): Promise<void> {
    await this.rows.updateOne({ _id: 'schema' }, { $max: { version } }, { upsert: true });
  }

  /** The keys that processes encrypt with. On a new database that becomes the given one. */
  async encryptionKeyIds(firstId: string): Promise<string[]> {
    const update = { $setOnInsert: { keyIds: [firstId] } };
    const row = await this.rows.findOneAndUpdate({ _id: 'encryption' }, update, {
      upsert: true,
      returnDocument: 'after',
    });
    return row?.keyIds ?? [];
  }

  async setEncryptionKeyIds(keyIds: string[]): Promise<void> {
    await this.rows.updateOne({ _id: 'encryption' }, { $set: { keyIds } });
  }

  /** Changes a row for no other purpose than to learn whether a majority still commits. */
  async writeProbe(): Promise<void> {
    await this.rows.updateOne({ _id: 'probe' }, { $inc: { writes: 1 } }, { upsert: true });
  }

  /** True for the first caller alone. */
  async claimWelcome(session: Transaction): Promise<boolean> {
    const result = await this.rows.updateOne(
      { _id: 'welcome' },
      { $setOnInsert: {} },
      { upsert: true, session },
    );
    return result.upsertedCount === 1;
  }
}
