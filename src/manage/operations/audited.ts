// What the audit trail says of an operation.
import type { Operation } from '../../store/coordination/operations.js';
import { record, recordInOrgs, type Deed } from '../audit.js';
import type { Authored } from '../change.js';
import type { Context, OfOrg } from './stage.js';

function deedOf(operation: Operation): Deed {
  const { _id, action, endpointId, host, eventType, tagHash, since, until, disabledReason, keyId } =
    operation;
  const filter = { webhookId: endpointId, host, eventType, tagHash, since, until, disabledReason };
  const after = { ...filter, keyId, includeMissed: operation.includeMissed || undefined };
  return { action: `operation.${action}`, resourceId: _id, after };
}

export function recordStart(context: Context, operation: Operation, authored: Authored): Promise<void> {
  return record(context, authored, { ...deedOf(operation), orgId: operation.orgId });
}

/** An org cannot read the entry of an operation across orgs, so it gets its own when the operation first reaches it. */
export async function recordReach(
  context: Context,
  operation: Operation,
  rows: OfOrg[],
  authored: Authored,
): Promise<void> {
  if (operation.orgId !== undefined) return;
  const { orgs, operationCounts } = context.store;
  const orgIds = await orgs.withRecords(rows.map(({ orgId }) => orgId));
  const firstReached = await operationCounts.noteReached(operation, orgIds, authored.session);
  await recordInOrgs(context, authored, deedOf(operation), firstReached);
}
