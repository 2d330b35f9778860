import type { Query } from '../../shared/rest/request.js';
import type { DisabledReason } from '../../shared/rest/types.js';
import type { OperationAction, OperationRequest } from '../rest/types.js';

/** The form of a new operation, as it is typed. */
export interface Draft {
  action: OperationAction;
  includeMissed: boolean;
  texts: Query;
}

const ofEvents = ['orgId', 'eventType', 'tag', 'since', 'until'];

/** The server refuses any other. */
export const fieldsOf: Record<OperationAction, string[]> = {
  resend: [...ofEvents, 'webhookId', 'host'],
  enable: ['orgId', 'webhookId', 'host', 'disabledReason', 'since', 'until', 'keyId'],
  cancel: ofEvents,
  erase: ofEvents,
};

/** With an endpoint's id, missed events include those that were never routed to it, which takes a link with the data. */
export const mayIncludeMissed = ({ action, texts }: Draft, seesData: boolean) =>
  action === 'resend' && (seesData || !texts.webhookId?.trim());

/** Leaves out what was typed for another action, and is hidden now. */
export function requestOf(draft: Draft, seesData: boolean): OperationRequest {
  const { action, includeMissed, texts } = draft;
  const given = (name: string) => (fieldsOf[action].includes(name) && texts[name]?.trim()) || undefined;
  return {
    action,
    filter: {
      orgId: given('orgId'),
      webhookId: given('webhookId'),
      host: given('host'),
      eventType: given('eventType'),
      tag: given('tag'),
      disabledReason: given('disabledReason') as DisabledReason | undefined,
      since: given('since'),
      until: given('until'),
    },
    includeMissed: includeMissed && mayIncludeMissed(draft, seesData),
    keyId: given('keyId'),
  };
}
