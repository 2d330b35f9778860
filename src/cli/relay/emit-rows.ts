import {
  HooklineError,
  type EmitResult,
  type ErrorCode,
  type Hookline,
} from '../../../clients/typescript/src/index.js';
import { readRow, type Draft } from './read-row.js';
import type { ReadLimits, Row } from './source.js';

/** Half of what a batch may hold, which leaves room for the row that goes over. */
export const BATCH: ReadLimits = { rows: 500, bytes: 4 * 2 ** 20 };

/** Of a whole call, these say that some event in it is wrong. */
const BAD_REQUEST: ErrorCode[] = ['validation_failed', 'too_large'];
/** Of one event, these say that its row is wrong. It is `forbidden` only in the operator's org. */
const BAD_EVENT: ErrorCode[] = [...BAD_REQUEST, 'not_found', 'idempotency_conflict', 'forbidden'];

export interface Refused {
  row: Row;
  error: HooklineError;
}

/** A row that is in none of these was not sent, and waits for the next round. */
export interface Outcome {
  stored: Row[];
  wrong: Refused[];
  /** Refused for a passing reason. */
  failed: Refused[];
}

/** Answers for the first of the drafts at least. */
async function send(hookline: Hookline, drafts: Draft[]): Promise<EmitResult[]> {
  const events = drafts.map(({ event }) => event);
  try {
    // The client's own retries would go on with later rows, and know nothing of the lease.
    return await hookline.events.emitBatch(events, { keepOrder: true, maxRetries: 0 });
  } catch (error) {
    if (!(error instanceof HooklineError && BAD_REQUEST.includes(error.code))) throw error;
    if (drafts.length === 1) return [{ ok: false, error }];
    return send(hookline, drafts.slice(0, Math.ceil(drafts.length / 2)));
  }
}

/** Emits as many of the rows as fit in one batch, from the first on. Throws if the call as a whole fails. */
export async function emitRows(hookline: Hookline, rows: Row[]): Promise<Outcome> {
  const outcome: Outcome = { stored: [], wrong: [], failed: [] };
  const drafts: Draft[] = [];
  let bytes = 0;
  for (const row of rows) {
    if (drafts.length >= BATCH.rows || bytes >= BATCH.bytes) break;
    try {
      const draft = readRow(row);
      drafts.push(draft);
      bytes += draft.bytes;
    } catch (error) {
      if (!(error instanceof HooklineError)) throw error;
      outcome.wrong.push({ row, error });
    }
  }

  for (const [index, result] of (await send(hookline, drafts)).entries()) {
    const { row } = drafts[index] as Draft;
    if (result.ok) outcome.stored.push(row);
    else
      outcome[BAD_EVENT.includes(result.error.code) ? 'wrong' : 'failed'].push({ row, error: result.error });
  }
  return outcome;
}

/** Such as `not_found: No such org`, with each field at fault that the message does not name. */
export function reasonFor({ code, message, details }: HooklineError): string {
  const faults = details.map(({ path, message: problem }) =>
    problem.startsWith(path) ? problem : `${path}: ${problem}`,
  );
  const summary = details.some((detail) => message.endsWith(detail.message)) ? [] : [message];
  return `${code}: ${[...summary, ...faults].join('; ')}`;
}
