import type { Db } from 'mongodb';
import type { Keyring, Sealed } from '../keyring.js';

/** All that the installation's key encrypts, as the field of each collection. The rest is under a key kept in these. */
const FIELDS = { orgKeys: 'wrapped', endpoints: 'credentials' } as const;

type Name = keyof typeof FIELDS;
type Row = { _id: string } & Record<(typeof FIELDS)[Name], Sealed>;

const BATCH = 500;

export class Rekeying {
  constructor(
    private readonly db: Db,
    private readonly keyring: Keyring,
  ) {}

  async keyIdsInUse(): Promise<string[]> {
    const ids = Object.entries(FIELDS).map(([name, field]) =>
      this.db.collection(name).distinct(`${field}.keyId`),
    );
    return (await Promise.all(ids)).flat() as string[];
  }

  /** Encrypts anew, under the current key, whatever a collection holds under another. Returns how many rows that was. */
  async reseal(name: Name): Promise<number> {
    const { keyring } = this;
    const [rows, field] = [this.db.collection<Row>(name), FIELDS[name]];
    const stale = { [`${field}.keyId`]: { $ne: keyring.currentId } };
    for (let total = 0; ;) {
      const batch = await rows.find(stale, { projection: { [field]: 1 }, limit: BATCH }).toArray();
      if (batch.length === 0) return total;
      const writes = batch.map(({ _id, [field]: sealed }) => ({
        updateOne: {
          // Loses to a rotation or an edit that came in between.
          filter: { _id, [`${field}.box`]: sealed.box },
          update: { $set: { [field]: keyring.seal(keyring.open(sealed, _id), _id) } },
        },
      }));
      await rows.bulkWrite(writes, { ordered: false });
      total += batch.length;
    }
  }
}
