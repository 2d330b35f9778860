import type { Uses } from '../../context.js';

/** For what is read across orgs. A deleted org's rows stay through its grace, and then until the purge reaches them. */
export async function withoutDeletedOrgs<Row extends { orgId?: string }>(
  { store }: Uses<'store'>,
  rows: Row[],
  searchedOrgId?: string,
): Promise<Row[]> {
  if (searchedOrgId !== undefined) return rows;
  const live = new Set(await store.orgs.existing(rows.flatMap(({ orgId }) => orgId ?? [])));
  return rows.filter(({ orgId }) => orgId === undefined || live.has(orgId));
}
