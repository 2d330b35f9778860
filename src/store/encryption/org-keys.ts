import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Collection, Db } from 'mongodb';
import { MINUTE } from '../../rules/time.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import type { Keyring, Sealed } from '../keyring.js';
import { insertUnlessDuplicate } from '../mongo/insert-unless-duplicate.js';
import { sharedLookUp, type LookUp } from '../mongo/shared-look-up.js';
import type { LockedDictionary } from './dictionary.js';
import { OrgKey } from './org-key.js';

interface Row {
  /** The org. */
  _id: string;
  wrapped: Sealed;
}

/** Something stored that cannot be decrypted. Without a `place`, the org's key is at fault. */
export interface Unreadable {
  orgId: string;
  place?: string;
  reason: string;
}

/** Opens a box of one of the orgs that it was made for. Reports a box that does not open, and gives nothing for it. */
export type Opener = (
  orgId: string,
  box: Buffer,
  place: string,
  dictionary?: LockedDictionary,
) => Buffer | undefined;

/** Each org's key, which is made when the org first stores something, never changes, and goes with the org's rows. */
export class OrgKeys {
  onUnreadable: (unreadable: Unreadable) => void = () => undefined;
  private readonly rows: Collection<Row>;
  private readonly stored: LookUp<Row>;
  private readonly known = new LRUCache<string, OrgKey>({ max: 100_000, ttl: 10 * MINUTE });
  private readonly reported = new LRUCache<string, true>({ max: 1000, ttl: MINUTE });
  // Of two processes that make an org's key at once, the first insert decides.
  private readonly making = new Batcher<string>(
    async (orgIds) => {
      const rows = [...new Set(orgIds)].map((_id) => ({
        _id,
        wrapped: this.keyring.seal(randomBytes(32).toString('base64'), _id),
      }));
      const lost = await insertUnlessDuplicate(this.rows, rows);
      for (const row of rows) if (!lost.includes(row)) this.unwrap(row._id, row);
    },
    { maxWeight: 1000 },
  );

  constructor(
    db: Db,
    private readonly keyring: Keyring,
  ) {
    this.rows = db.collection('orgKeys');
    this.stored = sharedLookUp(this.rows, '_id');
  }

  /** The orgs' keys, which are made if need be, with an error for each that cannot be unwrapped. */
  forSealing(rows: readonly { orgId: string }[]): Promise<Map<string, OrgKey | Error>> {
    return this.eachOf(rows, (orgId) => this.findOrMake(orgId));
  }

  /** Returns the function that gives each of the orgs' keys. Throws if one cannot be unwrapped. */
  async sealersFor(rows: readonly { orgId: string }[]): Promise<(orgId: string) => OrgKey> {
    const keys = await this.forSealing(rows);
    for (const key of keys.values()) if (key instanceof Error) throw key;
    return (orgId) => keys.get(orgId) as OrgKey;
  }

  async openerFor(rows: readonly { orgId: string }[]): Promise<Opener> {
    const keys = await this.eachOf(rows, (orgId) => this.find(orgId));
    return (orgId, box, place, dictionary) => {
      const key = keys.get(orgId);
      if (!key) this.report({ orgId, reason: 'The org has no key in the collection orgKeys' });
      try {
        return key instanceof OrgKey ? key.open(box, place, dictionary) : undefined;
      } catch {
        this.report({
          orgId,
          place,
          reason: 'It is damaged or of another row, or its key or dictionary is not the original',
        });
        return undefined;
      }
    };
  }

  private async eachOf<Key>(rows: readonly { orgId: string }[], keyOf: (orgId: string) => Promise<Key>) {
    const orgIds = [...new Set(rows.map(({ orgId }) => orgId))];
    return new Map(await Promise.all(orgIds.map(async (orgId) => [orgId, await keyOf(orgId)] as const)));
  }

  private async findOrMake(orgId: string): Promise<OrgKey | Error> {
    const found = await this.find(orgId);
    if (found) return found;
    await this.making.add(orgId);
    return this.findOrMake(orgId);
  }

  private async find(orgId: string): Promise<OrgKey | Error | undefined> {
    const known = this.known.get(orgId);
    if (known) return known;
    const row = await this.stored(orgId);
    return row && this.unwrap(orgId, row);
  }

  private unwrap(orgId: string, { wrapped }: Row): OrgKey | Error {
    try {
      const key = new OrgKey(orgId, Buffer.from(this.keyring.open(wrapped, orgId), 'base64'));
      this.known.set(orgId, key);
      return key;
    } catch {
      const reason =
        `The org's key cannot be decrypted with the encryption key with id ${wrapped.keyId}. ` +
        'Check HOOKLINE_ENCRYPTION_KEY and HOOKLINE_OTHER_ENCRYPTION_KEYS';
      this.report({ orgId, reason });
      return new Error(reason);
    }
  }

  private report(unreadable: Unreadable): void {
    const subject = `${unreadable.orgId} ${unreadable.place ?? ''}`;
    if (this.reported.has(subject)) return;
    this.reported.set(subject, true);
    this.onUnreadable(unreadable);
  }
}
