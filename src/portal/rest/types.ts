// The parts of the REST API's answers that the portal reads. Times are ISO 8601.

export interface Caller {
  org?: { id: string; name: string };
  scopes: string[];
  expiresAt?: string;
  signatureHeader: string;
}

export type DisabledReason =
  'key_revoked' | 'key_expired' | 'key_scope_removed' | 'manual' | 'gone' | 'failing';

export interface WebhookFields {
  url: string;
  description: string;
  eventTypes: string[];
  contactEmail?: string;
}

export type WebhookChanges = Partial<WebhookFields> & { headers?: Record<string, string> };

export interface Webhook extends WebhookFields {
  id: string;
  status: 'active' | 'disabled';
  disabledReason?: DisabledReason;
  disabledAt?: string;
  createdAt: string;
  updatedAt: string;
  headers: Record<string, string>;
  /** JSON text. */
  filter?: string;
  thin: boolean;
  signatures: string[];
  publicKey?: string;
  maxConcurrency?: number;
  rateLimit?: number;
  ordered: boolean;
  failingSince?: string;
  previousSecretExpiresAt?: string;
}

export interface Attempt {
  number: number;
  series: number;
  startedAt: string;
  durationMs?: number;
  statusCode?: number;
  error?: string;
}

export interface Delivery {
  id: string;
  webhookId: string;
  eventId: string;
  eventType: string;
  status: 'pending' | 'delivered' | 'failed';
  attemptCount: number;
  nextAttemptAt?: string;
  lastStatusCode?: number;
  lastError?: string;
  createdAt: string;
  attempts: Attempt[];
}

export interface EventSummary {
  id: string;
  type: string;
  timestamp: string;
  createdAt: string;
}

export interface StoredEvent extends EventSummary {
  /** JSON text, as it was emitted. */
  data: string;
}

export interface EventType {
  name: string;
  description: string;
}

export interface Bucket {
  start: string;
  succeeded: number;
  failed: number;
  meanDurationMs: number;
  maxDurationMs: number;
}

export interface Stats {
  buckets: Bucket[];
  backlog: number;
  backlogCapped: boolean;
}

export interface Recovery {
  id: string;
  status: 'running' | 'completed' | 'cancelled';
  since: string;
  until: string;
  total?: number;
  scanned: number;
  replayed: number;
  created: number;
}

export interface TestOutcome {
  success: boolean;
  statusCode?: number;
  error?: string;
  durationMs: number;
}

export interface ErrorBody {
  code: string;
  message: string;
  details?: { path: string; message: string }[];
}
