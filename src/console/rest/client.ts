import { type Connection, memberText } from '../../portal/rest/connection.js';
import type { Query } from '../../portal/rest/request.js';
import type { EventSummary, Webhook } from '../../portal/rest/types.js';
import { useSession } from '../../portal/state/session.js';
import { arrayItems } from '../../rules/json-text.js';
import type * as rest from './types.js';

export type Page<Name extends string, Item> = Record<Name, Item[]> & { nextPageToken?: string };

/** The calls that pause something, and that lift its pause. */
export interface PauseSwitch {
  pause: (until?: string) => Promise<unknown>;
  resume: () => Promise<unknown>;
}

/** How many of the worst endpoints in each state the first screen reads. */
export const worstCount = 50;

const pageSize = '25';
const segment = encodeURIComponent;

const itemsOf = (text: string, name: string) => arrayItems(memberText(text, name) ?? '[]') ?? [];

// The values stay text: JSON.parse would round the long ids in a filter.
const auditEntryOf = (text: string): rest.AuditEntry => ({
  ...(JSON.parse(text) as rest.AuditEntry),
  changes: itemsOf(text, 'changes').map((change) => ({
    ...(JSON.parse(change) as { field: string }),
    before: memberText(change, 'before'),
    after: memberText(change, 'after'),
  })),
});

/** The routes that span all orgs, or that only the operator may call. */
function createOperatorClient({ text, get, post, inOrg }: Connection) {
  const switchAt = (path: string, orgId?: string): PauseSwitch => ({
    pause: (until) => inOrg(orgId).post(`${path}/pause`, { until }),
    resume: () => inOrg(orgId).post(`${path}/resume`),
  });

  return {
    getOverview: () => get<rest.Overview>('overview'),
    async listWorst(state: rest.TroubleState) {
      const query = { state, worstFirst: 'true', pageSize: String(worstCount) };
      return (await get<Page<'webhooks', Webhook>>('troubled-webhooks', query)).webhooks;
    },
    listTroubled: (query: Query) =>
      get<Page<'webhooks', Webhook>>('troubled-webhooks', { ...query, pageSize }),

    listOrgs: (query: Query) => get<Page<'orgs', rest.Org>>('orgs', { ...query, pageSize }),
    getOrg: (id: string) => get<rest.Org>(`orgs/${segment(id)}`),

    findEvents: (query: Query) => get<Page<'events', EventSummary>>('events', { ...query, pageSize }),
    cancelEvent: ({ id, orgId }: EventSummary) => inOrg(orgId).post(`events/${segment(id)}/cancel`),
    eraseEvent: ({ id, orgId }: EventSummary) => inOrg(orgId).text('DELETE', `events/${segment(id)}`),

    sendingSwitch: switchAt('sending'),
    orgSwitch: ({ id }: rest.Org) => switchAt(`orgs/${segment(id)}`),
    endpointSwitch: ({ id, orgId }: Webhook) => switchAt(`webhooks/${segment(id)}`, orgId),

    startOperation: (request: rest.OperationRequest) => post<rest.Operation>('operations', request),
    listOperations: (query: Query) =>
      get<Page<'operations', rest.Operation>>('operations', { ...query, pageSize }),
    getOperation: (id: string) => get<rest.Operation>(`operations/${segment(id)}`),
    stopOperation: (id: string) => post<rest.Operation>(`operations/${segment(id)}/stop`),

    async listAudit(query: Query): Promise<Page<'entries', rest.AuditEntry>> {
      const page = await text('GET', 'audit', { query: { ...query, pageSize } });
      return { ...(JSON.parse(page) as object), entries: itemsOf(page, 'entries').map(auditEntryOf) };
    },
  };
}

export const useOperatorClient = () => createOperatorClient(useSession().connection);
