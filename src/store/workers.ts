import type { Collection, Db } from 'mongodb';

export interface Heartbeat {
  _id: string;
  /** A count and not a time, so that judging it needs no agreement between clocks. */
  beats: number;
}

export class Workers {
  private readonly rows: Collection<Heartbeat>;

  constructor(db: Db) {
    this.rows = db.collection('workers');
  }

  async beat(id: string): Promise<void> {
    await this.rows.updateOne({ _id: id }, { $inc: { beats: 1 } }, { upsert: true });
  }

  all(): Promise<Heartbeat[]> {
    return this.rows.find().toArray();
  }

  /** Given a count, only if the worker has not come back to life since. */
  async remove(id: string, beats?: number): Promise<void> {
    await this.rows.deleteOne({ _id: id, beats });
  }
}
