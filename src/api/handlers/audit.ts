import type { Uses } from '../../context.js';
import type { ControlServiceService } from '../../contract/gen/hookline/v1/control.js';
import { isOperator, type AuditEntry } from '../../store/access/audit.js';
import { given, orgOf, orgOrAll, resolveUid, type Handlers } from '../call.js';
import { auditEntryMessage } from '../messages/control-messages.js';
import { withoutDeletedOrgs } from '../messages/live-orgs.js';
import { withoutConditions } from '../pipeline/event-data.js';
import { readPage } from '../requests/paging.js';

function withoutFilterConditions(entry: AuditEntry): AuditEntry {
  const changes = entry.changes.map((change) => {
    if (change.field !== 'filter') return change;
    const [before, after] = [change.before, change.after].map((text) => text && withoutConditions(text));
    return { ...change, before, after };
  });
  return { ...entry, changes };
}

export function auditHandlers(context: Uses<'store'>): Handlers<ControlServiceService, 'listAuditEntries'> {
  return {
    async listAuditEntries(request, call) {
      const { since, until } = request;
      const orgId = await (isOperator(call.caller) ? orgOrAll : orgOf)(context, call, request);
      const resourceId = given(request.resourceId) && (await resolveUid(context, orgId, request.resourceId));
      const query = {
        orgId,
        resourceId,
        keyId: given(request.keyId),
        since,
        until,
      };
      const { rows, nextPageToken } = await readPage(request, {
        name: 'audit',
        read: (page) => context.store.audit.list({ ...page, ...query }),
        lastSearched: (page) => context.store.audit.lastSearched({ ...page, ...query }),
        bytesOf: ({ changes }) => Buffer.byteLength(JSON.stringify(changes)),
      });
      const entries = await withoutDeletedOrgs(context, rows, orgId);
      const shown = call.caller.hideData ? entries.map(withoutFilterConditions) : entries;
      const messages = shown.map((entry) => auditEntryMessage(context, entry, call.caller));
      return { entries: await Promise.all(messages), nextPageToken };
    },
  };
}
