import type {
  EventType,
  NewWebhook,
  Org,
  OrgChanges,
  Webhook,
} from '../../../clients/typescript/src/index.js';
import { rawJson } from '../../../clients/typescript/src/json.js';
import { isShortSecret, SECRET_IN_USE } from '../../rules/signing/secrets.js';
import { print } from '../terminal/output.js';
import { clientFor, patiently, type Access } from './access.js';
import type { EndpointItem, EndpointOptions, EventTypeItem, OrgItem } from './items.js';
import { isRefusal } from './refusals.js';
import { withoutNulls } from './values.js';

/** Every change that an import makes. Each is refused as the API refuses it. */
export interface Writer {
  createOrg(org: OrgItem): Promise<unknown>;
  updateOrg(stored: Org, changes: OrgChanges): Promise<unknown>;
  createEventType(type: EventTypeItem): Promise<unknown>;
  updateEventType(type: EventTypeItem, stored: EventType): Promise<unknown>;
  createEndpoint(endpoint: EndpointItem): Promise<unknown>;
  updateEndpoint(stored: Webhook, changes: EndpointOptions): Promise<unknown>;
  setStatus(stored: Webhook, status: Webhook['status']): Promise<unknown>;
  /** False if it is the one in use, and nothing if that cannot be known. */
  setSecret(stored: Webhook, secret: string): Promise<boolean | undefined>;
  announceSecret(endpoint: EndpointItem): Promise<void>;
}

const asJson = (text: string | null | undefined) => (typeof text === 'string' ? rawJson(text) : text);

const settingsOf = ({ settings }: EventTypeItem) => ({
  ...settings,
  schema: asJson(settings.schema),
  example: asJson(settings.example),
});

export function serverWriter(access: Access): Writer {
  const catalog = () => clientFor('eventType', access).eventTypes;
  const webhooksOf = (orgId: string) => clientFor('endpoint', access).forOrg(orgId).webhooks;
  return {
    createOrg: ({ id, name, settings }) =>
      clientFor('org', access).orgs.create({ id, name, settings: settings ?? undefined }, patiently),
    updateOrg: ({ id }, changes) => clientFor('orgSettings', access).orgs.update(id, changes, patiently),
    createEventType: (type) =>
      catalog().create({ name: type.name, ...withoutNulls(settingsOf(type)) }, patiently),
    updateEventType: (type) => catalog().update(type.name, settingsOf(type), patiently),
    createEndpoint({ orgId, uid, secret, disabled, options }) {
      const allowShortSecret = (secret !== undefined && isShortSecret(secret)) || undefined;
      const filter = asJson(options.filter);
      const webhook = { ...options, filter, uid, secret, allowShortSecret, disabled } as NewWebhook;
      return webhooksOf(orgId).create(webhook, patiently);
    },
    updateEndpoint: ({ orgId, id }, changes) =>
      webhooksOf(orgId).update(id, { ...changes, filter: asJson(changes.filter) }, patiently),
    setStatus: ({ orgId, id }, status) =>
      webhooksOf(orgId)[status === 'active' ? 'enable' : 'disable'](id, patiently),
    async setSecret({ orgId, id }, secret) {
      try {
        await webhooksOf(orgId).rotateSecret(
          id,
          { secret, allowShortSecret: isShortSecret(secret) },
          patiently,
        );
        return true;
      } catch (error) {
        if (isRefusal(error) && error.details[0]?.message === SECRET_IN_USE) return false;
        throw error;
      }
    },
    announceSecret: ({ orgId, uid, secret, options: { url } }) =>
      print(JSON.stringify({ orgId, uid, url, secret })),
  };
}
