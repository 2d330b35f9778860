import type { Collection, Db } from 'mongodb';
import { INSTALLATION } from '../meta.js';

/**
 * Where schema versions 1 and 2 stored what is now masked or encrypted, in the order in which they are rewritten.
 * Notices become the operator's events, those are masked before they are encrypted, and responses need their attempts'
 * whole URLs.
 */
export const PLACES = [
  'endpoints',
  'notices',
  'operatorEvents',
  'events',
  'audit',
  'responses',
  'deliveries',
] as const;

export type Place = (typeof PLACES)[number];

export interface Progress {
  _id: 'history';
  /** No process of an earlier version writes after this. */
  until: Date;
  place: Place;
  afterId?: string;
  /** How many rows have been gone through, and about how many there were at the migration. */
  done: number;
  total: number;
}

export type Position = Pick<Progress, 'until' | 'afterId'>;

/** What one batch has gone through. Without `lastId` that was the last of its place. */
export interface Step {
  count: number;
  lastId?: string;
}

export const BATCH = 500;

/** Selects the events whose data is as an earlier version stored it. */
export const STILL_PLAIN = { sealed: { $exists: false }, erasedAt: { $exists: false } };

export class HistoryProgress {
  private readonly rows: Collection<Progress>;

  constructor(db: Db) {
    this.rows = db.collection(INSTALLATION);
  }

  /** Nothing once all has been rewritten. */
  read(): Promise<Progress | null> {
    return this.rows.findOne({ _id: 'history' });
  }

  /** 100 only once all has been rewritten. */
  async percent(): Promise<number> {
    const progress = await this.read();
    return progress ? Math.min(Math.floor((100 * progress.done) / Math.max(progress.total, 1)), 99) : 100;
  }

  /** True if there is more to do. */
  async advance(progress: Progress, { count, lastId }: Step): Promise<boolean> {
    const { _id, done } = progress;
    const place = lastId !== undefined ? progress.place : PLACES[PLACES.indexOf(progress.place) + 1];
    if (place)
      await this.rows.replaceOne({ _id }, { ...progress, place, afterId: lastId, done: done + count });
    else await this.rows.deleteOne({ _id });
    return place !== undefined;
  }
}
