import { BSON, type Db } from 'mongodb';

/** The collections in which any row holds one of the texts, in any field and in binary ones too. */
export async function collectionsHolding(db: Db, texts: (string | Buffer)[]): Promise<string[]> {
  const holding = [];
  for (const { name } of await db.listCollections({ type: 'collection' }).toArray()) {
    const rows = (await db.collection(name).find().toArray()).map((row) => Buffer.from(BSON.serialize(row)));
    if (rows.some((row) => texts.some((text) => row.includes(text)))) holding.push(name);
  }
  return holding.sort();
}
