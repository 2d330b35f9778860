import type { Uses } from '../../context.js';
import type { ControlServiceService } from '../../contract/gen/hookline/v1/control.js';
import { currentSurvey } from '../../engine/upkeep/survey.js';
import { invalid } from '../../rules/errors.js';
import { readHost } from '../../rules/network/host.js';
import type { Endpoint } from '../../store/endpoints/endpoint-row.js';
import type { StoredTrouble, TroubleQuery } from '../../store/endpoints/troubled-endpoints.js';
import type { Handlers } from '../call.js';
import { fromEnum } from '../messages/enums.js';
import { withoutDeletedOrgs } from '../messages/live-orgs.js';
import { webhookMessage } from '../messages/messages.js';
import { orgNameOf } from '../messages/names.js';
import { readWebhookMessages } from '../messages/webhook-messages.js';
import { readPage } from '../requests/paging.js';

type Found = Pick<Endpoint, '_id'>;
type Source = (query: TroubleQuery) => Promise<Found[]>;

const newestFirst = (a: Found, b: Found) => (a._id < b._id ? 1 : -1);

export function troubledHandlers(
  context: Uses<'store' | 'clock' | 'policy'>,
): Handlers<ControlServiceService, 'listTroubledWebhooks'> {
  const { store, clock } = context;
  const stored =
    (trouble: StoredTrouble): Source =>
    (query) =>
      store.troubled.list(trouble, query, clock.now());

  /** Longest first. */
  async function backloggedAt(host: string | undefined): Promise<Found[]> {
    const lanes = Object.entries((await currentSurvey(context)).backlogged);
    const ids = lanes.sort(([, a], [, b]) => a.getTime() - b.getTime()).map(([id]) => id);
    const atHost = host ? await store.troubled.atHost(ids, host) : undefined;
    return ids.filter((id) => atHost?.has(id) ?? true).map((_id) => ({ _id }));
  }

  const backlogged: Source = async ({ host, before }) =>
    (await backloggedAt(host)).filter(({ _id }) => before === undefined || _id < before);

  const sources = {
    failing: [stored('failing')],
    disabled: [stored('disabled')],
    paused: [stored('paused'), stored('pausedWithOrg')],
    backlogged: [backlogged],
  };
  const worstSources: typeof sources = {
    failing: [(query) => store.troubled.longestFailing(query)],
    backlogged: [({ host }) => backloggedAt(host)],
    disabled: [(query) => store.troubled.lastDisabled(query)],
    paused: sources.paused,
  };

  async function messagesOf(endpoints: Endpoint[]) {
    const [messages, orgNames] = await Promise.all([
      readWebhookMessages(context, endpoints),
      Promise.all(endpoints.map(({ orgId }) => orgNameOf(context, orgId))),
    ]);
    return messages.map((message, index) => ({
      ...message,
      orgName: orgNames[index],
      lastError: endpoints[index]?.health?.lastFailure?.error,
    }));
  }

  return {
    async listTroubledWebhooks(request) {
      const { worstFirst } = request;
      if (worstFirst && request.pageToken)
        throw invalid('page_token', 'does not apply to the worst, which are one page');
      const host = request.host ? readHost(request.host, 'host') : undefined;
      const byState = worstFirst ? worstSources : sources;
      const state = fromEnum('TROUBLE_STATE', request.state);
      const message = (endpoint: Endpoint) => webhookMessage(endpoint, clock.now());
      const { rows, nextPageToken } = await readPage(request, {
        name: 'troubled',
        async *read(page) {
          const chosen = state ? byState[state] : Object.values(byState).flat();
          const found = (await Promise.all(chosen.map((read) => read({ ...page, host })))).flat();
          const ids = (worstFirst ? found : found.sort(newestFirst)).map(({ _id }) => _id);
          yield* store.endpoints.each([...new Set(ids)]);
        },
        bytesOf: (endpoint) => Buffer.byteLength(JSON.stringify(message(endpoint))),
      });
      return {
        webhooks: await messagesOf(await withoutDeletedOrgs(context, rows)),
        nextPageToken: worstFirst ? '' : nextPageToken,
      };
    },
  };
}
