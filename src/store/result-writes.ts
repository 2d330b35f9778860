import type { AnyBulkWriteOperation } from 'mongodb';
import { isNewsworthy, type NextState } from '../rules/delivery-state.js';
import { groupBy } from '../rules/group-by.js';
import type { Attempt, Delivery } from './delivery-row.js';
import { OPERATOR_ORG } from './orgs.js';
import { byIds, PRIMARY_KEY } from './queries.js';

export interface AttemptResult {
  delivery: Pick<Delivery, '_id' | 'orgId'>;
  attempt: Attempt;
  next: NextState;
}

const KEPT_ATTEMPTS = 1000;

// Each row looks its result up in the statement's list, which costs more than it saves beyond this.
const RESULTS_PER_STATEMENT = 64;

function fieldsOf({ delivery: { orgId }, attempt, next }: AttemptResult, now: Date): Partial<Delivery> {
  return {
    status: next.status,
    ...(next.status === 'pending' ? { nextAttemptAt: next.nextAttemptAt } : { endedAt: now }),
    lastStatusCode: next.statusCode,
    lastError: next.lastError,
    lastReport: `${orgId} ${attempt.series} ${attempt.number}`,
    // The operator's org raises no notices about itself, which would feed on each other.
    unannounced:
      next.status === 'failed' && isNewsworthy(next.lastError) && orgId !== OPERATOR_ORG ? true : undefined,
  };
}

/** The results must be of attempts with the same series and number. */
function statement(
  results: AttemptResult[],
  { series, number }: Attempt,
  now: Date,
): AnyBulkWriteOperation<Delivery> {
  const rows = byIds(results.map(({ delivery }) => delivery));
  const changes = results.map((result) => ({ fields: fieldsOf(result, now), added: [result.attempt] }));
  const own = {
    $arrayElemAt: [{ $literal: changes }, { $indexOfArray: [{ $literal: rows._id.$in }, '$_id'] }],
  };
  const attempts = { $slice: [{ $concatArrays: ['$attempts', '$$own.added'] }, -KEPT_ATTEMPTS] };
  return {
    updateMany: {
      filter: { ...rows, series, attemptCount: number, open: { $exists: true } },
      update: [
        { $unset: ['open', 'lastError'] },
        {
          $replaceWith: {
            $let: { vars: { own }, in: { $mergeObjects: ['$$ROOT', '$$own.fields', { attempts }] } },
          },
        },
      ],
      hint: PRIMARY_KEY,
    },
  };
}

/** Planning a statement costs MongoDB more than changing a row does, so one statement carries many results. */
export function resultWrites(results: AttemptResult[], now: Date): AnyBulkWriteOperation<Delivery>[] {
  const writes = [];
  for (const alike of groupBy(results, ({ attempt }) => `${attempt.series} ${attempt.number}`).values()) {
    for (let from = 0; from < alike.length; from += RESULTS_PER_STATEMENT) {
      writes.push(statement(alike.slice(from, from + RESULTS_PER_STATEMENT), alike[0].attempt, now));
    }
  }
  return writes;
}
