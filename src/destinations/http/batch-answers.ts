import { batchLimitAfter, MULTI_STATUS, readFailedIds } from '../../rules/delivery/batch.js';
import { statusCodeOf } from '../../rules/delivery/outcome.js';
import type { Answer, SentBatch } from '../destination.js';
import { asOneRequest } from '../sent-batch.js';

const LISTED = 'The endpoint answered 207, and listed the event as failed';
const UNREADABLE = 'The endpoint answered 207 without {"failed": [ids of the batch\'s events]}';

function asListed(eventIds: string[], answer: Answer, text: string): Answer[] {
  const failed = readFailedIds(text, eventIds);
  const outcome = {
    kind: 'rejected',
    statusCode: MULTI_STATUS,
    error: failed ? LISTED : UNREADABLE,
  } as const;
  return eventIds.map((id) =>
    failed && !failed.has(id) ? { outcome: answer.outcome } : { ...answer, outcome },
  );
}

/** What the answer to a batch means for each of its events. `multiStatus` is the body of a 207. */
export function answersOfBatch(
  sent: Pick<SentBatch, 'id' | 'eventIds'>,
  answer: Answer,
  multiStatus?: string,
): Answer[] {
  const answers =
    multiStatus === undefined
      ? sent.eventIds.map(() => answer)
      : asListed(sent.eventIds, answer, multiStatus);
  const nextLimit = batchLimitAfter(statusCodeOf(answer.outcome), answers.length);
  return asOneRequest(answers, { ...sent, nextLimit });
}
