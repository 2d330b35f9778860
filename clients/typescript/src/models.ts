// What the client returns: the contract's messages with REST's short enum words, and JSON text as values too.
import { HooklineError } from './errors.js';
import type * as access from './gen/hookline/v1/access.js';
import type * as control from './gen/hookline/v1/control.js';
import type * as delivery from './gen/hookline/v1/delivery.js';
import type * as destination from './gen/hookline/v1/destination.js';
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

export type EndpointKind = Word<destination.EndpointKind, 'ENDPOINT_KIND'>;
export type WebhookStatus = Word<webhook.WebhookStatus, 'WEBHOOK_STATUS'>;
export type DisabledReason = Word<webhook.DisabledReason, 'DISABLED_REASON'>;
export type SignatureScheme = Word<webhook.SignatureScheme, 'SIGNATURE_SCHEME'>;
export type DeliveryStatus = Word<delivery.DeliveryStatus, 'DELIVERY_STATUS'>;
export type RecoveryStatus = Word<delivery.RecoveryStatus, 'RECOVERY_STATUS'>;
export type PauseScope = Word<webhook.PauseScope, 'PAUSE_SCOPE'>;
export type SentFormat = Word<delivery.SentFormat, 'SENT_FORMAT'>;
export type SkipReason = Word<delivery.SkipReason, 'SKIP_REASON'>;
export type WaitReason = Word<delivery.WaitReason, 'WAIT_REASON'>;
export type Validation = Word<event.Validation, 'VALIDATION'>;
export type ActorKind = Word<control.ActorKind, 'ACTOR_KIND'>;
export type OperationAction = Word<control.OperationAction, 'OPERATION_ACTION'>;
export type OperationStatus = Word<control.OperationStatus, 'OPERATION_STATUS'>;
export type TroubleState = Word<control.TroubleState, 'TROUBLE_STATE'>;
export type Theme = Word<access.Theme, 'THEME'>;
export type Scope =
  'webhook:manage' | 'webhook:read' | 'event:emit' | 'event:manage' | 'org:create' | 'admin';

export type OrgSettings = access.OrgSettings;
export type Org = With<
  access.Org,
  { createdAt: Date; settings?: OrgSettings; deletedAt?: Date; purgeAt?: Date }
>;
export type Key = With<access.Key, { scopes: Scope[]; createdAt: Date }>;
export type Caller = With<
  access.Caller,
  { org: Org | undefined; theme?: Theme; settings?: OrgSettings; destinationKinds: EndpointKind[] }
>;
export type Event = With<event.Event, { timestamp: Date; createdAt: Date; data?: Json }>;
export type EventType = With<
  event.EventType,
  { createdAt: Date; validation: Validation; schema?: Json; example?: Json }
>;
export type Webhook = With<
  WithOptions<webhook.Webhook>,
  {
    kind: EndpointKind;
    status: WebhookStatus;
    disabledReason?: DisabledReason;
    pausedBy?: PauseScope;
    filter?: Json;
    createdAt: Date;
    updatedAt: Date;
  }
>;
export type Attempt = With<delivery.Attempt, { startedAt: Date; format?: SentFormat }>;
export type WaitingFor = With<delivery.WaitingFor, { reason: WaitReason }>;
export type Delivery = With<
  delivery.Delivery,
  { status: DeliveryStatus; createdAt: Date; attempts: Attempt[]; waitingFor?: WaitingFor }
>;
export type Recovery = With<
  delivery.Recovery,
  { status: RecoveryStatus; since: Date; until: Date; createdAt: Date }
>;
export type StatsBucket = With<delivery.StatsBucket, { start: Date }>;
export type WebhookStats = With<delivery.WebhookStats, { buckets: StatsBucket[] }>;
export type Skip = With<delivery.Skip, { reason: SkipReason }>;
export type SendingState = control.Sending;
export type Actor = With<control.Actor, { kind: ActorKind }>;
export type OperationFilter = Partial<With<control.OperationFilter, { disabledReason: DisabledReason }>>;
export type OrgMatches = control.OrgMatches;
export type ResendOutcome = control.ResendOutcome;
export type Operation = With<
  control.Operation,
  {
    action: OperationAction;
    filter: OperationFilter & { until: Date };
    status: OperationStatus;
    actor: Actor;
    createdAt: Date;
  }
