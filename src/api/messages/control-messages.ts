import type * as control from '../../contract/gen/hookline/v1/control.js';
import type { Report } from '../../manage/operations/report.js';
import { publicOrgId } from '../../rules/access/org-ids.js';
import type { Actor, AuditEntry } from '../../store/access/audit.js';
import { toEnum } from './enums.js';

function actorMessage({ kind, keyId, label }: Actor): control.Actor {
  return { kind: toEnum('ACTOR_KIND', kind), keyId, label };
}

/** It never shows the tag, so that no answer which is kept or logged elsewhere names an erased person. */
export function operationMessage(row: Report): control.Operation {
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
    actor: actorMessage(row.actor),
    createdAt,
    endedAt,
    orgs: row.orgs.map((org) => ({ orgId: publicOrgId(org.orgId), matched: org.matched })),
    alreadyDelivered: matched === undefined ? undefined : row.alreadyDelivered,
    outcome: row.outcome,
  };
}

export function auditEntryMessage({
  _id,
  at,
  actor,
  action,
  orgId,
  resourceId,
  changes,
}: AuditEntry): control.AuditEntry {
  return {
    id: _id,
    at,
    actor: actorMessage(actor),
    action,
    orgId: orgId && publicOrgId(orgId),
    resourceId: Array.isArray(resourceId) ? undefined : resourceId,
    changes: changes.map(({ field, before, after }) => ({ field, beforeJson: before, afterJson: after })),
  };
}
