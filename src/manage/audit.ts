import type { Uses } from '../context.js';
import type { Actor, FieldChange } from '../store/access/audit.js';
import type { Authored } from './change.js';

/** JSON text that is recorded as it stands, with every digit. */
export class JsonText {
  constructor(readonly text: string | undefined) {}
}

/** A resource's fields by their names over REST. It must hold no secret and no event data. */
export type AuditedFields = Record<string, unknown>;

export interface Deed {
  /** Such as `webhook.update`. */
  action: string;
  orgId?: string;
  resourceId?: string;
  before?: AuditedFields;
  after?: AuditedFields;
  /** The fields that changed only in a part that the snapshots hide. */
  changedInSecret?: string[];
}

function asJson(value: unknown): string | undefined {
  if (value instanceof JsonText) return value.text;
  return value === undefined ? undefined : JSON.stringify(value);
}

function changesIn({ before = {}, after = {}, changedInSecret = [] }: Deed): FieldChange[] {
  return Object.keys({ ...before, ...after })
    .map((field) => ({ field, before: asJson(before[field]), after: asJson(after[field]) }))
    .filter((change) => change.before !== change.after || changedInSecret.includes(change.field));
}

/** Writes the audit entry in the transaction of its change, so that neither exists without the other. */
export async function record(
  { store, clock, newId }: Uses<'store' | 'clock' | 'newId'>,
  { session, actor }: Authored,
  deed: Deed,
): Promise<void> {
  const { action, orgId, resourceId } = deed;
  const at = clock.now();
  const entry = { _id: newId('aud', at), at, actor, action, orgId, resourceId, changes: changesIn(deed) };
  await store.audit.insert(entry, session);
}

/** Like `record`, with the same entry for each of the orgs. The deed must hold no transform, which would need sealing. */
export async function recordInOrgs(
  { store, clock, newId }: Uses<'store' | 'clock' | 'newId'>,
  { session, actor }: Authored,
  deed: Deed,
  orgIds: string[],
): Promise<void> {
  if (orgIds.length === 0) return;
  const at = clock.now();
  const entry = { at, actor, action: deed.action, resourceId: deed.resourceId, changes: changesIn(deed) };
  await store.audit.insertAll(
    orgIds.map((orgId) => ({ _id: newId('aud', at), ...entry, orgId })),
    session,
  );
}

/** What a call reads of one org: some events, or a stream of some types. */
export interface Read {
  orgId: string;
  eventIds?: string[];
  eventTypes?: string[];
}

/** Writes an entry for each org whose events' data is about to be read. */
export async function recordReads(
  { store, clock, newId }: Uses<'store' | 'clock' | 'newId'>,
  actor: Actor,
  reads: Read[],
  circumstances: AuditedFields,
): Promise<void> {
  const [at, action] = [clock.now(), 'event.read'];
  await store.audit.insertAll(
    reads.map(({ orgId, ...read }) => {
      const resourceId = read.eventIds?.length === 1 ? read.eventIds[0] : read.eventIds;
      const changes = changesIn({ action, after: { ...circumstances, ...read } });
      return { _id: newId('aud', at), at, actor, action, orgId, resourceId, changes };
    }),
  );
}
