import type { EnvelopeHead } from '../rules/envelope-head.js';
import type { Outcome } from '../rules/outcome.js';
import type { Endpoint } from '../store/endpoint-row.js';
import type { Sealed } from '../store/keyring.js';

/** One attempt's worth of an event. */
export interface Message {
  endpoint: Endpoint;
  head: EnvelopeHead;
  envelope: Buffer;
  /** The attempt before this one got no answer, for which its connection may be to blame. */
  followsSilence?: boolean;
}

export interface Sent {
  outcome: Outcome;
  /** The body of the answer, if it is to be kept. */
  response?: Sealed;
  startedAt: Date;
  durationMs: number;
}

/** A way of getting events to endpoints. */
export interface Destination {
  /** What on Hookline's own side would make a send to the endpoint fail now, in a sentence for the operator. */
  faultAt(endpoint: Endpoint): string | undefined;
  /** Hands the message over at most once. Never rejects. */
  send(message: Message): Promise<Sent>;
}
