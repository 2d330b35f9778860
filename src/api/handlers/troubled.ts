import type { Uses } from '../../context.js';
import type { ControlServiceService } from '../../contract/gen/hookline/v1/control.js';
import { before, MINUTE } from '../../rules/time.js';
import type { Endpoint } from '../../store/endpoint-row.js';
import type { StoredTrouble } from '../../store/endpoints.js';
import type { PageQuery } from '../../store/queries.js';
import type { Handlers } from '../call.js';
import { fromEnum } from '../enums.js';
import { webhookMessage } from '../messages.js';
import { readPage } from '../paging.js';

const BACKLOGGED_AFTER_MS = MINUTE;

export function troubledHandlers({
  store,
  clock,
}: Uses<'store' | 'clock'>): Handlers<ControlServiceService, 'listTroubledWebhooks'> {
  const stored = (trouble: StoredTrouble) => (page: PageQuery) =>
    store.endpoints.troubled(trouble, page, clock.now());

  /** Reads one row for each endpoint that has anything waiting. */
  async function backlogged(page: PageQuery): Promise<Endpoint[]> {
    const dueBy = before(clock.now(), BACKLOGGED_AFTER_MS);
    const ids: string[] = [];
    for await (const lanes of store.queue.lanesWaiting()) {
      for (const { endpointId, dueAt } of lanes)
        if (dueAt < dueBy && (page.before === undefined || endpointId < page.before)) ids.push(endpointId);
    }
    return store.endpoints.newestOf(ids, page.limit);
  }

  const sources = {
    failing: [stored('failing')],
    disabled: [stored('disabled')],
    paused: [stored('paused'), stored('pausedWithOrg')],
    backlogged: [backlogged],
  };

  return {
    async listTroubledWebhooks(request) {
      const state = fromEnum('TROUBLE_STATE', request.state);
      const message = (endpoint: Endpoint) => webhookMessage(endpoint, clock.now());
      const { rows, nextPageToken } = await readPage(request, {
        name: 'troubled',
        async read(page) {
          const chosen = state ? sources[state] : Object.values(sources).flat();
          const found = (await Promise.all(chosen.map((read) => read(page)))).flat();
          const distinct = new Map(found.map((endpoint) => [endpoint._id, endpoint]));
          return [...distinct.values()].sort((a, b) => (a._id < b._id ? 1 : -1));
        },
        bytesOf: (endpoint) => Buffer.byteLength(JSON.stringify(message(endpoint))),
      });
      return { webhooks: rows.map(message), nextPageToken };
    },
  };
}
