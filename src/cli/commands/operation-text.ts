// How an operation is put into words.
import type { Operation, OperationAction } from '../../../clients/typescript/src/index.js';
import { bar, count } from '../terminal/output.js';

const wordings: Record<OperationAction, { done: string; nouns: [singular: string, plural?: string] }> = {
  cancel: { done: 'Cancelled', nouns: ['event'] },
  erase: { done: 'Erased', nouns: ['event'] },
  resend: { done: 'Queued', nouns: ['delivery', 'deliveries'] },
  enable: { done: 'Enabled', nouns: ['endpoint'] },
};

function forecast({ action, matched = 0, filter: { orgId } }: Operation): string {
  const scope = orgId === undefined ? 'across all orgs' : `in the org ${orgId}`;
  return `This would ${action} ${count(matched, ...wordings[action].nouns)} ${scope}.`;
}

/** What an operation has done, or what a dry run has found. */
export function summary(operation: Operation): string {
  const { action, dryRun, matched, done, skipped } = operation;
  if (matched === undefined) return 'It has changed nothing, and has not counted to the end.';
  if (dryRun) return forecast(operation);
  const { done: verb, nouns } = wordings[action];
  return `${verb} ${done} of ${count(matched, ...nouns)}${skipped > 0 ? `, and skipped ${skipped}` : ''}.`;
}

export function progressLine({ matched, done, skipped }: Operation): string {
  return matched === undefined ? 'Counting…' : bar(done + skipped, matched);
}
