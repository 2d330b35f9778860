export type { CallOptions, ChangeOptions, StreamOptions } from './call-options.js';
export { HooklineError, type ErrorCode, type ErrorDetail } from './errors.js';
export { Hookline, type HooklineApi, type HooklineOptions } from './hookline.js';
export { parseJson, rawJson, stringifyJson, type Json, type RawJson } from './json.js';
export type {
  Attempt,
  Caller,
  Delivery,
  DeliveryStatus,
  DisabledReason,
  Event,
  EventType,
  Key,
  Org,
  Recovery,
  RecoveryStatus,
  Scope,
  SignatureScheme,
  StatsBucket,
  Webhook,
  WebhookStats,
  WebhookStatus,
} from './models.js';
export type { Changes } from './requests.js';
export type { DeliveryQuery, StreamedAttempt } from './resources/deliveries.js';
export type { EmitResult, Emitted, NewEvent } from './resources/emit.js';
export type { EventTypeSettings } from './resources/event-types.js';
export type { EventQuery, StreamedEvent } from './resources/events.js';
export type { KeyChange, NewKey } from './resources/keys.js';
export type { PortalLink } from './resources/portal-links.js';
export type {
  NewWebhook,
  RecoveryRange,
  Replayed,
  TestOutcome,
  WebhookSettings,
  WebhookWithSecret,
} from './resources/webhooks.js';
