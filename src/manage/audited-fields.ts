// What the audit trail shows of each kind of resource. Fields are named one by one, so that no secret gets in.
import { REDACTED } from '../contract/credentials.js';
import { webhookOptions } from '../contract/gen/webhook-options.js';
import type { Values } from '../contract/option-values.js';
import { pauseTimes } from '../rules/delivery/pause.js';
import { withMaskedUrls } from '../rules/network/masked-url.js';
import type { Key } from '../store/access/keys.js';
import { disabledReasonOf, readableOptionsOf, type Endpoint } from '../store/endpoints/endpoint-row.js';
import type { EventType } from '../store/events/event-types.js';
import { JsonText, type AuditedFields } from './audit.js';

export function auditedFieldsOfEndpoint(endpoint: Endpoint, now: Date): AuditedFields {
  const options = withMaskedUrls(readableOptionsOf(endpoint)) as unknown as Values;
  const disabledReason = disabledReasonOf(endpoint, now);
  return {
    ...Object.fromEntries(
      webhookOptions.map(({ name, type }) => {
        if (type === 'json') return [name, new JsonText(options[name] as string | undefined)];
        return [name, type === 'boolean' ? (options[name] ?? false) : options[name]];
      }),
    ),
    url: endpoint.url ? options.url : undefined,
    secret: REDACTED,
    pullToken: endpoint.pull && REDACTED,
    previousSecretExpiresAt: endpoint.previousSecretExpiresAt,
    status: disabledReason ? 'disabled' : 'active',
    disabledReason,
    keyId: endpoint.keyId,
    ...pauseTimes(endpoint.pause, now),
  };
}

export function auditedFieldsOfKey({ name, scopes, hideData, expiresAt, revokedAt }: Key): AuditedFields {
  return { name, scopes, hideData, expiresAt, revokedAt, token: REDACTED };
}

export function auditedFieldsOfEventType({
  description,
  schema,
  example,
  validation = 'enforce',
}: EventType): AuditedFields {
  return { description, schema: new JsonText(schema), example: new JsonText(example), validation };
}
