import type { Collection, Db } from 'mongodb';
import type { Transaction } from '../mongo/queries.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';

export interface ConsoleLink {
  /** The hash of its token, keyed with the admin key. */
  _id: string;
  /** The `admin` key that issued it, unless the admin key itself did. */
  keyId?: string;
  /** That key's count of resets when the link was made. The next reset ends the link. */
  keyResets?: number;
  /** Whom it was made for. */
  label?: string;
  readOnly: boolean;
  hideData?: true;
  expiresAt: Date;
}

export class ConsoleLinks {
  private readonly rows: Collection<ConsoleLink>;
  readonly withTokenHash: LookUp<ConsoleLink>;

  constructor(db: Db) {
    this.rows = db.collection('consoleLinks');
    this.withTokenHash = sharedLookUp(this.rows, '_id');
  }

  async insert(link: ConsoleLink, session: Transaction): Promise<void> {
    await this.rows.insertOne(link, { session });
  }

  async removeAll(session: Transaction): Promise<void> {
    await this.rows.deleteMany({}, { session });
  }
}
