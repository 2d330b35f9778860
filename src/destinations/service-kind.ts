// What a kind of queue, bus, bucket or exchange has to supply. `service.ts` does all that they have in common.
import type { Uses } from '../context.js';
import type { DestinationOption } from '../contract/endpoint-kinds.js';
import type { TlsIdentity } from '../egress/connect/tls-contexts.js';
import type { Sender } from '../egress/http/sender.js';
import type { Outcome } from '../rules/delivery/outcome.js';
import type { UrlAllowances } from '../rules/network/url-policy.js';
import type { Endpoint } from '../store/endpoints/endpoint-row.js';
import type { Message } from './destination.js';
import type { Request } from './request-steps.js';

export type OptionsOf<Member extends keyof DestinationOption> = NonNullable<DestinationOption[Member]>;

export interface ServiceKind<Options> {
  /** Those of the options for requests that apply, beside `maxConcurrency`, `rateLimit` and `timeoutSeconds`. */
  takes: ('signatures' | 'tls' | 'batch')[];
  /** How many messages can share a call. */
  mostPerCall: number;
  /** Refuses what could not work, by a path within the options. Returns the options as they are stored. */
  read(options: Options, allowances: UrlAllowances): Options;
  /** The path of a member without which nothing can be sent, if one is absent. */
  missingSecret(options: Options): string | undefined;
  /** Where messages go, as a URL with no secret. It differs whenever they would go elsewhere. */
  urlOf(options: Options): string;
  /** Imports the kind's sender, so that an installation which has no such endpoint never loads its libraries. */
  load(): Promise<{ createService: (context: ServiceContext, sender: Sender) => Service<Options> }>;
}

export type ServiceContext = Uses<'store' | 'clock' | 'policy' | 'log'>;

/** One endpoint's way into a service. */
export interface Account<Options> {
  endpoint: Endpoint;
  options: Options;
  /** Whatever is kept for the endpoint is kept under this identity's id. */
  identity: TlsIdentity;
  /** Takes the place of the usual time for which the service may stay silent. */
  idleTimeoutMs: number | undefined;
}

/** A signed message, with its headers' names in lower case. For a batch, `message` is the oldest member. */
export interface Outgoing extends Request {
  message: Message;
}

export interface Published {
  outcome: Outcome;
  /** Its call was refused whole, perhaps for another message's sake. */
  goesAloneNext?: boolean;
}

/** Hands the messages over, at once and at most once. Answers for each, in order. */
export type Publish = (messages: Outgoing[]) => Promise<Published[]>;

export interface Service<Options> {
  /** Does whatever may take long before a message can leave, such as connecting. Gives an outcome if that fails. */
  open(account: Account<Options>): Promise<Publish | Outcome>;
  /** What on Hookline's own side would make a send fail now, in a sentence for the operator. */
  faultAt(options: Options): string | undefined;
  close(): Promise<void> | void;
}

/** The outcome of a message that the service can never take. */
export const neverTaken = (error: string): Outcome => ({ kind: 'rejected', error, isFinal: true });
