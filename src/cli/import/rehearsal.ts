// A dry run: the server's own rules, applied here, and reads in place of writes.
import { fromJson, type JsonObject } from '@bufbuild/protobuf';
import { HooklineError } from '../../../clients/typescript/src/index.js';
import { refusalOf } from '../../api/validate.js';
import { readSettings } from '../../app/settings.js';
import { registry } from '../../contract/descriptors.js';
import { webhookOptions, type WebhookOptions } from '../../contract/gen/webhook-options.js';
import { optionsToMessage } from '../../contract/option-values.js';
import { checkCombination, refuse, tidySettings } from '../../manage/endpoint-checks.js';
import { checkChosenId } from '../../rules/chosen-ids.js';
import { checkCustomHeaders } from '../../rules/custom-headers.js';
import { invalid, notFound, Refusal } from '../../rules/errors.js';
import { checkImportedSecret } from '../../rules/secrets.js';
import { judgeUrl, type UrlAllowances } from '../../rules/url-policy.js';
import { compileSchema, problemOfSchema } from '../../schemas/compile.js';
import { alwaysStoredOptions } from '../../store/endpoint-row.js';
import { MAX_ACTIVE_ENDPOINTS } from '../../store/endpoints.js';
import { OPERATOR_ORG } from '../../store/orgs.js';
import { patiently, type Access } from './access.js';
import type { EndpointItem, EventTypeItem } from './items.js';
import { unless } from './refusals.js';
import { withoutNulls } from './values.js';
import type { Writer } from './writer.js';

function checkContract(messageName: string, fields: object): void {
  const schema = registry.getMessage(`hookline.v1.${messageName}`);
  const refusal = schema && refusalOf(schema, fromJson(schema, withoutNulls(fields) as JsonObject));
  if (refusal) throw refusal;
}

function checkEventType({ name, settings: { description, schema, example } }: EventTypeItem): void {
  checkContract('CreateEventTypeRequest', { name, description, schemaJson: schema, exampleJson: example });
  if (schema === undefined) return;
  const problem = problemOfSchema(schema);
  if (problem) throw invalid('schema_json', problem);
  const violation = example === undefined ? undefined : compileSchema(schema)(example);
  if (violation) throw invalid(`example_json${violation.path}`, violation.message);
}

function checkEndpoint(endpoint: EndpointItem, allowances: UrlAllowances, signatureHeader: string): void {
  const { orgId, uid, secret } = endpoint;
  const options = withoutNulls({ ...endpoint.options, uid }) as WebhookOptions;
  checkContract('CreateWebhookRequest', { ...optionsToMessage(webhookOptions, options), orgId });
  const verdict = judgeUrl(options.url ?? '', allowances);
  if ('refusal' in verdict) throw invalid('url', verdict.refusal);
  const { headers = {}, ...settings } = tidySettings(options);
  if (secret !== undefined) checkImportedSecret(secret);
  const violation = checkCustomHeaders(headers, signatureHeader);
  if (violation) refuse('headers', violation);
  checkCombination(
    { ...alwaysStoredOptions(), ...settings, headerNames: Object.keys(headers) },
    signatureHeader,
  );
}

/** Makes a check refuse as a call would. */
function asCall<Item>(check: (item: Item) => unknown) {
  return async (item: Item) => {
    try {
      await check(item);
      return true;
    } catch (error) {
      throw error instanceof Refusal ? new HooklineError(error.code, error.message, error.details) : error;
    }
  };
}

export function rehearsingWriter({ session, caller, admin }: Access): Writer {
  // The API does not tell what the server allows.
  const { HOOKLINE_ALLOW_PORTS, HOOKLINE_ALLOW_DESTINATIONS } = process.env;
  const { policy } = readSettings({ HOOKLINE_ALLOW_PORTS, HOOKLINE_ALLOW_DESTINATIONS });
  const reader = admin ?? session.hookline;
  /** How many active endpoints each org would have by now. */
  const activeCounts = new Map<string, number>();

  async function countActive(orgId: string): Promise<number> {
    let count = 0;
    for await (const { status } of reader.forOrg(orgId).webhooks.list({ pageSize: 250 }, patiently))
      if (status === 'active') count++;
    return count;
  }

  const activeIn = async (orgId: string) =>
    activeCounts.get(orgId) ?? unless('not_found', countActive(orgId));

  return {
    createOrg: asCall(async ({ id, name }) => {
      checkContract('CreateOrgRequest', { id, name });
      if (id === OPERATOR_ORG) throw invalid('id', 'is reserved for the operator');
      checkChosenId(id, 'id');
      if (caller.org && !admin) throw new Refusal('forbidden', 'This needs the scope org:create');
      if ((await activeIn(id)) !== undefined)
        throw new Refusal('already_exists', 'An org with this id exists');
      activeCounts.set(id, 0);
    }),
    createEventType: asCall(checkEventType),
    updateEventType: asCall(checkEventType),
    createEndpoint: asCall(async (endpoint) => {
      const { orgId, uid, disabled } = endpoint;
      const active = await activeIn(orgId);
      if (active === undefined) throw notFound('org');
      checkEndpoint(endpoint, policy, caller.signatureHeader);
      if (await unless('not_found', session.hookline.forOrg(orgId).webhooks.get(uid, patiently)))
        throw new Refusal('already_exists', 'The org has an endpoint with this uid');
      if (!disabled && active >= MAX_ACTIVE_ENDPOINTS) throw new Refusal('limit_reached', 'The org is full');
      activeCounts.set(orgId, disabled ? active : active + 1);
    }),
    announceSecret: () => Promise.resolve(),
  };
}
