// A transform's error can quote the event's data and the script, so an attempt or a test stores it encrypted.
import type { OrgKeys } from './org-keys.js';

export interface WithTransformError {
  /** A fuller `error`. Stored as it is only by schema version 2. */
  transformError?: string;
  sealedTransformError?: Buffer;
}

/** The delivery or test that has the error. */
interface Owner {
  _id: string;
  orgId: string;
}

const placeOf = ({ _id }: Owner) => `transform error ${_id}`;

/** Leaves the error out if the org's key cannot be unwrapped, since the result must still be stored. */
export async function sealTransformError<Holder extends WithTransformError>(
  orgKeys: OrgKeys,
  owner: Owner,
  holder: Holder,
): Promise<Holder> {
  if (holder.transformError === undefined) return holder;
  const key = (await orgKeys.forSealing([owner])).get(owner.orgId);
  const sealed =
    key instanceof Error ? undefined : key?.seal(Buffer.from(holder.transformError), placeOf(owner));
  return { ...holder, transformError: undefined, sealedTransformError: sealed };
}

export async function openTransformError<Holder extends WithTransformError>(
  orgKeys: OrgKeys,
  owner: Owner,
  holder: Holder,
): Promise<Holder> {
  if (!holder.sealedTransformError) return holder;
  const open = await orgKeys.openerFor([owner]);
  const transformError = open(owner.orgId, holder.sealedTransformError, placeOf(owner))?.toString();
  return { ...holder, transformError, sealedTransformError: undefined };
}

/** Seals or opens the errors of the deliveries' attempts. */
export async function withTransformErrors<Row extends Owner & { attempts: WithTransformError[] }>(
  change: typeof sealTransformError,
  orgKeys: OrgKeys,
  deliveries: Row[],
): Promise<Row[]> {
  const hasAny = ({ attempts }: Row) =>
    attempts.some((each) => each.transformError ?? each.sealedTransformError);
  if (!deliveries.some(hasAny)) return deliveries;
  return Promise.all(
    deliveries.map(async (row) => ({
      ...row,
      attempts: await Promise.all(row.attempts.map((attempt) => change(orgKeys, row, attempt))),
    })),
  );
}
