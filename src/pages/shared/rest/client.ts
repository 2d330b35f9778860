import { sleep } from './changes.js';
import { type Connection, itemsOf, memberText } from './connection.js';
import { asRequestError, type Query, RequestError } from './request.js';
import type * as rest from './types.js';

export type Client = ReturnType<typeof createClient>;

/** The calls that pause something, and that lift its pause. */
export interface PauseSwitch {
  pause: (until?: string) => Promise<unknown>;
  resume: () => Promise<unknown>;
}

export const pauseSwitchAt = ({ post }: Connection, path: string): PauseSwitch => ({
  pause: (until) => post(`${path}/pause`, { until }),
  resume: () => post(`${path}/resume`),
});

/** What a stored secret reads as. Sent back, it keeps that secret. */
export const REDACTED = '[redacted]';

/** The API's own default names the sender's software. */
export const defaultTestType = 'webhook.test';

const mostRecoveries = 10;

const segment = encodeURIComponent;

// Filters, schemas and event data stay text: JSON.parse would round long ids and reorder keys.
const webhookOf = (text: string) => ({
  ...(JSON.parse(text) as rest.Webhook),
  filter: memberText(text, 'filter'),
});

function webhookText({ filter, ...others }: rest.WebhookChanges): string {
  const members = [JSON.stringify(others).slice(1, -1), filter !== undefined && `"filter":${filter}`];
  return `{${members.filter(Boolean).join(',')}}`;
}

const eventTypeOf = (text: string): rest.EventType => ({
  ...(JSON.parse(text) as rest.EventType),
  schema: memberText(text, 'schema'),
  example: memberText(text, 'example'),
});

const auditEntryOf = (text: string): rest.AuditEntry => ({
  ...(JSON.parse(text) as rest.AuditEntry),
  changes: itemsOf(text, 'changes').map((change) => ({
    ...(JSON.parse(change) as { field: string }),
    before: memberText(change, 'before'),
    after: memberText(change, 'after'),
  })),
});

function eventOf(text: string): rest.StoredEvent {
  const event = JSON.parse(text) as rest.EventSummary;
  const value = memberText(text, 'data');
  if (value === undefined) return { ...event, data: undefined };
  // The gateway adds no whitespace, so any around the value was emitted and sent with it.
  const start = text.indexOf('"data":') + '"data":'.length;
  const valueEnd = text.indexOf(value, start) + value.length;
  const data = text.slice(start, valueEnd + text.slice(valueEnd).search(/\S/));
  return { ...event, data };
}

/** A test send's event can be read by its id for a while, though it has no delivery. */
export const isTestEvent = ({ id }: rest.EventSummary) => id.startsWith('evt_test_');

/** Turns "not found" into null, for things that are expected to disappear. */
export function orNull(error: unknown): null {
  if (error instanceof RequestError && error.code === 'not_found') return null;
  throw error;
}

/** The routes of a customer's view. A token that belongs to no org needs `orgId`. */
export function createClient(connection: Connection, orgId?: string) {
  const { text, get, post, ask, listAll, search } = connection.inOrg(orgId);
  const webhook = (id: string) => `webhooks/${segment(id)}`;
  const getOperation = (id: string) => get<rest.Operation>(`operations/${segment(id)}`);

  async function ended(operation: rest.Operation): Promise<rest.Operation> {
    try {
      while (operation.status === 'running')
        operation = await sleep(500).then(() => getOperation(operation.id));
      return operation;
    } catch (thrown) {
      // It goes on, whether or not the page can follow it.
      throw Object.assign(asRequestError(thrown), { isUnconfirmed: !operation.dryRun });
    }
  }

  return {
    listEventTypes: async () =>
      (await connection.listAll('event-types', 'eventTypes'))
        .map(eventTypeOf)
        .sort((a, b) => a.name.localeCompare(b.name)),

    listWebhooks: async () => (await listAll('webhooks', 'webhooks')).map(webhookOf),
    getWebhook: async (id: string) => webhookOf(await text('GET', webhook(id))),
    createWebhook: (fields: rest.WebhookChanges) =>
      post<rest.CreatedWebhook>('webhooks', webhookText(fields)),
    updateWebhook: async (id: string, changes: rest.WebhookChanges) =>
      webhookOf(await text('PATCH', webhook(id), { body: webhookText(changes) })),
    deleteWebhook: (id: string) => text('DELETE', webhook(id)),
    enableWebhook: (id: string) => post(`${webhook(id)}/enable`),
    disableWebhook: (id: string) => post(`${webhook(id)}/disable`),
    pauseSwitchOf: (endpoint: rest.Webhook) =>
      pauseSwitchAt(connection.inOrg(endpoint.orgId), webhook(endpoint.id)),
    rotatePullToken: (id: string) => post<{ pullToken: string }>(`${webhook(id)}/rotate-pull-token`),
    rotateSecret: (id: string, overlapSeconds: number) =>
      post<{ secret: string }>(`${webhook(id)}/rotate-secret`, { overlapSeconds }),
    sendTest: (id: string, eventType: string) => post<rest.TestOutcome>(`${webhook(id)}/test`, { eventType }),
    previewTransform: (transform: string, sample: rest.Sample, thin: boolean) =>
      ask<rest.Preview>('transforms/preview', { transform, ...sample, thin }),
    getStats: (id: string, hours: number) =>
      get<rest.Stats>(`${webhook(id)}/stats`, { hours: String(hours) }),

    listDeliveries: (id: string, query: Query, signal?: AbortSignal) =>
      search<'deliveries', rest.Delivery>(`${webhook(id)}/deliveries`, 'deliveries', { query, signal }),
    getDelivery: (id: string) => get<rest.Delivery>(`deliveries/${segment(id)}`),
    retryDelivery: (id: string) => post(`deliveries/${segment(id)}/retry`),
    skipDelivery: (id: string) => post(`deliveries/${segment(id)}/skip`),
    replay: (id: string, eventId: string) => post(`${webhook(id)}/replay`, { eventId }),
    /** Sends the event to an endpoint that it was never sent to. */
    sendMissed: (id: string, eventId: string) =>
      post(`${webhook(id)}/replay`, { eventId, includeMissed: true }),

    startOperation: (request: rest.OperationRequest) => post<rest.Operation>('operations', request),
    getOperation,
    /** The endpoint's newest. */
    async listRecoveries(webhookId: string) {
      const query = { webhookId, pageSize: '250' };
      const { operations } = await search<'operations', rest.Operation>('operations', 'operations', {
        query,
      });
      return operations
        .filter(({ action, dryRun }) => action === 'resend' && !dryRun)
        .slice(0, mostRecoveries);
    },
    ended,

    listEvents: (query: Query, signal?: AbortSignal) =>
      search<'events', rest.EventSummary>('events', 'events', { query, signal }),
    getOutcomes: (eventId: string) => get<rest.Outcomes>(`events/${segment(eventId)}/deliveries`),
    getEvent: async (id: string) => eventOf(await text('GET', `events/${segment(id)}`)),

    listUsage: async (since: string) =>
      (await search<'days', rest.UsageDay>('usage', 'days', { query: { since, pageSize: '250' } })).days,

    listAudit: (query: Query, signal?: AbortSignal) =>
      search('audit', 'entries', { query, signal, read: auditEntryOf }),
  };
}
