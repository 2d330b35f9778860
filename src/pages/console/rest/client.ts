import { pauseSwitchAt } from '../../shared/rest/client.js';
import type { Connection, Page } from '../../shared/rest/connection.js';
import type { Query } from '../../shared/rest/request.js';
import type { EventSummary, Webhook } from '../../shared/rest/types.js';
import { useSession } from '../../shared/state/session.js';
import type * as rest from './types.js';

/** How many of the worst endpoints in each state the first screen reads. */
export const worstCount = 50;

const segment = encodeURIComponent;

/** The routes that span all orgs, or that only the operator may call. */
function createOperatorClient(connection: Connection) {
  const { get, post, text, search, inOrg } = connection;
  return {
    getOverview: () => get<rest.Overview>('overview'),
    async listWorst(state: rest.TroubleState) {
      const query = { state, worstFirst: 'true', pageSize: String(worstCount) };
      return (await get<Page<'webhooks', Webhook>>('troubled-webhooks', query)).webhooks;
    },
    listTroubled: (query: Query) => search<'webhooks', Webhook>('troubled-webhooks', 'webhooks', { query }),

    listOrgs: (query: Query, signal: AbortSignal) =>
      search<'orgs', rest.Org>('orgs', 'orgs', { query, signal }),
    getOrg: (id: string) => get<rest.Org>(`orgs/${segment(id)}`),
    listDeletedOrgs: (query: Query, signal: AbortSignal) =>
      search<'orgs', rest.DeletedOrg>('orgs', 'orgs', { query: { ...query, deleted: 'true' }, signal }),
    restoreOrg: ({ id, deletionId }: rest.DeletedOrg) => post(`orgs/${segment(id)}/restore`, { deletionId }),
    updateSettings: async ({ id }: rest.Org, settings: object) =>
      JSON.parse(await text('PATCH', `orgs/${segment(id)}`, { body: { settings } })) as rest.Org,

    findWebhook: (id: string) => get<Webhook>(`webhooks/${segment(id)}`),
    findEvents: (query: Query, signal: AbortSignal) =>
      search<'events', EventSummary>('events', 'events', { query, signal }),
    cancelEvent: ({ id, orgId }: EventSummary) => inOrg(orgId).post(`events/${segment(id)}/cancel`),
    eraseEvent: ({ id, orgId }: EventSummary) => inOrg(orgId).text('DELETE', `events/${segment(id)}`),

    sendingSwitch: pauseSwitchAt(connection, 'sending'),
    orgSwitch: ({ id }: rest.Org) => pauseSwitchAt(connection, `orgs/${segment(id)}`),

    startOperation: (request: rest.OperationRequest) => post<rest.Operation>('operations', request),
    listOperations: (query: Query) =>
      search<'operations', rest.Operation>('operations', 'operations', { query }),
    getOperation: (id: string) => get<rest.Operation>(`operations/${segment(id)}`),
    stopOperation: (id: string) => post<rest.Operation>(`operations/${segment(id)}/stop`),
  };
}

export const useOperatorClient = () => createOperatorClient(useSession().connection);
