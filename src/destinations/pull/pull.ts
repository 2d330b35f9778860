import type { Uses } from '../../context.js';
import { printReceipt } from '../../rules/delivery/receipt.js';
import type { Credentials } from '../../store/endpoints/endpoint-row.js';
import type { Destination, Message, Reply } from '../destination.js';
import { buildRequest, lowerCaseHeaders, type Request } from '../request-steps.js';
import { applyTransform } from '../transform.js';

/** What a request to the endpoint would have held, and how to acknowledge it. */
export interface PulledMessage {
  receipt: string;
  headers: Record<string, string>;
  body: string;
}

/** Leaves room for the answer's own punctuation. */
export const MAX_ANSWER_BYTES = 3 * 2 ** 20 - 1024;

type Draft = Message & { transformed?: Request };

/** One answer to the pulls that wait at an endpoint. What it is sent collects in `messages`. */
export class PullAnswer implements Destination<Draft> {
  readonly messages: PulledMessage[] = [];
  private preparedBytes = 0;

  constructor(
    private readonly context: Uses<'pool' | 'clock' | 'policy'>,
    private readonly credentials: Credentials,
    /** How many messages the consumers take. */
    private readonly max: () => number,
  ) {}

  async prepare(message: Message, isWanted = () => true) {
    const shaped = await applyTransform(this.context, message, {
      isWanted: () => this.max() > 0 && this.preparedBytes < MAX_ANSWER_BYTES && isWanted(),
      isAwaited: message.head.test,
    });
    if (!shaped || 'outcome' in shaped) return shaped;
    this.preparedBytes += (shaped.transformed?.body ?? message.envelope).length;
    return { draft: { ...message, ...shaped } };
  }

  send(drafts: Draft[]): Promise<Reply[]> {
    const { messages } = this;
    const max = this.max();
    let bytes = 0;
    const replies = drafts.map((draft): Reply => {
      if (messages.length >= max) return 'declined';
      const message = this.sign(draft);
      bytes += Buffer.byteLength(JSON.stringify(message)) + 1;
      if (messages.length > 0 && bytes > MAX_ANSWER_BYTES) return 'declined';
      messages.push(message);
      return 'handedOut';
    });
    return Promise.resolve(replies);
  }

  private sign(draft: Draft): PulledMessage {
    const { credentials, context } = this;
    const request = buildRequest({
      ...draft,
      credentials,
      now: context.clock.now(),
      policy: context.policy,
    });
    return {
      receipt: draft.attempt ? printReceipt(draft.attempt) : draft.head.id,
      headers: lowerCaseHeaders(request),
      body: request.body.toString(),
    };
  }
}
