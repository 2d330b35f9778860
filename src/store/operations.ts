import type { Collection, Db } from 'mongodb';
import type { Actor } from './audit.js';
import type { DisabledReason } from './endpoint-row.js';
import { idBounds, setOrUnset, type PageQuery, type Transaction } from './queries.js';

export type OperationAction = 'cancel' | 'erase' | 'resend' | 'enable';

/** What an operation acts on. */
export interface Selection {
  /** Absent: every org but the operator's. */
  orgId?: string;
  endpointId?: string;
  /** A type, or a pattern such as `invoice.*`. */
  eventType?: string;
  /** Kept only while the operation runs, since it may name the person whose data is being erased. */
  tag?: string;
  since?: Date;
  until: Date;
  disabledReason?: DisabledReason;
}

export interface Operation extends Selection {
  _id: string;
  action: OperationAction;
  tagHash?: string;
  dryRun: boolean;
  includeMissed: boolean;
  /** The key that `enable` binds endpoints to. */
  keyId?: string;
  actor: Actor;
  /** The count of resets that the actor's key had. The operation stops at the next. */
  keyResets?: number;
  status: 'running' | 'completed' | 'stopped';
  /** It goes through its stages twice: to count, while `matched` is absent, and then to act. */
  stage: number;
  position?: string;
  /** How many batches it has been through, which fences the next. */
  batches: number;
  counted: number;
  matched?: number;
  done: number;
  skipped: number;
  createdAt: Date;
  endedAt?: Date;
}

/** The fields of an operation that has ended. A position may name an org, which must be free to go. */
export function ended(status: 'completed' | 'stopped', endedAt: Date): Partial<Operation> {
  return { status, endedAt, tag: undefined, position: undefined };
}

export class Operations {
  private readonly rows: Collection<Operation>;

  constructor(db: Db) {
    this.rows = db.collection('operations');
  }

  async insert(operation: Operation, session: Transaction): Promise<void> {
    await this.rows.insertOne(operation, { session });
  }

  /** Given an org, only if it is confined to that org. */
  get(id: string, orgId?: string, session?: Transaction): Promise<Operation | null> {
    return this.rows.findOne({ _id: id, orgId }, { session });
  }

  list(orgId: string | undefined, page: PageQuery): Promise<Operation[]> {
    const options = { sort: { _id: -1 }, limit: page.limit, hint: orgId ? 'byOrg' : '_id_' } as const;
    return this.rows.find({ orgId, _id: idBounds('op', page) }, options).toArray();
  }

  runningIds(): Promise<string[]> {
    return this.rows.distinct('_id', { status: 'running' });
  }

  /** With no org, those that are confined to none. */
  countRunning(orgId: string | undefined, session: Transaction): Promise<number> {
    return this.rows.countDocuments({ status: 'running', orgId: orgId ?? { $exists: false } }, { session });
  }

  /** False if it has ended, or has been through another batch since it was read. */
  async claimBatch({ _id, batches }: Operation, session: Transaction): Promise<boolean> {
    const unmoved = { _id, status: 'running', batches } as const;
    return (await this.rows.updateOne(unmoved, { $inc: { batches: 1 } }, { session })).matchedCount === 1;
  }

  /** A field that is undefined is removed. */
  async update(id: string, change: Partial<Operation>, session?: Transaction): Promise<void> {
    await this.rows.updateOne({ _id: id, status: 'running' }, setOrUnset(change), { session });
  }
}
