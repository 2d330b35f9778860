// SQS and EventBridge take several entries in a call, and answer 200 with an error for each one that failed.
import type { Outcome } from '../../rules/delivery/outcome.js';
import { neverTaken, type Outgoing, type Published } from '../service-kind.js';
import type { AwsAnswer, AwsError } from './call.js';
import { isAboutMessage, outcomeOfError, type Wording } from './errors.js';

export interface EntryService<Entry> {
  wording: Wording;
  /** Of one entry, and of all in a call. */
  maxBytes: number;
  /** The entry with its size as the service counts it, or the reason why the service can never take the message. */
  entryOf(message: Outgoing): { entry: Entry; bytes: number } | { problem: string };
  call(entries: Entry[]): Promise<AwsAnswer>;
  /** What the result of a call says of the entry at this place. Nothing if it says nothing. */
  resultAt(result: unknown, place: number): 'taken' | AwsError | undefined;
}

function outcomeOfEntry(result: 'taken' | AwsError | undefined, wording: Wording): Outcome {
  if (result === 'taken') return { kind: 'delivered' };
  if (result) return outcomeOfError(result, wording);
  return { kind: 'rejected', error: `${wording.service} answered without saying that it took the message` };
}

async function sendCall<Entry>(service: EntryService<Entry>, entries: Entry[]): Promise<Published[]> {
  const { wording } = service;
  const answer = await service.call(entries);
  if ('result' in answer)
    return entries.map((_, place) => ({
      outcome: outcomeOfEntry(service.resultAt(answer.result, place), wording),
    }));
  if ('silence' in answer) return entries.map(() => ({ outcome: answer.silence }));
  if (entries.length === 1 || !isAboutMessage(answer.refusal, wording))
    return entries.map(() => ({ outcome: outcomeOfError(answer.refusal, wording) }));
  const error = `${wording.service} refused a call that several messages shared, so each now goes alone`;
  return entries.map(() => ({ outcome: { kind: 'rejected', error, wasStale: true }, goesAloneNext: true }));
}

/** Sends the messages in one call, or in as few as their real sizes allow. */
export async function sendEntries<Entry>(
  service: EntryService<Entry>,
  messages: Outgoing[],
): Promise<Published[]> {
  const { maxBytes, wording } = service;
  const published: Published[] = [];
  const calls: { entry: Entry; index: number }[][] = [];
  let room = 0;
  for (const [index, message] of messages.entries()) {
    const made = service.entryOf(message);
    if ('problem' in made || made.bytes > maxBytes) {
      const problem =
        'problem' in made
          ? made.problem
          : `The message is too large: it has ${made.bytes} bytes, and ${wording.service} takes ${maxBytes}`;
      published[index] = { outcome: neverTaken(problem) };
      continue;
    }
    if (made.bytes > room) {
      calls.push([]);
      room = maxBytes;
    }
    calls.at(-1)?.push({ entry: made.entry, index });
    room -= made.bytes;
  }
  await Promise.all(
    calls.map(async (members) => {
      const results = await sendCall(
        service,
        members.map(({ entry }) => entry),
      );
      members.forEach(({ index }, place) => (published[index] = results[place] as Published));
    }),
  );
  return published;
}
