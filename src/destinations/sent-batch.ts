import { reflectsHealth } from '../rules/delivery/endpoint-health.js';
import type { Answer, SentBatch } from './destination.js';

/**
 * Marks answers as those of one request. For health that is a success if the receiver took any of it, unless the
 * receiver also asked to be slowed down.
 */
export function asOneRequest(answers: Answer[], sent: Omit<SentBatch, 'countsAs'>): Answer[] {
  const outcomes = answers.map(({ outcome }) => outcome).filter(reflectsHealth);
  const ofKind = (wanted: string) => outcomes.find(({ kind }) => kind === wanted);
  const batch = { ...sent, countsAs: ofKind('slowDown') ?? ofKind('delivered') ?? outcomes[0] };
  return answers.map((answer) => ({ ...answer, batch }));
}
