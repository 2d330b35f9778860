import { ulid } from 'ulid';
import { asRequestError, type Call, RequestError } from './request.js';

interface Unconfirmed {
  key: string;
  change: Call;
}

const retryWaitsMs = [500, 2000];

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** After these a change may have taken effect although no answer says so. */
const isInconclusive = ({ code }: RequestError) => ['unreachable', 'unavailable', 'internal'].includes(code);

const isPassing = ({ code }: RequestError) => ['unreachable', 'unavailable', 'overloaded'].includes(code);

/** These come before the server looks for the answer to an earlier try. */
const isTurnedAway = ({ code }: RequestError) => ['overloaded', 'unauthenticated'].includes(code);

/** It sets a state, so making it a second time does no harm. */
const isSetting = ({ method, path }: Call) =>
  method === 'PATCH' || /\/(enable|disable|pause|resume)(\?|$)/.test(path);

const isAdding = ({ method, path }: Call) => method === 'POST' && /^webhooks(\?|$)/.test(path);

/** An unconfirmed try to add an endpoint had worked, so this try, whose fields differ, added none. */
export class AlreadyAdded extends RequestError {
  /** `answer` is that of the earlier try. */
  constructor(readonly answer: string) {
    super({ code: 'already_added', message: 'An earlier try had added an endpoint', details: [] });
  }
}

/**
 * Sends each change with an idempotency key, and repeats it with that key when its answer is lost. If the outcome
 * stays unknown, the key is kept for the user's own next try. Nothing is repeated once `signal` has aborted.
 */
export function createChangeSender(
  send: (change: Call, idempotencyKey: string) => Promise<string>,
  signal: AbortSignal,
) {
  const unconfirmed = new Map<string, Unconfirmed>();

  async function sendWithRetries(change: Call, key: string, mayHaveWorked: boolean): Promise<string> {
    for (let retry = 0; ; retry++) {
      try {
        return await send(change, key);
      } catch (thrown) {
        const error = asRequestError(thrown);
        mayHaveWorked ||= isInconclusive(error);
        // Being turned away says nothing of an earlier try. Any other refusal does, as a success would be answered again.
        error.isUnconfirmed = mayHaveWorked && (isTurnedAway(error) || isInconclusive(error));
        const waitMs = retryWaitsMs[retry];
        if (!isPassing(error) || waitMs === undefined) throw error;
        await sleep(waitMs);
        if (signal.aborted) throw error;
      }
    }
  }

  /** The answer to whichever of these tries used up their key, unless what it made has since been deleted. */
  async function answerToAny(tries: Unconfirmed[]): Promise<string | undefined> {
    for (const { change, key } of tries) {
      try {
        return await sendWithRetries(change, key, true);
      } catch (thrown) {
        if (asRequestError(thrown).code !== 'idempotency_conflict') throw thrown;
      }
    }
    return undefined;
  }

  return async function sendChange(change: Call): Promise<string> {
    const identity = JSON.stringify(change);
    const earlier = unconfirmed.get(identity);
    // This change may undo an unconfirmed setting, which must then be able to take effect again.
    for (const [other, entry] of unconfirmed) {
      if (other === identity || isSetting(entry.change)) unconfirmed.delete(other);
    }
    // Tries to add an endpoint share a key even if their fields differ, so that at most one of them works.
    const rivals = [...unconfirmed.values()].filter((each) => isAdding(change) && isAdding(each.change));
    const forgetRivals = () => rivals.forEach((each) => unconfirmed.delete(JSON.stringify(each.change)));

    const usedKey = (earlier ?? rivals[0])?.key;
    const key = usedKey ?? ulid();
    try {
      const answer = await sendWithRetries(change, key, earlier !== undefined);
      forgetRivals();
      return answer;
    } catch (thrown) {
      const error = asRequestError(thrown);
      if (error.isUnconfirmed) unconfirmed.set(identity, { key, change });
      if (!usedKey || error.code !== 'idempotency_conflict') throw error;
    }
    const answer = await answerToAny(rivals);
    forgetRivals();
    if (answer !== undefined) throw new AlreadyAdded(answer);
    // An earlier try worked, and what it made has been deleted or replaced since. The user is asking for a new one.
    return sendChange(change);
  };
}
