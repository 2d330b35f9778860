import type { Collection, Db } from 'mongodb';
import type { PageQuery, Transaction } from './queries.js';

export interface EventType {
  /** Its name. */
  _id: string;
  description: string;
  /** JSON text. */
  schema?: string;
  /** JSON text. */
  example?: string;
  /** Sorts by time. */
  position: string;
  createdAt: Date;
}

export class EventTypes {
  private readonly rows: Collection<EventType>;

  constructor(db: Db) {
    this.rows = db.collection('eventTypes');
  }

  async insert(type: EventType): Promise<void> {
    await this.rows.insertOne(type);
  }

  get(name: string, session?: Transaction): Promise<EventType | null> {
    return this.rows.findOne({ _id: name }, { session });
  }

  /** The schema of each of these types that has one. */
  async schemasOf(names: string[]): Promise<Map<string, string>> {
    const types = await this.rows
      .find({ _id: { $in: names }, schema: { $exists: true } }, { batchSize: names.length + 1 })
      .project<{ _id: string; schema: string }>({ schema: 1 })
      .toArray();
    return new Map(types.map(({ _id, schema }) => [_id, schema]));
  }

  list({ limit, before }: PageQuery): AsyncIterable<EventType> {
    return this.rows.find({ position: { $gte: '', $lt: before } }, { sort: { position: -1 }, limit });
  }

  async replace(type: EventType, session: Transaction): Promise<void> {
    await this.rows.replaceOne({ _id: type._id }, type, { session });
  }

  async remove(name: string): Promise<boolean> {
    return (await this.rows.deleteOne({ _id: name })).deletedCount === 1;
  }
}
