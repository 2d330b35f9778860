// What the client returns: the contract's messages with REST's short enum words, and JSON text as values too.
import { HooklineError } from './errors.js';
import type * as access from './gen/hookline/v1/access.js';
import type * as delivery from './gen/hookline/v1/delivery.js';
import type * as event from './gen/hookline/v1/event.js';
import type * as webhook from './gen/hookline/v1/webhook.js';
import type { WebhookOptions } from './gen/webhook-options.js';
import { parseJson, type Json } from './json.js';
import { withEnumWords } from './webhook-enums.js';

type With<Message, Fields> = Omit<Message, keyof Fields> & Fields;

type Word<Value, Prefix extends string> = Value extends `${Prefix}_${infer Rest}`
  ? Exclude<Lowercase<Rest>, 'unspecified'>
  : never;

/** The message with the types that its options have here. Only what it may leave out may be undefined. */
type WithOptions<Message> = {
  [Name in keyof Message]: Name extends keyof WebhookOptions
    ? NonNullable<WebhookOptions[Name]> | Extract<Message[Name], undefined>
    : Message[Name];
};

export type WebhookStatus = Word<webhook.WebhookStatus, 'WEBHOOK_STATUS'>;
export type DisabledReason = Word<webhook.DisabledReason, 'DISABLED_REASON'>;
export type SignatureScheme = Word<webhook.SignatureScheme, 'SIGNATURE_SCHEME'>;
export type DeliveryStatus = Word<delivery.DeliveryStatus, 'DELIVERY_STATUS'>;
export type RecoveryStatus = Word<delivery.RecoveryStatus, 'RECOVERY_STATUS'>;
export type Scope = 'webhook:manage' | 'webhook:read' | 'event:emit';

export type Org = With<access.Org, { createdAt: Date }>;
export type Key = With<access.Key, { scopes: Scope[]; createdAt: Date }>;
export type Caller = With<access.Caller, { org: Org | undefined }>;
export type Event = With<event.Event, { timestamp: Date; createdAt: Date; data?: Json }>;
export type EventType = With<event.EventType, { createdAt: Date; schema?: Json; example?: Json }>;
export type Webhook = With<
  WithOptions<webhook.Webhook>,
  {
    status: WebhookStatus;
    disabledReason?: DisabledReason;
    filter?: Json;
    createdAt: Date;
    updatedAt: Date;
  }
>;
export type Attempt = With<delivery.Attempt, { startedAt: Date }>;
export type Delivery = With<
  delivery.Delivery,
  { status: DeliveryStatus; createdAt: Date; attempts: Attempt[] }
>;
export type Recovery = With<
  delivery.Recovery,
  { status: RecoveryStatus; since: Date; until: Date; createdAt: Date }
>;
export type StatsBucket = With<delivery.StatsBucket, { start: Date }>;
export type WebhookStats = With<delivery.WebhookStats, { buckets: StatsBucket[] }>;

/** Protobuf makes every nested message optional, also those that the server always sends. */
function sent<Message>(message: Message | undefined): Message {
  if (message === undefined) throw new HooklineError('internal', 'The answer lacks a part that it must have');
  return message;
}

function word<Value extends string, Prefix extends string>(value: Value, prefix: Prefix) {
  return value.replace(`${prefix}_`, '').toLowerCase() as Word<Value, Prefix>;
}

const parsed = (text: string | undefined) => (text === undefined ? undefined : parseJson(text));

export const toOrg = (message?: access.Org) => sent(message) as Org;
export const toKey = (message?: access.Key) => sent(message) as Key;
export const toCaller = (message?: access.Caller) => sent(message) as Caller;
export const toAttempt = (message?: delivery.Attempt) => sent(message) as Attempt;
export const toStats = (message?: delivery.WebhookStats) => sent(message) as WebhookStats;

export function toEvent(message?: event.Event): Event {
  const fields = sent(message);
  return { ...fields, data: parsed(fields.dataJson) } as Event;
}

export function toEventType(message?: event.EventType): EventType {
  const fields = sent(message);
  return { ...fields, schema: parsed(fields.schemaJson), example: parsed(fields.exampleJson) } as EventType;
}

export function toWebhook(message?: webhook.Webhook): Webhook {
  const fields = sent(message);
  return {
    ...withEnumWords(fields),
    status: word(fields.status, 'WEBHOOK_STATUS'),
    disabledReason: fields.disabledReason && word(fields.disabledReason, 'DISABLED_REASON'),
    filter: parsed(fields.filterJson),
  } as Webhook;
}

export function toDelivery(message?: delivery.Delivery): Delivery {
  const fields = sent(message);
  return { ...fields, status: word(fields.status, 'DELIVERY_STATUS') } as Delivery;
}

export function toRecovery(message?: delivery.Recovery): Recovery {
  const fields = sent(message);
  return { ...fields, status: word(fields.status, 'RECOVERY_STATUS') } as Recovery;
}
