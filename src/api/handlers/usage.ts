import type { Uses } from '../../context.js';
import type { ControlServiceService } from '../../contract/gen/hookline/v1/control.js';
import { publicOrgId } from '../../rules/access/org-ids.js';
import { invalid } from '../../rules/errors.js';
import { orgOrAll, type Handlers } from '../call.js';
import { withoutDeletedOrgs } from '../messages/live-orgs.js';
import { readPage } from '../requests/paging.js';

export function usageHandlers(context: Uses<'store'>): Handlers<ControlServiceService, 'listUsage'> {
  return {
    async listUsage(request, call) {
      const { since, until } = request;
      if (since && until && until <= since) throw invalid('until', 'must be after since');
      const orgId = await orgOrAll(context, call, request);
      const { rows, nextPageToken } = await readPage(request, {
        name: 'usage',
        read: (page) => context.store.usage.list({ ...page, orgId, since, until }),
      });
      const shown = await withoutDeletedOrgs(context, rows, orgId);
      const days = shown.map(({ day, events, deliveries, bytes, ...row }) => {
        return { orgId: publicOrgId(row.orgId), day, events, deliveries, bytes };
      });
      return { days, nextPageToken };
    },
  };
}
