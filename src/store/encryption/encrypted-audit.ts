import type { Db } from 'mongodb';
import { Audit, type AuditEntry, type AuditQuery, type FieldChange } from '../access/audit.js';
import type { Transaction } from '../mongo/queries.js';
import type { OrgKeys } from './org-keys.js';

export const SCRIPT_FIELD = 'transform';

interface StoredChange extends FieldChange {
  /** In place of `before` and `after`. */
  sealed?: Buffer;
}

type Entry = Pick<AuditEntry, '_id' | 'orgId'> & { changes: StoredChange[] };

const placeOf = ({ _id }: Entry) => `audit entry ${_id}`;

const isPlainScript = ({ field, sealed }: StoredChange) => field === SCRIPT_FIELD && !sealed;

/** The entry's changes as they are stored. */
export async function withScriptSealed(orgKeys: OrgKeys, entry: Entry): Promise<StoredChange[]> {
  const { orgId, changes } = entry;
  if (orgId === undefined || !changes.some(isPlainScript)) return changes;
  const key = (await orgKeys.sealersFor([{ orgId }]))(orgId);
  return changes.map((change) =>
    isPlainScript(change)
      ? { field: change.field, sealed: key.seal(Buffer.from(JSON.stringify(change)), placeOf(entry)) }
      : change,
  );
}

/** The audit trail, in which a change of a transform holds both scripts, and so is stored under the org's key. */
export class EncryptedAudit extends Audit {
  constructor(
    db: Db,
    private readonly orgKeys: OrgKeys,
  ) {
    super(db);
  }

  override async insert(entry: AuditEntry, session: Transaction): Promise<void> {
    await super.insert({ ...entry, changes: await withScriptSealed(this.orgKeys, entry) }, session);
  }

  override async *list(query: AuditQuery): AsyncGenerator<AuditEntry> {
    for await (const entry of super.list(query)) yield { ...entry, changes: await this.opened(entry) };
  }

  /** A change that does not open is left with its field's name. */
  private async opened(entry: Entry): Promise<FieldChange[]> {
    const { orgId, changes } = entry;
    if (orgId === undefined || !changes.some(({ sealed }) => sealed)) return changes;
    const open = await this.orgKeys.openerFor([{ orgId }]);
    return changes.map(({ sealed, ...change }) => {
      const json = sealed && open(orgId, sealed, placeOf(entry));
      return json ? (JSON.parse(json.toString()) as FieldChange) : change;
    });
  }
}
