// The server's own rules, applied here for a dry run. Each check throws what the call would be refused with.
import { fromJson, type JsonObject } from '@bufbuild/protobuf';
import type { Webhook } from '../../../clients/typescript/src/index.js';
import { refusalOf } from '../../api/pipeline/validate.js';
import type { Uses } from '../../context.js';
import { REDACTED } from '../../contract/credentials.js';
import { registry } from '../../contract/descriptors.js';
import { webhookOptions } from '../../contract/gen/webhook-options.js';
import { mapValues, optionsToMessage } from '../../contract/option-values.js';
import { checkGivenCombination, checkTransform, refuse } from '../../manage/endpoint-checks.js';
import { requireAllowedKind, requireSecrets, urlOfDestination } from '../../manage/endpoint-destination.js';
import {
  checkedSettings,
  refuseCarryingCredentials,
  type EndpointSettings,
} from '../../manage/endpoint-settings.js';
import { invalid } from '../../rules/errors.js';
import { checkCustomHeaders } from '../../rules/network/custom-headers.js';
import { readOwnCertificates } from '../../rules/network/own-certificates.js';
import { readReceiverAuth } from '../../rules/signing/receiver-auth.js';
import { checkImportedSecret } from '../../rules/signing/secrets.js';
import { compileSchema, problemOfSchema } from '../../sandbox/schemas/compile.js';
import { alwaysStoredOptions } from '../../store/endpoints/endpoint-row.js';
import type { EndpointItem, EndpointOptions, EventTypeItem } from './items.js';
import { optionsOf, storedForm, withoutNulls } from './values.js';

type Context = Uses<'policy' | 'pool'>;

export function checkContract(messageName: string, fields: object): void {
  const schema = registry.getMessage(`hookline.v1.${messageName}`);
  const refusal = schema && refusalOf(schema, fromJson(schema, withoutNulls(fields) as JsonObject));
  if (refusal) throw refusal;
}

export function checkEventType({ name, settings: { description, schema, example } }: EventTypeItem): void {
  checkContract('CreateEventTypeRequest', { name, description, schemaJson: schema, exampleJson: example });
  if (typeof schema !== 'string') return;
  const problem = problemOfSchema(schema);
  if (problem) throw invalid('schema_json', problem);
  const violation = typeof example === 'string' ? compileSchema(schema)(example) : undefined;
  if (violation) throw invalid(`example_json${violation.path}`, violation.message);
}

export const checkSecret = (secret: string) => {
  checkImportedSecret(secret, { allowShort: true });
};

const messageOf = (options: object) => optionsToMessage(webhookOptions, withoutNulls(options));

function checkCredentials({ policy }: Context, { headers, auth, tls }: Partial<EndpointSettings>): void {
  const violation = headers && checkCustomHeaders(headers, policy.signatureHeader);
  if (violation) refuse('headers', violation);
  if (auth) readReceiverAuth(auth, policy);
  // Only the server has a key that is kept, to check a certificate against.
  if (tls && tls.clientKey !== REDACTED) readOwnCertificates(tls, new Date());
}

/** In the server's order. */
export async function checkRegistration(context: Context, endpoint: EndpointItem): Promise<void> {
  const { orgId, uid, secret, options } = endpoint;
  checkContract('CreateWebhookRequest', { ...messageOf({ ...options, uid }), orgId });
  const given: EndpointSettings = { ...alwaysStoredOptions(), ...storedForm({ ...options, uid }) };
  requireAllowedKind(given.destination, context.policy);
  const settings = checkedSettings(context, { ...given, redacted: given }, given);
  await checkTransform(context, orgId, given.transform);
  if (secret !== undefined) checkSecret(secret);
  checkCredentials(context, settings);
  checkGivenCombination(settings, context.policy.signatureHeader);
}

export async function checkUpdate(
  context: Context,
  webhook: Webhook,
  changes: EndpointOptions,
): Promise<void> {
  const { orgId, id } = webhook;
  checkContract('UpdateWebhookRequest', { ...messageOf(changes), orgId, id });
  const stored: EndpointSettings = { ...alwaysStoredOptions(), ...optionsOf(webhook) };
  const values = { ...alwaysStoredOptions(), ...storedForm(changes) };
  const given = mapValues(changes, (_, name) => values[name as keyof typeof values]);
  const settings = checkedSettings(
    context,
    { ...stored, redacted: stored },
    given as Partial<EndpointSettings>,
  );
  await checkTransform(context, orgId, settings.transform);
  const destinationUrl = stored.destination && urlOfDestination(stored.destination);
  refuseCarryingCredentials({ ...stored, destinationUrl }, stored, { settings, byLink: false });
  checkCredentials(context, settings);
  checkGivenCombination({ ...stored, ...settings }, context.policy.signatureHeader);
  if (webhook.status === 'active') requireSecrets({ redacted: { destination: settings.destination } });
}
