import type { DisabledReason } from '../../shared/rest/types.js';
import { plural } from '../../shared/text/format.js';
import type { Actor, OperationAction } from '../rest/types.js';

interface ActionText {
  verb: string;
  one: string;
  many: string;
  /** What the operator should know before confirming. */
  effect: string;
}

export const actions: Record<OperationAction, ActionText> = {
  resend: {
    verb: 'Resend',
    one: 'delivery',
    many: 'deliveries',
    effect:
      'Failed deliveries start afresh and waiting ones are sent now. Those of disabled endpoints are skipped.',
  },
  enable: {
    verb: 'Enable',
    one: 'endpoint',
    many: 'endpoints',
    effect:
      'Disabled endpoints get new events again. One is skipped if its key has ended, or if its org has as many active ones as it may.',
  },
  cancel: {
    verb: 'Cancel',
    one: 'event',
    many: 'events',
    effect: 'Waiting deliveries end, and nothing can send a cancelled event again. This cannot be undone.',
  },
  erase: {
    verb: 'Erase',
    one: 'event',
    many: 'events',
    effect: 'An erased event is cancelled, and its data and tags are removed. This cannot be undone.',
  },
};

export const isFinal = (action: OperationAction) => action === 'cancel' || action === 'erase';

/** Such as "Resend deliveries". */
export const nameOf = (action: OperationAction) => `${actions[action].verb} ${actions[action].many}`;

/** Such as "3 deliveries". */
export const countOf = (action: OperationAction, count: number) =>
  plural(count, actions[action].one, actions[action].many);

export const reasonNames: Record<DisabledReason, string> = {
  failing: 'Failed for five days',
  gone: 'Answered 410 Gone',
  manual: 'Turned off by hand',
  key_revoked: 'Key revoked',
  key_expired: 'Key expired',
  key_scope_removed: 'Key lost its scope',
};

const actorKinds = { admin: 'Admin key', key: 'API key', link: 'Portal link', console: 'Console' };

export function nameActor({ kind, label, keyName }: Actor): string {
  const name = label ?? keyName;
  const issuer = keyName && keyName !== name ? ` (by the key ${keyName})` : '';
  return actorKinds[kind] + (name ? `: ${name}` : '') + issuer;
}
