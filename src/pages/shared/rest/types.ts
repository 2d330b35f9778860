// The REST API's answers as the portal reads them. Times are ISO 8601.
import type * as api from './gen/answers.js';

export type {
  Actor,
  AwsCredentials,
  Caller,
  Destination,
  DisabledReason,
  EndpointKind,
  ErrorBody,
  OrgSettings,
  PreviewTransformResponse as Preview,
  SentFormat,
  Skip,
  TestWebhookResponse as TestOutcome,
  UsageDay,
} from './gen/answers.js';

/** Protobuf makes every time optional, also those that the server always sends. */
export type WithTimes<Answer, Times extends keyof Answer> = Answer & Required<Pick<Answer, Times>>;

export interface Webhook extends WithTimes<api.Webhook, 'createdAt' | 'updatedAt'> {
  /** JSON text. */
  filter?: string;
}

type Editable = Pick<
  Webhook,
  | 'url'
  | 'description'
  | 'eventTypes'
  | 'contactEmail'
  | 'pull'
  | 'channels'
  | 'filter'
  | 'headers'
  | 'auth'
  | 'tls'
  | 'successCodes'
  | 'keepResponses'
  | 'maxConcurrency'
  | 'rateLimit'
  | 'timeoutSeconds'
  | 'ordered'
  | 'orderedByKey'
  | 'batch'
  | 'destination'
  | 'transform'
  | 'format'
  | 'etag'
>;

/** Null clears an option. */
export type WebhookChanges = { [Option in keyof Editable]?: Editable[Option] | null };

export interface CreatedWebhook extends api.CreateWebhookResponse {
  webhook: api.Webhook;
}

export interface EventType extends api.EventType {
  /** JSON text. */
  schema?: string;
  /** JSON text. */
  example?: string;
}

/** What a transform is tried on. */
export type Sample = { eventType: string } | { eventId: string };

export interface AuditEntry extends WithTimes<api.AuditEntry, 'at' | 'actor'> {
  /** The values are JSON text. */
  changes: { field: string; before?: string; after?: string }[];
}

export type Attempt = WithTimes<api.Attempt, 'startedAt'>;

export interface Delivery extends WithTimes<api.Delivery, 'createdAt'> {
  attempts: Attempt[];
}

export type EventSummary = WithTimes<api.Event, 'timestamp' | 'createdAt'>;

export interface StoredEvent extends EventSummary {
  /** JSON text, as it was emitted. Absent once it is erased, and with `dataHidden`. */
  data?: string;
}

export type Bucket = WithTimes<api.StatsBucket, 'start'>;

export interface Stats extends api.WebhookStats {
  buckets: Bucket[];
}

/** What became of an event at each endpoint. */
export interface Outcomes extends api.ListEventDeliveriesResponse {
  deliveries: Delivery[];
}

export interface Operation extends api.Operation {
  filter: api.OperationFilter;
}

export type OperationRequest = Pick<Operation, 'action' | 'filter'> &
  Partial<Pick<Operation, 'dryRun' | 'includeMissed'>>;
