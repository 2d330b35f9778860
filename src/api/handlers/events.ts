import type { Uses } from '../../context.js';
import type { EventServiceService } from '../../contract/gen/hookline/v1/event.js';
import { findTestEvent } from '../../destinations/test-send.js';
import { dataOf } from '../../rules/envelope.js';
import { notFound } from '../../rules/errors.js';
import { headOf, type StoredEvent } from '../../store/events.js';
import { given, orgOf, type Handlers } from '../call.js';
import { eventMessage } from '../messages.js';
import { readPage } from '../paging.js';

const withData = (event: StoredEvent) => eventMessage(event, dataOf(headOf(event), event.body));

export function eventHandlers(
  context: Uses<'store' | 'clock'>,
): Handlers<EventServiceService, 'listEvents' | 'getEvent'> {
  const { store } = context;
  return {
    async listEvents(request, call) {
      const { type, since, until } = request;
      const orgId = await orgOf(context, call, request);
      const { rows, nextPageToken } = await readPage(request, {
        name: 'events',
        read: (page) => store.events.list(orgId, { ...page, type: given(type), since, until }),
        bytesOf: (event) => event.body.length,
      });
      return { events: rows.map(withData), nextPageToken };
    },

    async getEvent(request, call) {
      const orgId = await orgOf(context, call, request);
      const event = await store.events.get(orgId, request.id);
      if (event) return { event: withData(event) };
      const test = await findTestEvent(context, orgId, request.id);
      if (!test) throw notFound('event');
      return { event: eventMessage(test.event, test.dataJson) };
    },
  };
}
