import { randomUUID } from 'node:crypto';
import { BSON, MongoClient, ObjectId, ReadConcern, type Collection, type Db, type Document } from 'mongodb';
import { ConnectionString } from 'mongodb-connection-string-url';
import { lacksKey, LEASE, notInitialized, OUTBOX, OUTBOX_WORDS, type Outbox } from '../outbox.js';
import { CONNECT_TIMEOUT_MS, QUERY_TIMEOUT_MS } from '../source.js';
import type { ReadLimits, Row, SetAsideRow, WrongRow } from '../source.js';
import { asText, nameOf, valuesNamed } from './ids.js';

/** The driver's types have no word for an `_id` that may be anything. */
type AnyId = string;

interface Stored extends Document {
  _id: AnyId;
}

const BY_ORG = { orgId: 1, setAsideAt: 1, _id: 1 } as const;
const WAITING = { setAsideAt: null };
const SET_ASIDE = { setAsideAt: { $ne: null } };

/** The relay's own fields, and those that Mongoose and Spring Data add unasked. */
const WITHOUT_BOOKKEEPING = {
  setAsideAt: 0,
  setAsideReason: 0,
  createdAt: 0,
  updatedAt: 0,
  __v: 0,
  _class: 0,
};

const INSERTS_AND_REQUEUES = [
  { $match: { $or: [{ operationType: 'insert' }, { 'updateDescription.removedFields': 'setAsideAt' }] } },
  { $project: { _id: 1 } },
];

const idsOf = (rows: Row[]) => rows.map(({ id }) => id as AnyId);

function toRow({ _id, ...fields }: Stored): Row {
  const ids = { orgId: asText(fields.orgId), orderingKey: asText(fields.orderingKey) };
  return { id: _id, label: nameOf(_id), org: nameOf(fields.orgId), fields: { ...fields, ...ids } };
}

function clientFor(uri: string): MongoClient {
  try {
    if (new ConnectionString(uri).pathname.length > 1) {
      return new MongoClient(uri, {
        appName: 'hookline relay',
        serverSelectionTimeoutMS: CONNECT_TIMEOUT_MS,
        socketTimeoutMS: QUERY_TIMEOUT_MS,
      });
    }
  } catch {
    // The parser's own message may hold the password.
    throw new Error(
      "The outbox's URI is not a MongoDB URI. Check its options, and percent-encode its password.",
    );
  }
  throw new Error("The outbox's URI must name its database, as in mongodb://host/shop");
}

export class MongoOutbox implements Outbox {
  readonly words = OUTBOX_WORDS;
  private readonly client: MongoClient;
  private readonly db: Db;
  private readonly rows: Collection<Stored>;

  constructor(uri: string) {
    this.client = clientFor(uri);
    // Whatever the URI says: a row that a failover can still roll back must not become an event.
    this.db = this.client.db(undefined, {
      readPreference: 'primary',
      readConcern: new ReadConcern('majority'),
      writeConcern: { w: 'majority' },
    });
    this.rows = this.db.collection(OUTBOX);
  }

  async init(grant: string[] = []) {
    if (grant.length > 0) throw new Error('--grant: is for PostgreSQL. In MongoDB, give roles to users.');
    await this.rows.createIndex(BY_ORG);
    return {};
  }

  async lease(holder: string, milliseconds: number): Promise<boolean> {
    await this.requireCollection();
    const isFree = { $or: [{ $eq: ['$holder', holder] }, { $lte: ['$expiresAt', '$$NOW'] }] };
    const taken = { _id: '$_id', holder, expiresAt: { $add: ['$$NOW', milliseconds] } };
    const lease = await this.db
      .collection<Stored>(LEASE)
      .findOneAndUpdate({ _id: 'relay' }, [{ $replaceWith: { $cond: [isFree, taken, '$$ROOT'] } }], {
        upsert: true,
        returnDocument: 'after',
      });
    return lease?.holder === holder;
  }

  async watch(sweep: () => Promise<void>, signal: AbortSignal): Promise<void> {
    const changes = this.rows.watch(INSERTS_AND_REQUEUES);
    try {
      await changes.tryNext();
      void sweep();
      while (!signal.aborted) if (await changes.tryNext()) void sweep();
    } finally {
      await changes.close();
    }
  }

  async waitingOrgs(): Promise<string[]> {
    // In this shape MongoDB hops through the index from org to org. An org's waiting rows sort before its others.
    const orgs = this.rows.aggregate<Stored>([
      { $sort: { orgId: 1, setAsideAt: 1 } },
      { $group: { _id: '$orgId', setAsideAt: { $first: '$setAsideAt' } } },
      { $match: WAITING },
    ]);
    return [...new Set(await orgs.map(({ _id }) => nameOf(_id)).toArray())];
  }

