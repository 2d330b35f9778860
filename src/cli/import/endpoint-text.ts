// What the report says of an endpoint, whether it is made or updated.
import { isShortSecret } from '../../rules/signing/secrets.js';
import { shellWord } from '../terminal/shell-word.js';
import type { EndpointItem } from './items.js';
import { thoseThatHold } from './values.js';

export const ORG_IS_FULL = 'its org has as many active endpoints as it may';
export const HAS_NO_SECRET =
  'it has no secret, and its receiver does not know a new one (--new-secrets makes such endpoints active)';

/** Whether a receiver would notice a secret that it does not know. EventBridge has no place for a signature. */
export const needsSecret = ({ checksNoSignature, options }: EndpointItem) =>
  !checksNoSignature && !options.destination?.eventBridge;

/** On what has just been set. */
export function remarksOn({ orgId, uid, secret, options }: EndpointItem): string[] {
  const target = `${shellWord(uid)} --org ${shellWord(orgId)}`;
  return thoseThatHold({
    // Only a hash of the first token is kept, and an import that dies could not show it again.
    [`For its pull token, run: hookline webhooks rotate-pull-token ${target}`]: options.pull,
    'Its secret has under 16 characters, and so is easier to guess; rotate it when its receiver can':
      secret !== undefined && isShortSecret(secret),
    [`Its ed25519 key pair is new. For the public key, run: hookline webhooks get ${target}`]:
      options.signatures?.includes('ed25519'),
  });
}
