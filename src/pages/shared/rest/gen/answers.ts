// Generated from proto/hookline/v1 by `npm run generate`. Do not edit.

export interface CreateOrgResponse {
  /** The org. */
  org?: Org;
}

export interface ListOrgsResponse {
  /** The orgs, newest first. */
  orgs: Org[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface GetOrgResponse {
  /** The org. */
  org?: Org;
}

export interface UpdateOrgResponse {
  /** The org. */
  org?: Org;
}

export interface DeleteOrgResponse {
}

export interface RestoreOrgResponse {
  /** The org, which is paused until it is resumed. */
  org?: Org;
}

export interface PurgeDeletedOrgResponse {
}

export interface PauseOrgResponse {
  /** The org. */
  org?: Org;
}

export interface ResumeOrgResponse {
  /** The org. */
  org?: Org;
}

export interface CreateKeyResponse {
  /** The key. */
  key?: Key;
  /** The bearer token. Only its hash is stored, so keep it now. */
  token: string;
}

export interface ListKeysResponse {
  /** The keys, newest first, revoked ones included. */
  keys: Key[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface UpdateKeyResponse {
  /** The key. */
  key?: Key;
  /** The endpoints that the change disabled. */
  disabledWebhookIds: string[];
}

export interface RollKeyResponse {
  /** The key. */
  key?: Key;
  /** The bearer token. Only its hash is stored, so keep it now. */
  token: string;
}

export interface RevokeKeyResponse {
  /** The key. */
  key?: Key;
  /** The endpoints that the revocation disabled, or in a dry run would. */
  disabledWebhookIds: string[];
  /** The endpoints that went to `transfer_to`, or in a dry run would. */
  transferredWebhookIds: string[];
}

export interface CreatePortalLinkResponse {
  /** Where to send the customer. The fragment is the link's bearer token. */
  url: string;
  /** When it stops working. */
  expiresAt?: string;
}

export interface CreateConsoleLinkResponse {
  /** The console's address. The fragment is the link's bearer token. */
  url: string;
  /** When it stops working. */
  expiresAt?: string;
}

export interface DeleteConsoleLinksResponse {
}

export interface GetCallerResponse {
  /** The caller. */
  caller?: Caller;
}

export interface CreateWebhookResponse {
  /** The endpoint. */
  webhook?: Webhook;
  /** The signing secret. It cannot be read again, so keep it now. */
  secret: string;
  /** For a pull endpoint: the token that pulls and acknowledges its messages. It cannot be read again either. */
  pullToken?: string;
}

export interface ListWebhooksResponse {
  /** The endpoints, newest first. */
  webhooks: Webhook[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface GetWebhookResponse {
  /** The endpoint. */
  webhook?: Webhook;
}

export interface UpdateWebhookResponse {
  /** The endpoint. */
  webhook?: Webhook;
}

export interface DeleteWebhookResponse {
}

export interface EnableWebhookResponse {
  /** The endpoint. */
  webhook?: Webhook;
}

export interface DisableWebhookResponse {
  /** The endpoint. */
  webhook?: Webhook;
}

export interface PauseWebhookResponse {
  /** The endpoint. */
  webhook?: Webhook;
}

export interface ResumeWebhookResponse {
  /** The endpoint. */
  webhook?: Webhook;
}

export interface RotateWebhookSecretResponse {
  /** The endpoint. */
  webhook?: Webhook;
  /** The signing secret. It cannot be read again, so keep it now. */
  secret: string;
}

export interface RotateWebhookPullTokenResponse {
  /** The endpoint. */
  webhook?: Webhook;
  /** The token. It cannot be read again, so keep it now. */
  pullToken: string;
}

export interface PullMessagesResponse {
  /** The messages, of 3 MiB at most in all. */
  messages: PulledMessage[];
}

export interface AckMessagesResponse {
  /** How many of the deliveries are now delivered. Any other has been replayed, cancelled or removed since. */
  acknowledged: number;
}

export interface PreviewTransformResponse {
  /** The body that would be sent. Absent if it failed. */
  body?: string;
  /** The headers that it set. */
  headers: Record<string, string>;
  /** Why it failed, as an attempt would say. */
  error?: string;
}

export interface TestWebhookResponse {
  /** The endpoint answered 2xx or one of its success codes, or acknowledged the message. */
  success: boolean;
  /** The HTTP status, if the endpoint answered. */
  statusCode?: number;
  /** What went wrong, if the endpoint did not answer, or else the likely cause of its status. */
  error?: string;
  /** How long it took. */
  durationMs: number;
  /** The id in the envelope that was sent. Starts with `evt_test_`. */
  eventId: string;
  /** With `keep_responses`: the first 4 KiB of the answer. */
  responseBody?: string;
}

export interface ReplayWebhookResponse {
  /** How many deliveries were set back to pending. */
  replayed: number;
  /** More failed deliveries remain. */
  hasMore: boolean;
}

export interface RecoverWebhookResponse {
  /** The recovery. */
  recovery?: Recovery;
}

export interface GetRecoveryResponse {
  /** The recovery. */
  recovery?: Recovery;
}

export interface GetWebhookStatsResponse {
  /** The stats. */
  stats?: WebhookStats;
}

export interface ListDeliveriesResponse {
  /** The deliveries, without their attempts. */
  deliveries: Delivery[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface GetDeliveryResponse {
  /** The delivery. */
  delivery?: Delivery;
}

export interface RetryDeliveryResponse {
  /** The delivery. */
  delivery?: Delivery;
}

export interface SkipDeliveryResponse {
  /** The delivery. */
  delivery?: Delivery;
}

export interface PauseSendingResponse {
  /** The state of all sending. */
  sending?: Sending;
}

export interface ResumeSendingResponse {
  /** The state of all sending. */
  sending?: Sending;
}

export interface CreateOperationResponse {
  /** The operation. */
  operation?: Operation;
}

export interface ListOperationsResponse {
  /** The operations, newest first. */
  operations: Operation[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface GetOperationResponse {
  /** The operation. */
  operation?: Operation;
}

export interface StopOperationResponse {
  /** The operation. */
  operation?: Operation;
}

export interface ListTroubledWebhooksResponse {
  /** The endpoints. */
  webhooks: Webhook[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface GetOverviewResponse {
  /** The overview. */
  overview?: Overview;
}

export interface ListUsageResponse {
  /** One for each org and day with any usage, newest day first. */
  days: UsageDay[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface ListAuditEntriesResponse {
  /** The entries, newest first. */
  entries: AuditEntry[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface EmitEventResponse {
  /** The event. */
  event?: Event;
  /** How many endpoints it matched. */
  deliveryCount: number;
  /** An earlier call with the same idempotency key had stored it. */
  duplicate: boolean;
  /** How the data misfits the schema of a type whose `validation` is `warn`. */
  warnings: ErrorDetail[];
}

export interface BatchEmitEventsResponse {
  /** One result for each event, in order. */
  results: EmitResult[];
}

export interface ListEventsResponse {
  /** The events, newest first. */
  events: Event[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface GetEventResponse {
  /** The event. */
  event?: Event;
}

export interface ListEventDeliveriesResponse {
  /** Its deliveries, each with its latest 20 attempts, or fewer where there are over 100 deliveries. */
  deliveries: Delivery[];
  /** The endpoints that it has no delivery to. */
  skipped: Skip[];
  /** The org has more than 2,000 endpoints, and `skipped` covers only the newest 2,000. */
  skippedCapped: boolean;
}

export interface CancelEventResponse {
  /** The event, without its data. */
  event?: Event;
}

export interface EraseEventResponse {
}

export interface CreateEventTypeResponse {
  /** The type. */
  eventType?: EventType;
}

export interface ListEventTypesResponse {
  /** The types, newest first. */
  eventTypes: EventType[];
  /** Fetches the next page. Empty on the last one. */
  nextPageToken: string;
}

export interface GetEventTypeResponse {
  /** The type. */
  eventType?: EventType;
}

export interface UpdateEventTypeResponse {
  /** The type. */
  eventType?: EventType;
}

export interface DeleteEventTypeResponse {
}

export interface Org {
  /** The id that was given at creation, or a generated one. */
  id: string;
  /** A name for people. */
  name: string;
  /** When it was created. */
  createdAt?: string;
  /** Since when it has been paused. Absent while it is not. */
  pausedAt?: string;
  /** When its pause ends by itself, if it does. */
  pausedUntil?: string;
  /** The settings that it has of its own. Absent if it has none. */
  settings?: OrgSettings;
  /** What Hookline gives as `sts:ExternalId` when it assumes an AWS role for the org. No other org ever has it. */
  externalId: string;
  /** For a deleted org: names the deletion, to restore or purge it. Starts with `del_`. */
  deletionId?: string;
  /** For a deleted org: when it was deleted. */
  deletedAt?: string;
  /** For a deleted org: until when it can be restored. */
  purgeAt?: string;
}

export interface Key {
  /** Starts with `key_`. */
  id: string;
  /** The org that it acts on. A service key has none and names one in each request. */
  orgId?: string;
  /** A name for people. */
  name: string;
  /** What it may do: `webhook:manage`, `webhook:read`, `event:emit`, `event:manage`, `org:create`, `admin`. */
  scopes: string[];
  /** When it stops working, if ever. */
  expiresAt?: string;
  /** When it was revoked, if it was. */
  revokedAt?: string;
  /** When it was created. */
  createdAt?: string;
  /** The minute in which it last made a call, if it has. */
  lastUsedAt?: string;
  /** How many active endpoints are bound to it. */
  webhookCount: number;
  /** Until when any token from before a roll still works. */
  previousTokenExpiresAt?: string;
  /** It reads no event's data, and cannot have any sent to itself. */
  hideData: boolean;
}

export interface Caller {
  /** The org that it is confined to. Absent for the admin key and for service keys. */
  org?: Org;
  /** What it may do. */
  scopes: string[];
  /** When it stops working, if ever. */
  expiresAt?: string;
  /** The name of the header that carries the `t=…,v1=…` signature on this installation. */
  signatureHeader: string;
  /** Whom the link was made for. */
  actor?: string;
  /** The theme that the portal link asks for. */
  theme?: Theme;
  /** The accent colour that the portal link asks for. */
  accentColor?: string;
  /** The key, or the one that issued the link. Absent for the admin key and its console links. */
  keyId?: string;
  /** The key's name. Absent for a link. */
  name?: string;
  /** The settings in force for its org: the org's own, or else the installation's. */
  settings?: OrgSettings;
  /** The external id of its org. */
  externalId?: string;
  /** The kinds of `destination` that may be registered on this installation. */
  destinationKinds: EndpointKind[];
  /** The ARN that a role's trust policy must name for Hookline to assume the role, if the operator has stated it. */
  awsPrincipal?: string;
  /** It reads no event's data, and cannot have any sent to itself. */
  hideData: boolean;
}

export interface Webhook {
  /** Starts with `wh_`. */
  id: string;
  /** The org that it belongs to. */
  orgId: string;
  /** Where requests go. Empty unless its kind is `http`, and masked unless the caller may change it or is the admin key. */
  url: string;
  /** The types that it is sent. Empty: all. */
  eventTypes: string[];
  /** A note for people. */
  description: string;
  /** Whether it is sent to. */
  status: WebhookStatus;
  /** Why not, while it is disabled. */
  disabledReason?: DisabledReason;
  /** The key that it lives and dies with. */
  keyId: string;
  /** When it was registered. */
  createdAt?: string;
  /** The names of its custom headers. Every value reads `[redacted]`. */
  headers: Record<string, string>;
  /** Its conditions on the data. A caller with `hide_data` reads `[redacted]` for those of each path. */
  filter?: unknown;
  /** It gets the envelope with empty data. */
  thin: boolean;
  /** The schemes that sign beside the two default ones. */
  signatures: SignatureScheme[];
  /** The `whpk_` key that verifies its ed25519 signatures. */
  publicKey?: string;
  /** Who is mailed when it has been failing for an hour, and when Hookline disables it. */
  contactEmail?: string;
  /** The most attempts open at once. */
  maxConcurrency?: number;
  /** The most attempts in any second. */
  rateLimit?: number;
  /** It gets one delivery at a time, in acknowledged order. */
  ordered: boolean;
  /** Since when every attempt has failed. Absent while the latest one succeeded. */
  failingSince?: string;
  /** Until when any earlier secret still signs. */
  previousSecretExpiresAt?: string;
  /** Since when it has been disabled. Absent while it is active. */
  disabledAt?: string;
  /** When its settings, secret or status last changed. */
  updatedAt?: string;
  /** Since when its deliveries have been made to wait. Absent while no pause holds it. */
  pausedAt?: string;
  /** When that pause ends by itself, if it does. */
  pausedUntil?: string;
  /** Which pause that is. Of several, the one that lasts longest. */
  pausedBy?: PauseScope;
  /** While it is paused: whether only the admin key can lift that pause. */
  pausedByAdmin?: boolean;
  /** What it answers to tests and to attempts that fail is kept. */
  keepResponses: boolean;
  /** What its requests' bodies are. */
  format: BodyFormat;
  /** It gets only events that share one of these. Empty: all. */
  channels: string[];
  /** Your own id for it. */
  uid?: string;
  /** Your own notes on it, which are not sent. */
  metadata: Record<string, string>;
  /** The signature of your own that it also gets. */
  customSignature?: CustomSignature;
  /** How Hookline proves itself to it. Secrets read `[redacted]`. */
  auth?: Auth;
  /** Its own certificates. The key reads `[redacted]`. */
  tls?: Tls;
  /** The statuses that count as delivered, beside 2xx. */
  successCodes: number[];
  /** The JavaScript that makes its requests' bodies. */
  transform?: string;
  /** It is sent nothing, and pulls its messages instead. */
  pull: boolean;
  /** How long it may stay silent before an attempt is abandoned. Absent: 10 seconds. */
  timeoutSeconds?: number;
  /** The earliest time from which it has had failed deliveries or was disabled, and that no resend or recovery has covered since. */
  missedSince?: string;
  /** Is new after each change that a caller makes. Send it with an update, so as not to overwrite another's. */
  etag: string;
  /** It gets the events of each ordering key one at a time, in acknowledged order. */
  orderedByKey: boolean;
  /** It gets several events in a request. */
  batch?: Batch;
  /** How it gets its messages, which never changes. */
  kind: EndpointKind;
  /** The queue, bus, bucket or exchange that gets its messages. Secrets read `[redacted]`. */
  destination?: Destination;
  /** Only in the list of troubled endpoints: its org's name, if that has one. */
  orgName?: string;
  /** Only in the list of troubled endpoints: the error of its latest failure, to within a minute, until it succeeds. */
  lastError?: string;
}

export interface PulledMessage {
  /** Acknowledges it. */
  receipt: string;
  /** Its headers, with the signatures. */
  headers: Record<string, string>;
  /** Its body, whose UTF-8 bytes are what is signed. */
  body: string;
}

export interface Recovery {
  /** Starts with `rcv_`. */
  id: string;
  /** The endpoint. */
  webhookId: string;
  /** Where it stands. */
  status: RecoveryStatus;
  /** The start of the range. A delivery is taken if its event was stored, or it failed, within the range. */
  since?: string;
  /** The end of the range, exclusive. */
  until?: string;
  /** It also covers matching events that have no delivery to this endpoint. */
  includeMissed: boolean;
  /** How many records there are to look at, once they have been counted. The count stops at a million. */
  total?: number;
  /** How many of them it has looked at. */
  scanned: number;
  /** Failed deliveries that it has set back to pending. */
  replayed: number;
  /** Deliveries that it has created for missed events. */
  created: number;
  /** When it was asked for. */
  createdAt?: string;
  /** When it ended. */
  endedAt?: string;
}

export interface WebhookStats {
  /** One bucket for each hour asked for, oldest first, ending with the current hour. */
  buckets: StatsBucket[];
  /** Pending deliveries, counted up to 1,000. */
  backlog: number;
  /** There are more pending deliveries than `backlog` says. */
  backlogCapped: boolean;
}

export interface Delivery {
  /** Starts with `dlv_`. */
  id: string;
  /** The endpoint. */
  webhookId: string;
  /** The event. */
  eventId: string;
  /** The event's type. */
  eventType: string;
  /** Where it stands. */
  status: DeliveryStatus;
  /** Attempts begun in this series. A replay starts a new series. */
  attemptCount: number;
  /** When the next attempt is due, while one is waiting or scheduled. */
  nextAttemptAt?: string;
  /** The HTTP status of the latest answer in this series. */
  lastStatusCode?: number;
  /** Why the latest attempt failed or the delivery ended, in at most 200 characters. */
  lastError?: string;
  /** When it was created. */
  createdAt?: string;
  /** The finished attempts of every series, oldest first, up to the latest 1,000. Empty in an endpoint's list. */
  attempts: Attempt[];
  /** What it waits for, while it is pending. */
  waitingFor?: WaitingFor;
  /** When it last arrived in an earlier series, if it was replayed after that. */
  previouslyDeliveredAt?: string;
}

export interface Sending {
  /** Since when it has been paused. Absent while it is not. */
  pausedAt?: string;
  /** When the pause ends by itself, if it does. */
  pausedUntil?: string;
}

export interface Operation {
  /** Starts with `op_`. */
  id: string;
  /** What it does. */
  action: OperationAction;
  /** What it acts on. */
  filter?: OperationFilter;
  /** A keyed hash of the filter's tag, which is the same for the same tag. */
  tagHash?: string;
  /** It only counts. */
  dryRun: boolean;
  /** It also sends events that have no delivery. */
  includeMissed: boolean;
  /** The key that it binds endpoints to. */
  keyId?: string;
  /** Where it stands. */
  status: OperationStatus;
  /** How many events, deliveries or endpoints it has to act on. Absent until they have been counted. */
  matched?: number;
  /** How many of them it has changed. */
  done: number;
  /** How many of them it could not change, such as the deliveries of a disabled endpoint. */
  skipped: number;
  /** Who started it. */
  actor?: Actor;
  /** When it was asked for. */
  createdAt?: string;
  /** When it ended. */
  endedAt?: string;
  /** Once it has counted: the 20 orgs with the most matches, the most first. */
  orgs: OrgMatches[];
  /** Once a `cancel` or `erase` has counted: how many of the matching events had reached an endpoint already. */
  alreadyDelivered?: number;
  /** For a `resend`: what has become of the deliveries that it took. */
  outcome?: ResendOutcome;
}

export interface Overview {
  /** One for each minute of the last day, oldest first, ending with the current one. */
  minutes: OverviewMinute[];
  /** Deliveries that wait for an attempt, due or not, counted up to a million. */
  backlog: number;
  /** How long the most overdue delivery has been due, for whatever reason. */
  oldestDueSeconds: number;
  /** The same among the deliveries that wait only for Hookline, and not for a pause, a limit or a slow receiver. */
  behindSeconds: number;
  /** The workers that have a heartbeat. */
  workers: Worker[];
  /** Whether all sending is paused. */
  sending?: Sending;
  /** The ten orgs that have emitted most in the last 5 minutes, busiest first. */
  busiestOrgs: BusyOrg[];
  /** How far the encryption of what an earlier release stored has come. It is 100 only once nothing is left. */
  encryptedPercent: number;
  /** The ten hosts with the most endpoints that are failing, or that their failures had disabled in the last day. */
  troubledHosts: TroubledHost[];
  /** The failing endpoints, at any host, whose latest attempt got no answer. */
  unreachable?: Unreachable;
}

export interface UsageDay {
  /** The org. */
  orgId: string;
  /** The UTC day, such as `2027-01-31`. */
  day: string;
  /** The events that were stored. A repeated emit counts once. */
  events: number;
  /** The deliveries that were made for events, however many attempts and replays each has had. */
  deliveries: number;
  /** The size of the events' data. */
  bytes: number;
}

export interface AuditEntry {
  /** Starts with `aud_`. */
  id: string;
  /** When it was made. */
  at?: string;
  /** Who made it. */
  actor?: Actor;
  /** What was done, such as `webhook.update`. */
  action: string;
  /** The org that it concerns, if it concerns one. */
  orgId?: string;
  /** The id or name of what was changed. */
  resourceId?: string;
  /** The fields that changed. A secret reads `[redacted]`. */
  changes: FieldChange[];
}

export interface Event {
  /** Starts with `evt_`. Receivers dedupe by it. */
  id: string;
  /** The org that it belongs to. */
  orgId: string;
  /** Its type, such as `invoice.paid`. */
  type: string;
  /** When it happened. */
  timestamp?: string;
  /** The data, byte for byte as it was emitted. Left out of a batch's results and of a cancellation's, and once erased. */
  data?: unknown;
  /** The idempotency key that it was emitted with, if any. */
  idempotencyKey?: string;
  /** When Hookline stored it. */
  createdAt?: string;
  /** What it can be found by. They are not in requests, but the org can read them. */
  tags: string[];
  /** When it was cancelled, if it was. */
  cancelledAt?: string;
  /** When its data was erased, if it was. */
  erasedAt?: string;
  /** The channels that it was emitted to. */
  channels: string[];
  /** The time before which it is not sent, if it has one. */
  deliverAt?: string;
  /** The ordering key that it was emitted with, if any. It is erased with the data. */
  orderingKey?: string;
  /** True in place of the data, for a caller with `hide_data`. */
  dataHidden?: boolean;
}

export interface ErrorDetail {
  /** Where the field is in the request. */
  path: string;
  /** What is wrong with it. */
  message: string;
}

export interface EmitResult {
  /** The event, without its data. */
  event?: Event;
  /** How many endpoints it matched. */
  deliveryCount?: number;
  /** An earlier event with the same idempotency key had been stored. */
  duplicate?: boolean;
  /** Why it was refused. */
  error?: ErrorBody;
  /** How the data misfits the schema of a type whose `validation` is `warn`. */
  warnings: ErrorDetail[];
}

export interface Skip {
  /** The endpoint. */
  webhookId: string;
  /** The reason, as it was when the event was stored. */
  reason: SkipReason;
  /** For `filtered`: the first path of the filter whose condition did not hold. */
  path?: string;
}

export interface EventType {
  /** The type, such as `invoice.paid`. */
  name: string;
  /** What it means, for customers. */
  description: string;
  /** The JSON Schema that the data of every emit must satisfy. */
  schema?: unknown;
  /** Data for test sends. */
  example?: unknown;
  /** When it was added. */
  createdAt?: string;
  /** What becomes of an emit whose data does not satisfy the schema. */
  validation: Validation;
}

export interface OrgSettings {
  /** The most active endpoints: 20 by default, from 1 to 1,000. Lowering it disables none. */
  maxEndpoints?: number;
  /** The waits between attempts, such as `1m,5m,30m`, or `standard`. It applies from each delivery's next failure. */
  retrySchedule?: string;
  /** How long events are kept, such as `7d`: no longer than the installation's, and long enough for a series of attempts. */
  retention?: string;
  /** The most emits a second across all processes, with a burst of ten seconds' worth. No limit by default. */
  emitsPerSecond?: number;
}

export type Theme = 'light' | 'dark';

export type EndpointKind = 'http' | 'pull' | 'sqs' | 'event_bridge' | 's3' | 'rabbitmq';

export type WebhookStatus = 'active' | 'disabled';

export type DisabledReason = 'key_revoked' | 'key_expired' | 'key_scope_removed' | 'manual' | 'gone' | 'failing';

export type SignatureScheme = 'ed25519' | 'github' | 'svix';

export type PauseScope = 'webhook' | 'org' | 'sending';

export type BodyFormat = 'envelope' | 'raw' | 'cloudevents';

export interface CustomSignature {
  /** The header that carries it. */
  header: string;
  /** `sha256`, which is the default, `sha512` or `sha1`. */
  algorithm: string;
  /** `hex`, which is the default, or `base64`. */
  encoding: string;
  /** What goes before it in the header, such as `sha256=`. */
  prefix: string;
  /** What is signed: `body`, which is the default, or `timestamp.body`, with the time in seconds since 1970. */
  content: string;
  /** A further header, for the event's id. */
  idHeader: string;
  /** A further header, for the event's type. */
  typeHeader: string;
  /** A further header, for the time of signing. */
  timestampHeader: string;
}

export interface Auth {
  /** A user name and a password. */
  basic?: BasicAuth;
  /** A bearer token, fetched with OAuth 2 client credentials. */
  oauth2?: OAuthClient;
}

export interface Tls {
  /** The certificate to present, followed by any intermediate ones. */
  clientCertificate: string;
  /** That certificate's private key, with no passphrase. */
  clientKey: string;
  /** Authorities to trust for this endpoint, beside the usual ones. */
  ca: string;
}

export interface Batch {
  /** The most events in a request, from 2 to 1,000. */
  maxEvents: number;
  /** How long an event waits for its request to fill, in milliseconds: 1,000 by default, from 0 to 60,000. */
  maxWaitMs?: number;
}

export interface Destination {
  /** An SQS queue. */
  sqs?: SqsDestination;
  /** An EventBridge bus. */
  eventBridge?: EventBridgeDestination;
  /** An S3 bucket. */
  s3?: S3Destination;
  /** A RabbitMQ exchange. */
  rabbitmq?: RabbitmqDestination;
}

export type RecoveryStatus = 'running' | 'completed' | 'cancelled';

export interface StatsBucket {
  /** The start of the hour. */
  start?: string;
  /** Attempts that delivered. */
  succeeded: number;
  /** All other attempts. */
  failed: number;
  /** The mean duration of both. */
  meanDurationMs: number;
  /** The longest duration. */
  maxDurationMs: number;
}

export type DeliveryStatus = 'pending' | 'delivered' | 'failed';

export interface Attempt {
  /** Its place in its series, from 1. */
  number: number;
  /** Its series: 1, and one more with each replay. */
  series: number;
  /** When it began. */
  startedAt?: string;
  /** How long it took. Absent when it never reported back. */
  durationMs?: number;
  /** The HTTP status, if the endpoint answered. */
  statusCode?: number;
  /** What went wrong, if the endpoint did not answer. */
  error?: string;
  /** Where it went, masked: with no query, and `[redacted]` for each part of the path that is not a plain word. Absent for a pull, and when it never reported back. */
  url?: string;
  /** With `keep_responses`: the first 4 KiB of an answer that was not 2xx. Reading it takes `webhook:manage`. */
  responseBody?: string;
  /** The form in which its body was sent. Absent when it never reported back. */
  format?: SentFormat;
  /** The `webhook-id` of the batch that it was sent in, which starts with `bat_`. */
  batchId?: string;
}

export interface WaitingFor {
  /** The reason. */
  reason: WaitReason;
  /** For `order`: the delivery at the front of the endpoint's queue, or of its key, which holds back the others. */
  deliveryId?: string;
}

export type OperationAction = 'cancel' | 'erase' | 'resend' | 'enable';

export interface OperationFilter {
  /** Only this org. Absent: the caller's own, or else every org but `_hookline`. */
  orgId?: string;
  /** Only this endpoint, by its id or, given its org, its uid. For `resend` and `enable`. */
  webhookId?: string;
  /** Only events of this type; `invoice.*` matches any depth. Not for `enable`. */
  eventType?: string;
  /** Only events with this tag. Not for `enable`. It reads back only as `tag_hash`. */
  tag?: string;
  /** The start of the range in which an event was stored, a delivery last failed, or an endpoint was disabled. */
  since?: string;
  /** The end of that range, exclusive. It is never later than the operation's creation. */
  until?: string;
  /** Only endpoints that are disabled for this reason. For `enable`. Absent: any reason but `manual`. */
  disabledReason?: DisabledReason;
  /** Only endpoints whose URL has this host. For `resend` and `enable`. */
  host?: string;
}

export type OperationStatus = 'running' | 'completed' | 'stopped';

export interface Actor {
  /** What kind of token it had. */
  kind: ActorKind;
  /** The key, or the one that issued the link. */
  keyId?: string;
  /** The `actor` that the link was made for. */
  label?: string;
  /** The present name of that key, if it has one. A portal link does not read it. */
  keyName?: string;
}

export interface OrgMatches {
  /** The org. */
  orgId: string;
  /** How many of the events, deliveries or endpoints are its own. */
  matched: number;
  /** The org's name, if it has one. */
  orgName?: string;
}

export interface ResendOutcome {
  /** Those that have arrived. */
  delivered: number;
  /** Those that are still on their way. */
  pending: number;
  /** Those that have failed again. */
  failed: number;
}

export interface OverviewMinute {
  /** The start of the minute. */
  start?: string;
  /** Attempts that delivered. */
  succeeded: number;
  /** All other attempts. */
  failed: number;
  /** The mean time from storing a delivery to beginning its first attempt. */
  meanDelayMs: number;
  /** The longest such time. */
  maxDelayMs: number;
  /** How many first attempts those times are of. */
  firstAttempts: number;
}

export interface Worker {
  /** Starts with `prc_`. */
  id: string;
  /** When it started. */
  startedAt?: string;
  /** Its latest heartbeat. */
  lastSeenAt?: string;
  /** That heartbeat is recent. */
  alive: boolean;
}

export interface BusyOrg {
  /** The org. */
  orgId: string;
  /** The events that were stored for it. */
  events: number;
  /** The deliveries of those events. */
  deliveries: number;
  /** The org's name, if it has one. */
  orgName?: string;
}

export interface TroubledHost {
  /** The host, as an operation's filter takes it. */
  host: string;
  /** Its endpoints that are failing, or that were disabled as `gone` or `failing` in the last day. */
  endpoints: number;
  /** How many orgs those belong to. */
  orgs: number;
  /** The error of a recent attempt. */
  lastError?: string;
  /** How many of the endpoints are disabled. */
  disabled: number;
  /** How many of the endpoints got an answer to their latest attempt. */
  answered: number;
  /** When the first of the endpoints began to fail. */
  failingSince?: string;
  /** The three orgs with the most of the endpoints. */
  topOrgs: OrgMatches[];
}

export interface Unreachable {
  /** How many there are. */
  endpoints: number;
  /** How many hosts they are at. */
  hosts: number;
  /** How many orgs they belong to. */
  orgs: number;
}

export interface FieldChange {
  /** Its name over REST. */
  field: string;
  /** Its value before. Absent if it had none. */
  before?: unknown;
  /** Its value after. Absent if it has none. */
  after?: unknown;
}

export interface ErrorBody {
  /** A stable word such as `validation_failed`. */
  code: string;
  /** The cause, for people. */
  message: string;
  /** The fields at fault. */
  details: ErrorDetail[];
}

export type SkipReason = 'not_subscribed' | 'filtered' | 'disabled' | 'not_yet_added' | 'unknown' | 'channel';

export type Validation = 'enforce' | 'warn';

export interface BasicAuth {
  /** The user name, which reads back. */
  username: string;
  /** The password. */
  password: string;
}

export interface OAuthClient {
  /** Where tokens are fetched. The rules for an endpoint's URL apply, and it is masked alike. */
  tokenUrl: string;
  /** The client's id. */
  clientId: string;
  /** The client's secret. Required, unless the endpoint has a client certificate. */
  clientSecret: string;
  /** The scopes to ask for. */
  scopes: string[];
  /** The audience to ask for. */
  audience: string;
  /** The resource to ask for, as Microsoft Entra's v1 endpoint and RFC 8707 have it. */
  resource: string;
}

export interface SqsDestination {
  /** The queue's URL, such as `https://sqs.eu-west-1.amazonaws.com/123456789012/orders`. */
  queueUrl: string;
  /** Who sends. */
  credentials?: AwsCredentials;
}

export interface EventBridgeDestination {
  /** The bus's region, such as `eu-west-1`. */
  region: string;
  /** The bus's name or ARN. */
  eventBus: string;
  /** Who sends. */
  credentials?: AwsCredentials;
}

export interface S3Destination {
  /** The bucket's name. */
  bucket: string;
  /** The bucket's region. With `endpoint` it is `us-east-1` by default. */
  region: string;
  /** What goes before `YYYY/MM/DD/ID.json` in an object's key. */
  prefix: string;
  /** Who writes. */
  credentials?: AwsCredentials;
  /** The origin of a compatible store, to which the rules for an endpoint's URL and its `tls` apply. */
  endpoint: string;
}

export interface RabbitmqDestination {
  /** The broker, as `amqps://host/vhost`. */
  url: string;
  /** The user who publishes. Only a disabled endpoint may lack one. */
  username: string;
  /** That user's password. */
  password: string;
  /** The exchange. Without it, `routing_key` names a queue. */
  exchange: string;
  /** The routing key of every message. By default it is the event's type. */
  routingKey: string;
}

export type SentFormat = 'envelope' | 'thin' | 'raw' | 'transformed' | 'cloudevents';

export type WaitReason = 'attempt' | 'retry' | 'schedule' | 'pause' | 'order' | 'pull' | 'turn';

export type ActorKind = 'admin' | 'key' | 'link' | 'console';

export interface AwsCredentials {
  /** The access key's id. */
  accessKeyId: string;
  /** The access key's secret. */
  secretAccessKey: string;
  /** The role to assume, in place of an access key. */
  roleArn: string;
}
