import type { Uses } from '../../context.js';
import type * as control from '../../contract/gen/hookline/v1/control.js';
import type { Report } from '../../manage/operations/report.js';
import { publicOrgId } from '../../rules/access/org-ids.js';
import type { AuditEntry } from '../../store/access/audit.js';
import type { Caller } from '../pipeline/authenticate.js';
import { toEnum } from './enums.js';
import { actorMessage, nameOrg } from './names.js';

/** It never shows the tag, so that no answer which is kept or logged elsewhere names an erased person. */
export async function operationMessage(
  context: Uses<'store'>,
  row: Report,
  reader: Caller,
): Promise<control.Operation> {
  const { orgId, endpointId, host, eventType, since, until, disabledReason } = row;
  const { _id, tagHash, dryRun, includeMissed, keyId, matched, done, skipped, createdAt, endedAt } = row;
  return {
    id: _id,
    action: toEnum('OPERATION_ACTION', row.action),
    filter: {
      orgId: orgId && publicOrgId(orgId),
      webhookId: endpointId,
      host,
      eventType,
      since,
      until,
      disabledReason: disabledReason && toEnum('DISABLED_REASON', disabledReason),
    },
    tagHash,
    dryRun,
    includeMissed,
    keyId,
    status: toEnum('OPERATION_STATUS', row.status),
    matched,
    done,
    skipped,
    actor: await actorMessage(context, row.actor, reader),
    createdAt,
    endedAt,
    orgs: await Promise.all(
      row.orgs.map((org) => nameOrg(context, { orgId: org.orgId, matched: org.matched })),
    ),
    alreadyDelivered: matched === undefined ? undefined : row.alreadyDelivered,
    outcome: row.outcome,
  };
}

export async function auditEntryMessage(
  context: Uses<'store'>,
  { _id, at, actor, action, orgId, resourceId, changes }: AuditEntry,
  reader: Caller,
): Promise<control.AuditEntry> {
  return {
    id: _id,
    at,
    actor: await actorMessage(context, actor, reader),
    action,
    orgId: orgId && publicOrgId(orgId),
    resourceId: Array.isArray(resourceId) ? undefined : resourceId,
    changes: changes.map(({ field, before, after }) => ({ field, beforeJson: before, afterJson: after })),
  };
}
