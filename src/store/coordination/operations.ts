import type { Collection, Db } from 'mongodb';
import { isOperator, type Actor } from '../access/audit.js';
import type { DisabledReason } from '../endpoints/endpoint-row.js';
import { idBounds, setOrUnset, type PageQuery, type Transaction } from '../mongo/queries.js';

export type OperationAction = 'cancel' | 'erase' | 'resend' | 'enable';

/** What an operation acts on. */
export interface Selection {
  /** Absent: every org but the operator's. */
  orgId?: string;
  endpointId?: string;
  host?: string;
  /** A type, or a pattern such as `invoice.*`. */
  eventType?: string;
  /** Kept only while the operation runs, since it may name the person whose data is being erased. */
  tag?: string;
  since?: Date;
  until: Date;
  disabledReason?: DisabledReason;
}

/** The figures that only a recovery shows. */
interface RecoveryFigures {
  /** The records that the count has looked at. */
  total: number;
  /** The records that the recovery has looked at to act. */
  scanned: number;
  created: number;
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
  /** The operations of one queue share a job, and take turns batch by batch. */
  queue: string;
  turnAt?: Date;
  /** An operation goes through its stages twice: to count, while `matched` is absent, and then to act. */
  stage: number;
  position?: string;
  /** How many batches are done. The next batch commits only if this is unchanged. */
  batches: number;
  counted: number;
  matched?: number;
  done: number;
  skipped: number;
  /** Grows with `counted`. */
  alreadyDelivered?: number;
  /** Present if the resend was asked for as a recovery. */
  recovery?: RecoveryFigures;
  /** A resend that took deliveries before schema version 3, and so without marking them. */
  hasNoOutcome?: true;
  /** A recovery from before schema version 3, whose actor is not known. */
  isUnlisted?: true;
  createdAt: Date;
  endedAt?: Date;
}

/** Each org has one queue, however many operations it starts. Service keys share one for their operations across orgs. */
export function queueFor({ _id, orgId, actor }: Pick<Operation, '_id' | 'orgId' | 'actor'>): string {
  return isOperator(actor) ? _id : (orgId ?? '*');
}

/**
 * The fields of an operation that has ended. Its position is removed, since that may name an org which is later
 * deleted.
 */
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

  /** With `orgId`, finds the operation only if it is confined to that org. */
  get(id: string, orgId?: string, session?: Transaction): Promise<Operation | null> {
    return this.rows.findOne({ _id: id, orgId }, { session });
  }

  list(
    { orgId, endpointId }: Pick<Selection, 'orgId' | 'endpointId'>,
    page: PageQuery,
  ): Promise<Operation[]> {
    const hint = endpointId ? 'byEndpoint' : orgId ? 'byOrg' : '_id_';
    const filter = { orgId, endpointId, _id: idBounds('op', page), isUnlisted: { $exists: false } };
    return this.rows.find(filter, { sort: { _id: -1 }, limit: page.limit, hint }).toArray();
  }

  /** The running operations of every org. */
  running(): AsyncIterable<Pick<Operation, 'queue' | 'actor'>> {
    return this.rows.find({ status: 'running' }, { projection: { queue: 1, actor: 1 } });
  }

  /** Without `orgId`, the operations that are confined to no org. */
  runningIn(orgId: string | undefined, session: Transaction): Promise<Operation[]> {
    return this.rows.find({ status: 'running', orgId: orgId ?? { $exists: false } }, { session }).toArray();
  }

  /** The running operation that has waited longest in the queue, which goes to the back. */
  takeTurn(queue: string, now: Date): Promise<Operation | null> {
    const options = { sort: { turnAt: 1 }, hint: { queue: 1, turnAt: 1 } } as const;
    return this.rows.findOneAndUpdate({ queue, status: 'running' }, { $set: { turnAt: now } }, options);
  }

  /** False if the operation has ended, or has been through another batch since it was read. */
  async claimBatch({ _id, batches }: Operation, session: Transaction): Promise<boolean> {
    const unmoved = { _id, status: 'running', batches } as const;
    return (await this.rows.updateOne(unmoved, { $inc: { batches: 1 } }, { session })).matchedCount === 1;
  }

  /** A field that is undefined is removed. */
  async update(id: string, change: Partial<Operation>, session?: Transaction): Promise<void> {
    await this.rows.updateOne({ _id: id, status: 'running' }, setOrUnset(change), { session });
  }
}
