import { batchIdOf } from '../rules/delivery/batch.js';
import { reflectsHealth } from '../rules/delivery/endpoint-health.js';
import type { Answer, Message, SentBatch } from './destination.js';

/** Drafts as one batch, whose request is made from the draft of its oldest event. */
export function batchOf<Draft extends { message: Message }>(drafts: Draft[]) {
  const messages = drafts.map(({ message }) => message);
  const eventIds = messages.map(({ head }) => head.id);
  const oldest = drafts.reduce((a, b) => (a.message.head.id < b.message.head.id ? a : b));
  return { id: batchIdOf(eventIds), eventIds, messages, oldest };
}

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