  async read(orgs: string[], limits: ReadLimits): Promise<Row[]> {
    const rows = await this.readAsStored(orgs, limits);
    await this.giveKeys(rows.filter(lacksKey));
    return rows;
  }

  async first() {
    const row = await this.rows.findOne(WAITING, { sort: { _id: 1 }, projection: { createdAt: 1 } });
    if (!row) return undefined;
    const [id, createdAt] = [row._id, row.createdAt] as unknown[];
    const idTime = id instanceof ObjectId ? id.getTimestamp() : undefined;
    return { label: nameOf(id), writtenAt: createdAt instanceof Date ? createdAt : idTime };
  }

  async delete(rows: Row[]): Promise<void> {
    // The key tells a row from a later one to which the caller has given the same id.
    const keys = rows.map(({ fields }) => fields.idempotencyKey);
    await this.rows.deleteMany({ _id: { $in: idsOf(rows) }, idempotencyKey: { $in: keys } });
  }

  async setAside(rows: WrongRow[]): Promise<void> {
    await this.rows.bulkWrite(
      rows.map(({ row, reason }) => ({
        updateOne: {
          filter: { _id: { $eq: row.id as AnyId } },
          update: [{ $set: { setAsideAt: '$$NOW', setAsideReason: { $literal: reason } } }],
        },
      })),
    );
  }

  countSetAside(): Promise<number> {
    return this.rows.countDocuments(SET_ASIDE, { hint: BY_ORG });
  }

  async *listSetAside(): AsyncGenerator<SetAsideRow> {
    await this.requireCollection();
    const projection = { orgId: 1, setAsideAt: 1, setAsideReason: 1 };
    for await (const row of this.rows.find(SET_ASIDE, { sort: { _id: 1 }, projection })) {
      const [setAsideAt, reason] = [row.setAsideAt as Date, row.setAsideReason as string];
      yield { id: nameOf(row._id), orgId: nameOf(row.orgId), setAsideAt, reason };
    }
  }

  async requeue(labels: string[] | 'all'): Promise<number> {
    await this.requireCollection();
    const chosen = labels === 'all' ? {} : { _id: { $in: labels.flatMap(valuesNamed) as AnyId[] } };
    const change = { $unset: { setAsideAt: true, setAsideReason: true } } as const;
    return (await this.rows.updateMany({ ...SET_ASIDE, ...chosen }, change)).modifiedCount;
  }

  close(): Promise<void> {
    return this.client.close();
  }

  /** A mistyped database would otherwise pass for an empty outbox. */
  private async requireCollection(): Promise<void> {
    const indexes = await this.rows.indexes().catch((error: unknown) => {
      throw (error as { codeName?: string }).codeName === 'NamespaceNotFound' ? notInitialized() : error;
    });
    if (!indexes.some(({ key }) => JSON.stringify(key) === JSON.stringify(BY_ORG)))
      throw new Error(`${OUTBOX} lacks its index: run hookline relay --init`);
  }

  private async readAsStored(orgs: string[], limits: ReadLimits): Promise<Row[]> {
    const found = this.rows.find(
      { orgId: { $in: orgs.flatMap(valuesNamed) }, ...WAITING },
      { hint: BY_ORG, sort: { _id: 1 }, limit: limits.rows, batchSize: limits.rows + 1 },
    );
    const rows: Row[] = [];
    let bytes = 0;
    for await (const stored of found.project<Stored>(WITHOUT_BOOKKEEPING)) {
      rows.push(toRow(stored));
      bytes += BSON.calculateObjectSize(stored);
      if (bytes >= limits.bytes) break;
    }
    return rows;
  }

  /** One write gives each row a key: a random text and its place in the list. */
  private async giveKeys(rows: Row[]): Promise<void> {
    if (rows.length === 0) return;
    const [prefix, ids] = [`${randomUUID()}-`, idsOf(rows)];
    const place = { $toString: { $indexOfArray: [{ $literal: ids }, '$_id'] } };
    const { modifiedCount } = await this.rows.updateMany(
      { _id: { $in: ids }, idempotencyKey: { $in: [null, ''] } },
      [{ $set: { idempotencyKey: { $concat: [prefix, place] } } }],
    );
    // The key that another relay stored first is the one that counts, and the next read finds it.
    if (modifiedCount < rows.length) throw new Error('Rows were changed while they were being given keys');
    rows.forEach(({ fields }, index) => (fields.idempotencyKey = `${prefix}${index}`));
  }
}
