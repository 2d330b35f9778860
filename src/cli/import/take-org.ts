import type { Org, OrgChanges, OrgSettings } from '../../../clients/typescript/src/index.js';
import { retentionOf } from '../../rules/access/org-settings.js';
import { defaultsOf } from '../input/org-settings.js';
import { patiently, readOrg } from './access.js';
import { changeTexts } from './change-text.js';
import { orgDifferences } from './differences.js';
import type { OrgItem, Outcome } from './items.js';
import { unless } from './refusals.js';
import { differsIn, type Taking } from './taking.js';

const NEEDS_ADMIN = 'only the admin key, in HOOKLINE_ADMIN_KEY, can update an org';

async function updateOrg({ access, writer, yes }: Taking, org: OrgItem, stored: Org): Promise<Outcome> {
  const names = org.settings === undefined ? [] : orgDifferences(org, stored);
  const pick = (settings?: OrgSettings | null) =>
    Object.fromEntries(names.map((each) => [each, settings?.[each] ?? null]));
  // An org can be made without a name, but not lose the one that it has.
  const name = org.name || undefined;
  const update: OrgChanges = { name, settings: names.length > 0 ? pick(org.settings) : undefined };
  const changes = [
    ...changeTexts('name', stored.name, name ?? stored.name),
    ...changeTexts('settings', pick(stored.settings), update.settings),
  ];
  if (changes.length === 0) return { result: 'existing', problems: [] };

  const refused = (reason: string): Outcome => ({
    result: 'refused',
    problems: [`Not changed, since ${reason}: ${changes.join('; ')}`],
  });
  if (!access.admin) return refused(NEEDS_ADMIN);
  if (names.includes('retention') && org.settings && !yes) {
    const { retentionMs } = defaultsOf(await access.admin.caller(patiently));
    if (retentionOf(org.settings, retentionMs) < retentionOf(stored.settings, retentionMs))
      return refused('a shorter retention removes events for good, and so needs --yes');
  }
  await writer.updateOrg(stored, update);
  return { result: 'updated', changes, problems: [] };
}

export async function takeOrg(taking: Taking, org: OrgItem): Promise<Outcome> {
  const { access, listings, writer, update } = taking;
  const isKnown = org.id === access.caller.org?.id || (await listings.of(org.id));
  if (!isKnown && (await unless('already_exists', writer.createOrg(org)))) {
    listings.addNew(org.id);
    return { result: 'created', problems: [] };
  }
  if (update && (org.name !== undefined || org.settings !== undefined)) {
    const stored = await readOrg(access, org.id);
    if (stored) return updateOrg(taking, org, stored);
    return { result: 'existing', problems: [], remarks: [`Not compared, since ${NEEDS_ADMIN}`] };
  }
  const stored = org.settings && (await readOrg(access, org.id));
  const names = stored ? orgDifferences(org, stored) : [];
  return { result: 'existing', problems: differsIn(names.map((name) => `settings.${name}`)) };
}
