export type { BatchOptions, CallOptions, ChangeOptions, StreamOptions } from './call-options.js';
export { HooklineError, type ErrorCode, type ErrorDetail } from './errors.js';
export { Hookline, type HooklineApi, type HooklineOptions } from './hookline.js';
export { parseJson, rawJson, stringifyJson, type Json, type RawJson } from './json.js';
export type {
  Actor,
  ActorKind,
  Attempt,
  AuditEntry,
  BusyOrg,
  Caller,
  Delivery,
  DeliveryStatus,
  DisabledReason,
  EndpointKind,
  Event,
  EventType,
  FieldChange,
  Key,
  Operation,
  OperationAction,
  OperationFilter,
  OperationStatus,
  Org,
  OrgMatches,
  OrgSettings,
  Overview,
  OverviewMinute,
  PauseScope,
  Recovery,
  RecoveryStatus,
  ResendOutcome,
  Scope,
  SendingState,
  SentFormat,
  SignatureScheme,
  Skip,
  SkipReason,
  StatsBucket,
  Theme,
  TroubledHost,
  TroubleState,
  UsageDay,
  Validation,
  WaitingFor,
  WaitReason,
  Webhook,
  WebhookStats,
  WebhookStatus,
  Worker,
} from './models.js';
export type { Changes, Pause } from './requests.js';
export type { AuditQuery } from './resources/audit.js';
export type { ConsoleLink, NewConsoleLink } from './resources/console-links.js';
export type { ConsumeOptions, MessageHandler } from './resources/consumer.js';
export type { DeliveryQuery, StreamedAttempt } from './resources/deliveries.js';
export type { EmitResult, Emitted, NewEvent } from './resources/emit.js';
export type { EventTypeSettings } from './resources/event-types.js';
export type { EventDeliveries, EventQuery, StreamedEvent } from './resources/events.js';
export type { KeyChange, KeyWithToken, NewKey, Revocation, RevokeOptions } from './resources/keys.js';
export type { PulledMessage } from './resources/messages.js';
export type { NewOperation, WaitOptions } from './resources/operations.js';
export type { NewOrg, OrgChanges } from './resources/orgs.js';
export type { NewPortalLink, PortalLink } from './resources/portal-links.js';
export type { Preview, PreviewRequest } from './resources/transforms.js';
export type { UsageQuery } from './resources/usage.js';
export type {
  CreatedWebhook,
  Destination,
  NewWebhook,
  RecoveryRange,
  Replayed,
  TestOutcome,
  WebhookChanges,
  WebhookSettings,
  WebhookWithPullToken,
  WebhookWithSecret,
} from './resources/webhooks.js';
