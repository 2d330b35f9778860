import { sleep } from './changes.js';
import { type Connection, memberText } from './connection.js';
import { asRequestError, type Query, RequestError } from './request.js';
import type * as rest from './types.js';

export type Client = ReturnType<typeof createClient>;

const pageSize = '25';
const segment = encodeURIComponent;

// Filters and event data stay text: JSON.parse would round long ids and reorder keys.
const webhookOf = (text: string) => ({
  ...(JSON.parse(text) as rest.Webhook),
  filter: memberText(text, 'filter'),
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
  const { text, get, post, listAll } = connection.inOrg(orgId);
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
        .map((item) => JSON.parse(item) as rest.EventType)
        .sort((a, b) => a.name.localeCompare(b.name)),

    listWebhooks: async () => (await listAll('webhooks', 'webhooks')).map(webhookOf),
    getWebhook: async (id: string) => webhookOf(await text('GET', webhook(id))),
    createWebhook: (fields: rest.WebhookChanges) => post<rest.CreatedWebhook>('webhooks', fields),
    updateWebhook: async (id: string, changes: rest.WebhookChanges) =>
      webhookOf(await text('PATCH', webhook(id), { body: changes })),
    deleteWebhook: (id: string) => text('DELETE', webhook(id)),
    enableWebhook: (id: string) => post(`${webhook(id)}/enable`),
    disableWebhook: (id: string) => post(`${webhook(id)}/disable`),
    rotateSecret: (id: string, overlapSeconds: number) =>
      post<{ secret: string }>(`${webhook(id)}/rotate-secret`, { overlapSeconds }),
    sendTest: (id: string, eventType: string) => post<rest.TestOutcome>(`${webhook(id)}/test`, { eventType }),
    getStats: (id: string, hours: number) =>
      get<rest.Stats>(`${webhook(id)}/stats`, { hours: String(hours) }),

    listDeliveries: (id: string, query: Query) =>
      get<{ deliveries: rest.Delivery[]; nextPageToken?: string }>(`${webhook(id)}/deliveries`, {
        pageSize,
        ...query,
      }),
    getDelivery: (id: string) => get<rest.Delivery>(`deliveries/${segment(id)}`),
    /** Sends the event to the endpoint, whether or not it was sent there before. */
    replay: (id: string, eventId: string) => post(`${webhook(id)}/replay`, { eventId, includeMissed: true }),

    startOperation: (request: rest.OperationRequest) => post<rest.Operation>('operations', request),
    getOperation,
    ended,

    listEvents: (query: Query) =>
      get<{ events: rest.EventSummary[]; nextPageToken?: string }>('events', { ...query, pageSize }),
    getOutcomes: (eventId: string) => get<rest.Outcomes>(`events/${segment(eventId)}/deliveries`),
    getEvent: async (id: string) => eventOf(await text('GET', `events/${segment(id)}`)),
  };
}
