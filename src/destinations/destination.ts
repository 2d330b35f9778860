import type { EnvelopeHead } from '../rules/delivery/envelope-head.js';
import type { Outcome } from '../rules/delivery/outcome.js';
import type { Receipt } from '../rules/delivery/receipt.js';
import type { Endpoint } from '../store/endpoints/endpoint-row.js';
import type { Sealed } from '../store/keyring.js';

/** One attempt's worth of an event. */
export interface Message {
  endpoint: Endpoint;
  head: EnvelopeHead;
  envelope: Buffer;
  orderingKey?: string;
  /** Which attempt this is. Absent for a test. */
  attempt?: Receipt;
  /** The attempt before this one got no answer, for which its connection may be to blame. */
  followsSilence?: boolean;
}

/** Why a message cannot be sent. Its attempt is recorded with this. */
export interface Unsendable {
  outcome: Outcome;
  /** How the transform failed, in a sentence that may quote the event's data. */
  transformError?: string;
}

/** The request or call that several messages have shared. Their answers all hold the same object. */
export interface SentBatch {
  /** Absent for a call to a queue, whose messages stay apart. */
  id?: string;
  eventIds: string[];
  /** The one outcome by which the endpoint's health goes. */
  countsAs: Outcome | undefined;
  /** The most events that its failed members go with next, if the answer calls for smaller batches. */
  nextLimit?: number;
}

export interface Answer extends Unsendable {
  batch?: SentBatch;
  /** The body of the receiver's answer, if it is to be kept. */
  response?: Sealed;
}

export interface Sent extends Answer {
  startedAt: Date;
  durationMs: number;
}

/** A message that is `handedOut` gets its outcome later, and one that is `declined` has not left. */
export type Reply = Answer | 'handedOut' | 'declined';

/** One kind of endpoint's way of getting messages. Neither method rejects. */
export interface Destination<Draft = unknown> {
  /**
   * Does whatever may take long, so that the caller can still hold the message back afterwards. Gives nothing if the
   * message is no longer wanted by then.
   */
  prepare(message: Message, isWanted?: () => boolean): Promise<{ draft: Draft } | Unsendable | undefined>;
  /** Signs one endpoint's messages and hands them over, at once and at most once. Replies for each, in order. */
  send(drafts: Draft[]): Promise<Reply[]>;
}

/** A destination to which workers send. */
export interface PushDestination<Draft = unknown> extends Destination<Draft> {
  /** What on Hookline's own side would make a send to the endpoint fail now, in a sentence for the operator. */
  faultAt(endpoint: Endpoint): string | undefined;
  send(drafts: Draft[]): Promise<Answer[]>;
  /** How many messages `send` can hand over in one call, where the endpoint has no `batch`. */
  readonly mostPerCall: number;
  close?(): Promise<void>;
}

export type DestinationOf = (endpoint: Endpoint) => PushDestination;
