export type { BatchOptions, CallOptions, ChangeOptions, StreamOptions } from './call-options.js';
export { HooklineError, type ErrorCode, type ErrorDetail } from './errors.js';
export { Hookline, type HooklineApi, type HooklineOptions } from './hookline.js';
export { parseJson, rawJson, stringifyJson, type Json, type RawJson } from './json.js';
export type {
  Actor,
  ActorKind,
  Attempt,
  AuditEntry,
  Caller,
  Delivery,
  DeliveryStatus,
  DisabledReason,
  Event,
  EventType,
  FieldChange,
  Key,
  Operation,
  OperationAction,
  OperationFilter,
  OperationStatus,
  Org,
  Overview,
  OverviewMinute,
  PauseScope,
  Recovery,
  RecoveryStatus,
  Scope,
  SendingState,
  SignatureScheme,
  Skip,
  SkipReason,
  StatsBucket,
  TroubleState,
  Webhook,
  WebhookStats,
  WebhookStatus,
  Worker,
} from './models.js';
export type { Changes, Pause } from './requests.js';
export type { AuditQuery } from './resources/audit.js';
export type { DeliveryQuery, StreamedAttempt } from './resources/deliveries.js';
export type { EmitResult, Emitted, NewEvent } from './resources/emit.js';
export type { EventTypeSettings } from './resources/event-types.js';
export type { EventDeliveries, EventQuery, StreamedEvent } from './resources/events.js';
export type { KeyChange, KeyWithToken, NewKey, Revocation, RevokeOptions } from './resources/keys.js';
export type { NewOperation, WaitOptions } from './resources/operations.js';
export type { PortalLink } from './resources/portal-links.js';
export type {
  NewWebhook,
  RecoveryRange,
  Replayed,
  TestOutcome,
  WebhookSettings,
  WebhookWithSecret,
} from './resources/webhooks.js';
