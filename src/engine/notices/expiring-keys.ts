import type { Uses } from '../../context.js';
import { publicOrgId } from '../../rules/access/org-ids.js';
import { after, DAY } from '../../rules/time.js';
import type { Key } from '../../store/access/keys.js';
import { OPERATOR_ORG } from '../../store/access/orgs.js';
import { keyPrefixAbout } from '../../store/access/purges.js';
import { chunksOf } from '../../support/chunks.js';
import type { Intake } from '../intake/intake.js';
import { raise } from './announce.js';

const WARNING_MS = 7 * DAY;
const BATCH = 200;

function aboutKey({ _id: keyId, orgId, name, expiresAt }: Key, webhookCount: number) {
  return {
    orgId: OPERATOR_ORG,
    type: 'hookline.key.expiring',
    dataJson: JSON.stringify({ orgId: orgId && publicOrgId(orgId), keyId, name, expiresAt, webhookCount }),
    idempotencyKey: `${keyPrefixAbout(orgId ?? '')}${keyId}/expiring`,
  };
}

/**
 * Tells the operator, once, of each key whose expiry will soon disable endpoints. A key without endpoints is looked at
 * again later.
 */
export async function announceExpiringKeys(
  { store, clock }: Uses<'store' | 'clock'>,
  intake: Intake,
): Promise<false> {
  const expiring = await store.keys.expiringUnannounced(clock.now(), after(clock.now(), WARNING_MS));
  for (const keys of chunksOf(expiring, BATCH)) {
    const counts = await store.keyBindings.countBoundTo(keys);
    const holding = keys.filter(({ _id }) => counts.has(_id));
    await raise(
      intake,
      holding.map((key) => aboutKey(key, counts.get(key._id) ?? 0)),
    );
    for (const { _id } of holding) await store.keys.update(_id, { expiryAnnounced: true });
  }
  return false;
}
