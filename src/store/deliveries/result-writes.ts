import type { AnyBulkWriteOperation } from 'mongodb';
import { isNewsworthy, type NextState } from '../../rules/delivery/delivery-state.js';
import type { Receipt } from '../../rules/delivery/receipt.js';
import { OPERATOR_ORG } from '../access/orgs.js';
import { PRIMARY_KEY, setOrUnset } from '../mongo/queries.js';
import {
  endedByCancel,
  WITHOUT_KEY,
  type Attempt,
  type Delivery,
  type DeliverySummary,
} from './delivery-row.js';

export interface AttemptResult {
  delivery: DeliverySummary;
  attempt: Attempt;
  next: NextState;
  /** What an attempt in a batch changes besides. */
  ofBatch?: Pick<Delivery, 'batchLimit' | 'behindCount'>;
}

const KEPT_ATTEMPTS = 1000;

// The most that the contract's field holds.
const MAX_DURATION_MS = 2 ** 32 - 1;

function fieldsOf(
  { delivery: { orgId }, attempt, next, ofBatch }: AttemptResult,
  now: Date,
): Partial<Delivery> {
  return {
    ...ofBatch,
    status: next.status,
    open: undefined,
    ...(next.status === 'pending' ? { nextAttemptAt: next.nextAttemptAt } : { endedAt: now }),
    lastStatusCode: next.statusCode,
    lastError: next.lastError,
    lastReport: `${orgId} ${attempt.series} ${attempt.number}`,
    // The operator's own failed deliveries raise no events, which could fail in turn without end.
    unannounced:
      next.status === 'failed' && isNewsworthy(next.lastError) && orgId !== OPERATOR_ORG ? true : undefined,
  };
}

/** What a result does to its delivery's row. `withResult` applies that in memory, and `resultUpdate` in the database. */
function changeOf(result: AttemptResult, now: Date, isEventCancelled = false) {
  const { attempt, next } = result;
  const fields = fieldsOf(result, now);
  if (!isEventCancelled) return { fields, attempt };
  if (next.status === 'delivered') return { fields: { ...fields, ...WITHOUT_KEY }, attempt };
  // The event may have been erased as well, and a transform's error can quote it.
  return {
    fields: { ...fields, ...endedByCancel(now) },
    attempt: { ...attempt, sealedTransformError: undefined, transformError: undefined },
  };
}

/** Whether the result's own attempt is the open attempt of the row. */
export function awaitsResult(row: Delivery, { attempt }: AttemptResult): boolean {
  return row.open !== undefined && row.series === attempt.series && row.attemptCount === attempt.number;
}

export function withResult(row: Delivery, result: AttemptResult, now: Date): Delivery {
  const { fields, attempt } = changeOf(result, now, row.open?.cancelled);
  return { ...row, ...fields, attempts: [...row.attempts, attempt].slice(-KEPT_ATTEMPTS) };
}

/** Needs no read of the row, and so leaves a delivery whose event has been cancelled to `withResult`. */
export function resultUpdate(result: AttemptResult, now: Date): AnyBulkWriteOperation<Delivery> {
  const { _id, orgId } = result.delivery;
  const { fields, attempt } = changeOf(result, now);
  const isOpen = { series: attempt.series, attemptCount: attempt.number, open: { $exists: true } };
  return {
    updateOne: {
      filter: { _id, orgId, ...isOpen, 'open.cancelled': { $exists: false } },
      update: { ...setOrUnset(fields), $push: { attempts: { $each: [attempt], $slice: -KEPT_ATTEMPTS } } },
      hint: PRIMARY_KEY,
    },
  };
}

/**
 * The row after an acknowledgement, or undefined if that changes nothing. The open attempt succeeds or, if none is
 * open, the attempt whose deadline was missed.
 */
export function withAcknowledgement(row: Delivery, receipt: Receipt, now: Date): Delivery | undefined {
  const { series, attemptCount, status, open } = row;
  if (
    series !== receipt.series ||
    attemptCount < receipt.number ||
    status === 'delivered' ||
    status === 'cancelled'
  )
    return undefined;
  const missed = row.attempts.find((each) => each.series === series && each.number === receipt.number);
  const { startedAt, format } = open ?? missed ?? { startedAt: now };
  const durationMs = Math.min(Math.max(now.getTime() - startedAt.getTime(), 0), MAX_DURATION_MS);
  const attempt = { series, number: open ? attemptCount : receipt.number, startedAt, durationMs, format };
  const result = { delivery: row, attempt, next: { status: 'delivered' } } as const;
  if (open) return withResult(row, result, now);
  const attempts = row.attempts.map((each) => (each === missed ? attempt : each));
  return { ...row, ...fieldsOf(result, now), nextAttemptAt: undefined, attempts };
}