>;
export type OverviewMinute = With<control.OverviewMinute, { start: Date }>;
export type Worker = With<control.Worker, { startedAt: Date; lastSeenAt: Date }>;
export type BusyOrg = control.BusyOrg;
export type TroubledHost = control.TroubledHost;
export type UsageDay = control.UsageDay;
export type Overview = With<
  control.Overview,
  { minutes: OverviewMinute[]; workers: Worker[]; sending: SendingState }
>;
export type FieldChange = With<control.FieldChange, { before?: Json; after?: Json }>;
export type AuditEntry = With<control.AuditEntry, { at: Date; actor: Actor; changes: FieldChange[] }>;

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
export const toStats = (message?: delivery.WebhookStats) => sent(message) as WebhookStats;
export const toSendingState = (message?: control.Sending): SendingState => sent(message);
export const toOverview = (message?: control.Overview) => sent(message) as Overview;

export function toCaller(message?: access.Caller): Caller {
  const fields = sent(message);
  const destinationKinds = fields.destinationKinds.map((kind) => word(kind, 'ENDPOINT_KIND'));
  return { ...fields, theme: fields.theme && word(fields.theme, 'THEME'), destinationKinds } as Caller;
}

export function toEvent(message?: event.Event): Event {
  const fields = sent(message);
  return { ...fields, data: parsed(fields.dataJson) } as Event;
}

export function toEventType(message?: event.EventType): EventType {
  const fields = sent(message);
  return {
    ...fields,
    validation: word(fields.validation, 'VALIDATION'),
    schema: parsed(fields.schemaJson),
    example: parsed(fields.exampleJson),
  } as EventType;
}

export function toWebhook(message?: webhook.Webhook): Webhook {
  const fields = sent(message);
  return {
    ...withEnumWords(fields),
    kind: word(fields.kind, 'ENDPOINT_KIND'),
    status: word(fields.status, 'WEBHOOK_STATUS'),
    disabledReason: fields.disabledReason && word(fields.disabledReason, 'DISABLED_REASON'),
    pausedBy: fields.pausedBy && word(fields.pausedBy, 'PAUSE_SCOPE'),
    filter: parsed(fields.filterJson),
  } as Webhook;
}

export function toAttempt(message?: delivery.Attempt): Attempt {
  const fields = sent(message);
  return { ...fields, format: fields.format && word(fields.format, 'SENT_FORMAT') } as Attempt;
}

export function toDelivery(message?: delivery.Delivery): Delivery {
  const { waitingFor, ...fields } = sent(message);
  return {
    ...fields,
    status: word(fields.status, 'DELIVERY_STATUS'),
    attempts: fields.attempts.map(toAttempt),
    waitingFor: waitingFor && { ...waitingFor, reason: word(waitingFor.reason, 'WAIT_REASON') },
  } as Delivery;
}

export function toRecovery(message?: delivery.Recovery): Recovery {
  const fields = sent(message);
  return { ...fields, status: word(fields.status, 'RECOVERY_STATUS') } as Recovery;
}

export function toSkip(message: delivery.Skip): Skip {
  return { ...message, reason: word(message.reason, 'SKIP_REASON') };
}

function toActor(message?: control.Actor): Actor {
  const fields = sent(message);
  return { ...fields, kind: word(fields.kind, 'ACTOR_KIND') };
}

export function toOperation(message?: control.Operation): Operation {
  const fields = sent(message);
  const { disabledReason, ...filter } = sent(fields.filter);
  return {
    ...fields,
    action: word(fields.action, 'OPERATION_ACTION'),
    filter: { ...filter, disabledReason: disabledReason && word(disabledReason, 'DISABLED_REASON') },
    status: word(fields.status, 'OPERATION_STATUS'),
    actor: toActor(fields.actor),
  } as Operation;
}

export function toAuditEntry(message: control.AuditEntry): AuditEntry {
  const changes = message.changes.map((change) => ({
    ...change,
    before: parsed(change.beforeJson),
    after: parsed(change.afterJson),
  }));
  return { ...message, actor: toActor(message.actor), changes } as AuditEntry;
}
