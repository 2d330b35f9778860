import type { Uses } from '../context.js';
import { hashToken, newPullToken } from '../rules/access/tokens.js';
import { invalid, Refusal } from '../rules/errors.js';
import { retire } from '../rules/signing/rotation.js';
import { checkImportedSecret, newSecret, SECRET_IN_USE } from '../rules/signing/secrets.js';
import type { Lane } from '../store/deliveries/delivery-row.js';
import type { Authored } from './change.js';
import { sealSettings } from './endpoint-settings.js';
import { findEndpoint, saveEndpoint } from './endpoints.js';

export async function rotateSecret(
  context: Uses<'store' | 'policy' | 'clock' | 'newId'>,
  lane: Lane,
  {
    overlapMs,
    secret = newSecret(),
    allowShort,
  }: { overlapMs: number; secret?: string; allowShort?: boolean },
  authored: Authored,
) {
  const { store, clock } = context;
  const current = await findEndpoint(context, lane, authored.session);
  const stored = store.endpoints.credentialsOf(current);
  checkImportedSecret(secret, { allowShort });
  if (secret === stored.secret) throw invalid('secret', SECRET_IN_USE);
  const retiring = retire(stored.secret, stored.retiring, overlapMs, clock.now());
  const fields = {
    ...sealSettings(context, current, { ...stored, secret, retiring }),
    previousSecretExpiresAt: retiring[0] && new Date(Math.max(...retiring.map(({ endsAt }) => endsAt))),
  };
  await store.keptAnswers.dropWithSecretOf(current._id, authored.session);
  const edit = { verb: 'rotate_secret', fields, changedInSecret: ['secret'] };
  return { endpoint: await saveEndpoint(context, current, edit, authored), secret };
}

export async function rotatePullToken(
  context: Uses<'store' | 'clock' | 'newId'>,
  lane: Lane,
  authored: Authored,
) {
  const current = await findEndpoint(context, lane, authored.session);
  if (!current.pull) throw new Refusal('wrong_state', 'Only a pull endpoint has a pull token');
  const pullToken = newPullToken(current._id);
  await context.store.keptAnswers.dropWithSecretOf(current._id, authored.session);
  const edit = {
    verb: 'rotate_pull_token',
    fields: { pullTokenHash: hashToken(pullToken) },
    changedInSecret: ['pullToken'],
  };
  return { endpoint: await saveEndpoint(context, current, edit, authored), pullToken };
}
