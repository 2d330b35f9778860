import type { Uses } from '../../context.js';
import type { SentBatch } from '../../destinations/destination.js';
import { bodyFormatOf } from '../../rules/delivery/body-format.js';
import { afterAttempt, spentAttempts, type Ending } from '../../rules/delivery/delivery-state.js';
import type { RetrySchedule } from '../../rules/delivery/retry.js';
import { isSuccess } from '../../rules/network/http-result.js';
import { maskUrl } from '../../rules/network/masked-url.js';
import type { DeliverySummary } from '../../store/deliveries/delivery-row.js';
import type { AttemptResult } from '../../store/deliveries/result-writes.js';
import { addressOf, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import type { Sealed } from '../../store/keyring.js';

export interface Report {
  /** Its `attemptCount` is the number of the attempt. */
  delivery: DeliverySummary;
  ending: Ending;
  startedAt: Date;
  durationMs?: number;
  /** The endpoint as it was when the request was sent. Absent for a pull, which does not affect health. */
  endpoint?: Endpoint;
  batch?: SentBatch;
  response?: Sealed;
  transformError?: string;
}

/** When an attempt ended, and the random number for the jitter of its retry. */
export interface Timing {
  now: Date;
  random: number;
}

export type Result = Report & AttemptResult;

const metricLabels: Partial<Record<Ending['kind'], string>> = {
  slowDown: 'rejected',
  gone: 'rejected',
  unreachable: 'error',
  localFault: 'local_fault',
  behind: 'withheld',
};

/** Works out what becomes of a delivery after an attempt, and counts and logs that. */
export function judge(
  { metrics, log }: Uses<'metrics' | 'log'>,
  report: Report & Timing,
  schedule: RetrySchedule,
): Result {
  const { delivery, endpoint, ending, startedAt, durationMs, batch, response, transformError, now, random } =
    report;
  const { _id: deliveryId, orgId, endpointId: webhookId, series, attemptCount: number } = delivery;
  const next = afterAttempt(spentAttempts(delivery), ending, { schedule, now, random });
  const { statusCode } = next;
  const isBehind = ending.kind === 'behind';
  // A status says why an attempt failed, except in a batch.
  const error = statusCode === undefined || isBehind || isSuccess(statusCode) ? next.lastError : undefined;

  metrics.attempts.inc({ outcome: metricLabels[ending.kind] ?? ending.kind });
  const fields = { orgId, deliveryId, webhookId, attempt: number, statusCode, error };
  if (next.status === 'delivered') log.debug(fields, 'Delivered');
  else if (!isBehind) log.info(fields, next.status === 'failed' ? 'Delivery failed' : 'Attempt failed');

  const attempt = {
    series,
    number,
    startedAt,
    durationMs,
    statusCode,
    error,
    transformError,
    url: endpoint && maskUrl(addressOf(endpoint)),
    format: endpoint ? bodyFormatOf(endpoint) : delivery.open?.format,
    batchId: batch?.id,
    hasResponse: response && true,
  };
  const ofBatch = batch && {
    batchLimit: batch.nextLimit ?? delivery.batchLimit,
    behindCount: isBehind ? (delivery.behindCount ?? 0) + 1 : delivery.behindCount,
  };
  return { ...report, next, attempt, ofBatch };
}
