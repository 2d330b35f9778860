// Names are looked up for each answer, so that they are the present ones. Concurrent look-ups share one read.
import type { Uses } from '../../context.js';
import type * as control from '../../contract/gen/hookline/v1/control.js';
import { publicOrgId } from '../../rules/access/org-ids.js';
import type { Actor } from '../../store/access/audit.js';
import { given } from '../call.js';
import type { Caller } from '../pipeline/authenticate.js';
import { toEnum } from './enums.js';

export async function orgNameOf({ store }: Uses<'store'>, orgId: string): Promise<string | undefined> {
  return given((await store.orgs.get(orgId))?.name);
}

/** A row about an org, with the org's public id and its name. */
export async function nameOrg<Row extends { orgId: string }>(context: Uses<'store'>, row: Row) {
  return { ...row, orgId: publicOrgId(row.orgId), orgName: await orgNameOf(context, row.orgId) };
}

/** The holder of a portal link is not to learn the names of keys. */
export async function actorMessage(
  { store }: Uses<'store'>,
  { kind, keyId, label }: Actor,
  reader: Caller,
): Promise<control.Actor> {
  const key = keyId === undefined || reader.kind === 'link' ? undefined : await store.keys.withId(keyId);
  return { kind: toEnum('ACTOR_KIND', kind), keyId, label, keyName: given(key?.name) };
}
