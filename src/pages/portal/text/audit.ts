// The audit trail in a customer's words.
import { arrayItems, objectMembers } from '../../../rules/json/json-text.js';
import { REDACTED } from '../../shared/rest/client.js';
import type { Actor, AuditEntry, DisabledReason } from '../../shared/rest/types.js';
import { formatTime } from '../../shared/text/format.js';
import { labelOf } from '../../shared/text/refusals.js';
import { disabledReasons } from './disabled-reasons.js';

const deeds: Record<string, string> = {
  'webhook.create': 'Endpoint added',
  'webhook.update': 'Endpoint edited',
  'webhook.delete': 'Endpoint deleted',
  'webhook.enable': 'Endpoint enabled',
  'webhook.disable': 'Endpoint disabled',
  'webhook.pause': 'Endpoint paused',
  'webhook.resume': 'Endpoint resumed',
  'webhook.rotate_secret': 'Signing secret rotated',
  'webhook.rotate_pull_token': 'Pull token replaced',
  'webhook.replay': 'Replay requested',
  'webhook.recover': 'Recovery started',
  'delivery.retry': 'Retry requested',
  'delivery.skip': 'Delivery skipped',
  'event.cancel': 'Event cancelled',
  'event.erase': 'Event erased',
  'event.read': 'Event data read',
  'operation.resend': 'Recovery started',
  'operation.enable': 'Enabling of endpoints started',
  'operation.cancel': 'Cancelling of events started',
  'operation.erase': 'Erasing of events started',
  'operation.stop': 'Bulk action stopped',
  'key.create': 'API key created',
  'key.update': 'API key edited',
  'key.roll': 'API key’s token replaced',
  'key.revoke': 'API key revoked',
  'org.create': 'Account set up for webhooks',
  'org.update': 'Account edited',
  'org.restore': 'Account restored',
  'org.pause': 'All endpoints paused',
  'org.resume': 'Pause of all endpoints lifted',
  'portal_link.create': 'Link to this page made',
};

export const deedOf = ({ action }: AuditEntry) => deeds[action] ?? 'Something was changed';

/** The kind and the id of what an entry is about. An operation on one endpoint is about that endpoint. */
export function subjectOf({ action, resourceId = '', changes }: AuditEntry): { kind?: string; id: string } {
  const webhookId = changes.find(({ field }) => field === 'webhookId')?.after;
  return webhookId
    ? { kind: 'webhook', id: JSON.parse(webhookId) as string }
    : { kind: action.split('.')[0], id: resourceId };
}

export function whoIs({ kind, keyId, label }: Actor): string {
  if (kind === 'link') return label ?? 'someone on this page';
  return kind === 'key' ? `the API key …${keyId?.slice(-6)}` : 'our team';
}

const labels: Record<string, string> = {
  actor: 'Made for',
  keyId: 'API key',
  secret: 'Signing secret',
  thin: 'Sent without data',
  pull: 'Pulls its messages',
  uid: 'Your ID for it',
  webhookId: 'Endpoint ID',
  since: 'From',
  until: 'Until',
  includeMissed: 'Includes events that were never sent',
  previousSecretExpiresAt: 'Earlier secret signs until',
  nextAttemptAt: 'Next attempt',
  replayed: 'Deliveries replayed',
};

/** These repeat the entry's own time, or mean nothing to a customer. */
const unshown = ['pausedAt', 'cancelledAt', 'erasedAt', 'revokedAt', 'tagHash'];

const isBlank = (text?: string) =>
  text === undefined || ['""', '[]', '{}', 'false', '"envelope"'].includes(text);

function inWords(field: string, text: string): string {
  if (field === 'filter') return text;
  if (text === 'true' || text === 'false') return text === 'true' ? 'on' : 'off';
  if (text.startsWith('"')) {
    const value = JSON.parse(text) as string;
    if (field === 'disabledReason') return disabledReasons[value as DisabledReason].why;
    if (/(At|Until|^since|^until)$/.test(field)) return formatTime(value);
    return value === REDACTED ? 'hidden' : value;
  }
  const members = objectMembers(text)?.filter(([, value]) => !isBlank(value));
  const keepsNames = field === 'headers' || field === 'metadata' || field === 'customSignature';
  const parts =
    members?.map(([name, value]) => `${keepsNames ? name : labelOf(name)}: ${inWords('', value)}`) ??
    arrayItems(text)?.map((item) => inWords('', item));
  return parts ? parts.join(', ') : text;
}

/** An entry's changes under the page's labels, without the options that something new or deleted did not have. */
export function changesOf({ changes }: AuditEntry): AuditEntry['changes'] {
  return changes
    .filter(({ field, before, after }) => !unshown.includes(field) && !(isBlank(before) && isBlank(after)))
    .map(({ field, before, after }) => {
      const label = labels[field] ?? labelOf(field);
      if (before === after) return { field: label, after: 'a hidden value was replaced' };
      const read = (text?: string) =>
        text && (inWords(field, text) || (field === 'eventTypes' ? 'all' : undefined));
      return { field: label, before: read(before), after: read(after) };
    });
}
