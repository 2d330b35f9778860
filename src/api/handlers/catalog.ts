import type { EventServiceService } from '../../../clients/typescript/src/gen/hookline/v1/event.js';
import { createEventType, updateEventType } from '../../manage/catalog.js';
import { notFound } from '../../rules/errors.js';
import type { ApiContext, Handlers } from '../call.js';
import { eventTypeMessage } from '../messages.js';
import { readPage } from '../paging.js';
import { pickMasked } from '../update-mask.js';

type CatalogMethod = Extract<keyof EventServiceService, `${string}EventType${string}`>;

export function catalogHandlers(context: ApiContext): Handlers<EventServiceService, CatalogMethod> {
  const { store } = context;
  return {
    async createEventType({ name, description, schemaJson: schema, exampleJson: example }) {
      return {
        eventType: eventTypeMessage(await createEventType(context, name, { description, schema, example })),
      };
    },

    async listEventTypes(request) {
      const { rows, nextPageToken } = await readPage(request, {
        name: 'eventTypes',
        read: (page) => store.eventTypes.list(page),
        positionOf: (type) => type.position,
        bytesOf: ({ description, schema = '', example = '' }) =>
          Buffer.byteLength(description + schema + example),
      });
      return { eventTypes: rows.map(eventTypeMessage), nextPageToken };
    },

    async getEventType({ name }) {
      const type = await store.eventTypes.get(name);
      if (!type) throw notFound('event type');
      return { eventType: eventTypeMessage(type) };
    },

    async updateEventType({ name, description, schemaJson: schema, exampleJson: example, updateMask }) {
      const change = pickMasked(
        updateMask,
        { description: description ?? '', schema, example },
        {
          description: ['description', description],
          schema_json: ['schema', schema],
          example_json: ['example', example],
        },
      );
      return { eventType: eventTypeMessage(await updateEventType(context, name, change)) };
    },

    async deleteEventType({ name }) {
      if (!(await store.eventTypes.remove(name))) throw notFound('event type');
      return {};
    },
  };
}
