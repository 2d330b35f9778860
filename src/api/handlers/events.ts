import type { Uses } from '../../context.js';
import type { Skip } from '../../contract/gen/hookline/v1/delivery.js';
import type { EventServiceService, ListEventsRequest } from '../../contract/gen/hookline/v1/event.js';
import { findTestEvent } from '../../destinations/test-send.js';
import { skipsOf, type CodeOf } from '../../engine/intake/skips.js';
import { skipCodeFor } from '../../engine/intake/subscriptions.js';
import type { Change } from '../../manage/change.js';
import { withdrawEvent, type Withdrawal } from '../../manage/events.js';
import { MAX_ENDPOINTS } from '../../rules/access/org-settings.js';
import { dataOf } from '../../rules/delivery/envelope.js';
import { invalid, notFound } from '../../rules/errors.js';
import { readData } from '../../rules/filter/filter.js';
import { readLabel } from '../../rules/input/labels.js';
import { isOperator } from '../../store/access/audit.js';
import { headOf, type EventSummary, type StoredEvent } from '../../store/events/events.js';
import { given, orgOf, type Call, type Handlers } from '../call.js';
import { toEnum } from '../messages/enums.js';
import { withoutDeletedOrgs } from '../messages/live-orgs.js';
import { eventMessage } from '../messages/messages.js';
import { deliveriesWithResponses } from '../messages/responses.js';
import { auditRead } from '../pipeline/event-data.js';
import { once, whenChangeApplies } from '../pipeline/once.js';
import { readPage } from '../requests/paging.js';

type EventMethod = 'listEvents' | 'getEvent' | 'listEventDeliveries' | 'cancelEvent' | 'eraseEvent';

const hasData = ({ erasedAt, isUnreadable }: EventSummary) => !erasedAt && !isUnreadable;

const withData = (event: StoredEvent) =>
  eventMessage(event, hasData(event) ? dataOf(headOf(event), event.body) : undefined);

export function eventHandlers(
  context: Uses<'store' | 'waker' | 'clock' | 'newId' | 'log'>,
): Handlers<EventServiceService, EventMethod> {
  const { store } = context;

  /** Nothing for a search of all orgs. */
  async function orgToSearch(request: ListEventsRequest, call: Call): Promise<string | undefined> {
    if (!isOperator(call.caller) || request.orgId) return orgOf(context, call, request);
    if (request.idempotencyKey) throw invalid('org_id', 'is required to search by idempotency key');
    if (!request.id && !request.tag && !request.type && !request.since)
      throw invalid('org_id', 'is required, unless an id, a tag, a type or a start time is given');
    return undefined;
  }

  /** Routes the event of a wide org again, since it does not name the endpoints that it passed over. */
  async function readCodes({ _id, orgId, skipped, erasedAt }: EventSummary): Promise<CodeOf> {
    const event = skipped?.areUnnamed && !erasedAt && (await store.events.get(orgId, _id));
    if (!event) return () => undefined;
    const data = readData(dataOf(headOf(event), event.body));
    const subscriptions = new Map(
      (await store.endpoints.subscriptionsIn(orgId)).map((each) => [each._id, each]),
    );
    return (endpoint) => {
      const subscription = subscriptions.get(endpoint._id);
      return subscription && skipCodeFor(subscription, event, data);
    };
  }

  async function withdraw(
    how: Withdrawal,
    request: { orgId: string; id: string },
    call: Call,
    change: Change,
  ) {
    return withdrawEvent(
      context,
      how,
      { orgId: await orgOf(context, call, request), _id: request.id },
      change,
    );
  }

  return {
    async listEvents(request, call) {
      const { id, type, tag, idempotencyKey, since, until } = request;
      const query = {
        orgId: await orgToSearch(request, call),
        id: given(id),
        eventType: given(type),
        tag: given(tag) && readLabel(tag, 'tag'),
        idempotencyKey: given(idempotencyKey),
        since,
        until,
      };
      const { rows, nextPageToken } = await readPage(request, {
        name: 'events',
        ...(await store.eventSearch.plan(query)),
        bytesOf: ({ body, tags = [] }) => body.length + Buffer.byteLength(tags.join()),
      });
      const events = await withoutDeletedOrgs(context, rows, query.orgId);
      await auditRead(context, call, events.filter(hasData));
      return { events: events.map(withData), nextPageToken };
    },

    async getEvent(request, call) {
      const orgId = await orgOf(context, call, request);
      const event = await store.events.get(orgId, request.id);
      if (event) {
        await auditRead(context, call, [event].filter(hasData));
        return { event: withData(event) };
      }
      const test = await findTestEvent(context, orgId, request.id);
      if (!test) throw notFound('event');
      await auditRead(context, call, [test.event]);
      return { event: eventMessage(test.event, test.dataJson) };
    },

    async listEventDeliveries(request, call) {
      const orgId = await orgOf(context, call, request);
      const event = await store.events.summary(orgId, request.id);
      if (!event) throw notFound('event');
      const [deliveries, endpoints] = await Promise.all([
        store.deliveries.ofEvent(event),
        store.endpoints.statusesIn(orgId, MAX_ENDPOINTS + 1),
      ]);
      const reached = new Set(deliveries.map(({ endpointId }) => endpointId));
      return {
        deliveries: await deliveriesWithResponses(context, call, deliveries),
        skipped: skipsOf(event, endpoints.slice(0, MAX_ENDPOINTS), await readCodes(event))
          .filter(({ endpointId }) => !reached.has(endpointId))
          .map(({ endpointId, reason, path }): Skip => ({
            webhookId: endpointId,
            reason: toEnum('SKIP_REASON', reason),
            path,
          })),
        skippedCapped: endpoints.length > MAX_ENDPOINTS,
      };
    },

    cancelEvent: (request, call) =>
      whenChangeApplies(
        context,
        call,
        once(context, call, async (change) => {
          const event = await withdraw('cancel', request, call, change);
          return {
            answer: { event: eventMessage(event) },
            about: { orgId: event.orgId, resourceId: event._id },
          };
        }),
      ),

    eraseEvent: (request, call) =>
      whenChangeApplies(
        context,
        call,
        once(context, call, async (change) => {
          const { orgId } = await withdraw('erase', request, call, change);
          return { answer: {}, about: { orgId } };
        }),
      ),
  };
}
