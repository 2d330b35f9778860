import type { Db, Timestamp } from 'mongodb';
import { clusterTimeOf, cursorAt, isCursor } from '../../rules/input/stream-cursor.js';
import { Batcher } from '../../support/concurrency/batcher.js';
import { FairBudget } from '../../support/concurrency/fair-budget.js';
import type { Attempt, Delivery, DeliverySummary } from '../deliveries/delivery-row.js';
import type { EventCipher } from '../events/event-cipher.js';
import { requireReadable, type EventRow, type StoredEvent } from '../events/event-row.js';
import type { FeedMessage, Following } from './feed-follower.js';
import { unusableCursor, type FeedSource } from './feed-source.js';
import { SharedFeed } from './shared-feed.js';

export interface ReportedAttempt {
  delivery: DeliverySummary;
  attempt: Attempt;
}

/** Its body is empty until it is decrypted, which waits until a stream takes it. */
type QueuedEvent = EventRow & StoredEvent;

// The memory for changes that streams have yet to take.
const QUEUE_BYTES = 64 * 2 ** 20;
const ROW_OVERHEAD_BYTES = 1024;

// Another process's mongos may know a slightly later cluster time than ours.
const FUTURE_TOLERANCE_SECONDS = 60;

const newEvents: FeedSource<QueuedEvent> = {
  collection: 'events',
  match: (orgIds) => ({ operationType: 'insert', 'fullDocument.orgId': { $in: orgIds } }),
  entryOf(change) {
    if (change.operationType !== 'insert') return undefined;
    const { body, sealed, digest, ...row } = change.fullDocument as EventRow;
    // The driver's buffers are views that would keep the server's whole reply in memory.
    const item = { ...row, body: Buffer.from(body ?? []), sealed: sealed && Buffer.from(sealed) };
    return { orgId: row.orgId, item, bytes: ROW_OVERHEAD_BYTES + (row.bytes ?? item.body.length) };
  },
};

function reportsOf(orgIds: string[], operationType: string, field: string) {
  const sorted = [...orgIds].sort();
  return {
    operationType,
    // MongoDB applies this range as it scans the oplog. "!" follows the space that ends the org's id.
    [field]: { $gt: sorted[0], $lt: `${sorted.at(-1) ?? ''}!` },
    $expr: { $in: [{ $first: { $split: [`$${field}`, ' '] } }, { $literal: orgIds }] },
  };
}

const reportedAttempts: FeedSource<ReportedAttempt> = {
  collection: 'deliveries',
  // A first result inserts its row, and so does a large group of results. The others update theirs.
  match: (orgIds) => ({
    $or: [
      reportsOf(orgIds, 'insert', 'fullDocument.lastReport'),
      reportsOf(orgIds, 'update', 'updateDescription.updatedFields.lastReport'),
    ],
  }),
  entryOf(change) {
    if ((change.operationType !== 'insert' && change.operationType !== 'update') || !change.fullDocument)
      return undefined;
    const { attempts, ...delivery } = change.fullDocument as Delivery;
    const written = change.operationType === 'update' ? change.updateDescription.updatedFields : delivery;
    const [, series, number] = String(written?.lastReport).split(' ').map(Number);
    const found = attempts.find((each) => each.series === series && each.number === number);
    const attempt = found && { ...found, sealedTransformError: undefined };
    return attempt && { orgId: delivery.orgId, item: { delivery, attempt }, bytes: 2 * ROW_OVERHEAD_BYTES };
  },
};

/** Follows an org's new events or attempts in commit order, from now or from an earlier message's cursor. */
export class Feeds {
  private readonly eventFeed: SharedFeed<QueuedEvent>;
  private readonly attemptFeed: SharedFeed<ReportedAttempt>;
  /** Gives the cursor that follows everything written so far. */
  private readonly present: Batcher<void, string>;

  /** An org's streams share each decryption. */
  private readonly opened = new WeakMap<EventRow, StoredEvent>();

  constructor(
    db: Db,
    private readonly cipher: EventCipher,
  ) {
    const memory = new FairBudget(QUEUE_BYTES);
    this.eventFeed = new SharedFeed(db, newEvents, memory);
    this.attemptFeed = new SharedFeed(db, reportedAttempts, memory);
    this.present = new Batcher(
      async (askers) => {
        const { t, i } = (await db.command({ ping: 1 })).operationTime as Timestamp;
        return askers.map(() => cursorAt({ seconds: t, increment: i + 1 }));
      },
      { maxWeight: Infinity },
    );
  }

  /** Fails at an event that is unreadable, so that the stream resumes there and skips nothing. */
  async *events(following: Following<StoredEvent>): AsyncGenerator<FeedMessage<StoredEvent>[]> {
    for await (const batch of this.follow(this.eventFeed, following)) {
      const open = await this.cipher.openerFor(batch.flatMap(({ item }) => item ?? []));
      yield batch.map(({ cursor, item }) => {
        if (item && !this.opened.has(item)) this.opened.set(item, requireReadable(open(item)));
        return { cursor, item: item && this.opened.get(item) };
      });
    }
  }

  attempts(following: Following<ReportedAttempt>): AsyncGenerator<FeedMessage<ReportedAttempt>[]> {
    return this.follow(this.attemptFeed, following);
  }

  private async *follow<Item>(feed: SharedFeed<Item>, following: Following<Item>) {
    const { cursor } = following;
    if (cursor !== undefined && !isCursor(cursor)) throw unusableCursor();
    const now = await this.present.add();
    // A stream from the future would look healthy and skip everything until then.
    if (cursor && clusterTimeOf(cursor).seconds > clusterTimeOf(now).seconds + FUTURE_TOLERANCE_SECONDS) {
      throw unusableCursor();
    }
    yield* feed.follow(following, now);
  }
}
