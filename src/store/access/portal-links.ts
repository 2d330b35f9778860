import type { Collection, Db } from 'mongodb';
import type { Transaction } from '../mongo/queries.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';

export interface PortalLink {
  /** The hash of its token. */
  _id: string;
  orgId: string;
  /** The key that issued it. */
  keyId: string;
  /** That key's count of resets when the link was made. The next reset ends the link. */
  keyResets?: number;
  /** Whom it was made for. */
  label?: string;
  readOnly: boolean;
  hideData?: true;
  theme?: 'light' | 'dark';
  /** As `#rrggbb`. */
  accentColor?: string;
  expiresAt: Date;
}

export class PortalLinks {
  private readonly rows: Collection<PortalLink>;
  readonly withTokenHash: LookUp<PortalLink>;

  constructor(db: Db) {
    this.rows = db.collection('portalLinks');
    this.withTokenHash = sharedLookUp(this.rows, '_id');
  }

  async insert(link: PortalLink, session: Transaction): Promise<void> {
    await this.rows.insertOne(link, { session });
  }
}
