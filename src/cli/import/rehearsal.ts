// A dry run: the server's own rules, applied here, and reads in place of writes.
import { fromJson, type JsonObject } from '@bufbuild/protobuf';
import { HooklineError, type Caller } from '../../../clients/typescript/src/index.js';
import { refusalOf } from '../../api/pipeline/validate.js';
import { readSettings } from '../../app/settings/settings.js';
import type { Uses } from '../../context.js';
import { registry } from '../../contract/descriptors.js';
import { webhookOptions } from '../../contract/gen/webhook-options.js';
import { optionsFromMessage, optionsToMessage } from '../../contract/option-values.js';
import { checkCombination, checkTransform, refuse } from '../../manage/endpoint-checks.js';
import { checkedSettings, type EndpointSettings } from '../../manage/endpoint-settings.js';
import { maxEndpointsOf } from '../../rules/access/org-settings.js';
import { invalid, notFound, Refusal } from '../../rules/errors.js';
import { checkChosenId } from '../../rules/input/chosen-ids.js';
import { checkCustomHeaders } from '../../rules/network/custom-headers.js';
import { readOwnCertificates } from '../../rules/network/own-certificates.js';
import { readReceiverAuth } from '../../rules/signing/receiver-auth.js';
import { checkImportedSecret } from '../../rules/signing/secrets.js';
import { compileSchema, problemOfSchema } from '../../sandbox/schemas/compile.js';
import { ThreadPool } from '../../sandbox/thread-pool.js';
import { OPERATOR_ORG } from '../../store/access/orgs.js';
import { alwaysStoredOptions } from '../../store/endpoints/endpoint-row.js';
import { checkSettings } from '../input/org-settings.js';
import { note } from '../terminal/output.js';
import { patiently, readOrg, type Access } from './access.js';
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

/** The checks of a registration, in the server's order. */
async function checkEndpoint(
  context: Uses<'policy' | 'pool'>,
  { orgId, uid, secret, options }: EndpointItem,
): Promise<void> {
  const { policy } = context;
  const message = optionsToMessage(webhookOptions, withoutNulls({ ...options, uid }));
  checkContract('CreateWebhookRequest', { ...message, orgId });
  const given: EndpointSettings = {
    ...alwaysStoredOptions(),
    ...optionsFromMessage(webhookOptions, message),
  };
  const { headers, auth, tls, ...settings } = checkedSettings(context, { ...given, redacted: given }, given);
  await checkTransform(context, orgId, given.transform);
  if (secret !== undefined) checkImportedSecret(secret, { allowShort: true });
  const violation = checkCustomHeaders(headers, policy.signatureHeader);
  if (violation) refuse('headers', violation);
  if (auth) readReceiverAuth(auth, policy);
  if (tls) readOwnCertificates(tls, new Date());
  checkCombination(
    { ...settings, headerNames: Object.keys(headers), redacted: { auth, tls } },
    policy.signatureHeader,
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

export function rehearsingWriter(access: Access): Writer {
  const { session, caller, admin } = access;
  // The API does not tell what the server allows.
  const { HOOKLINE_ALLOW_PORTS, HOOKLINE_ALLOW_DESTINATIONS } = process.env;
  const { policy } = readSettings({ HOOKLINE_ALLOW_PORTS, HOOKLINE_ALLOW_DESTINATIONS });
  const context = {
    policy: { ...policy, signatureHeader: caller.signatureHeader },
    // It starts a thread only for a transform, and an idle one does not keep the process alive.
    pool: new ThreadPool((error) => note(`An idle thread failed: ${String(error)}`)),
  };
  const reader = admin ?? session.hookline;
  /** For how many more active endpoints each org would have room by now. */
  const rooms = new Map<string, number>();

  async function readRoom(orgId: string): Promise<number> {
    let count = 0;
    for await (const { status } of reader.forOrg(orgId).webhooks.list({ pageSize: 250 }, patiently))
      if (status === 'active') count++;
    return maxEndpointsOf((await readOrg(access, orgId))?.settings) - count;
  }

  const roomIn = async (orgId: string) => rooms.get(orgId) ?? unless('not_found', readRoom(orgId));
  let adminCaller: Promise<Caller> | undefined;

  return {
    createOrg: asCall(async ({ id, name, settings }) => {
      checkContract('CreateOrgRequest', { id, name, settings });
      if (id === OPERATOR_ORG) throw invalid('id', 'is reserved for the operator');
      checkChosenId(id, 'id');
      if (caller.org && !admin) throw new Refusal('forbidden', 'This needs the scope org:create');
      if (settings && admin) checkSettings(settings, await (adminCaller ??= admin.caller(patiently)));
      if ((await roomIn(id)) !== undefined) throw new Refusal('already_exists', 'An org with this id exists');
      rooms.set(id, maxEndpointsOf(settings));
    }),
    createEventType: asCall(checkEventType),
    updateEventType: asCall(checkEventType),
    createEndpoint: asCall(async (endpoint) => {
      const { orgId, uid, disabled } = endpoint;
      const room = await roomIn(orgId);
      if (room === undefined) throw notFound('org');
      await checkEndpoint(context, endpoint);
      if (await unless('not_found', session.hookline.forOrg(orgId).webhooks.get(uid, patiently)))
        throw new Refusal('already_exists', 'The org has an endpoint with this uid');
      if (!disabled && room <= 0) throw new Refusal('limit_reached', 'The org is full');
      rooms.set(orgId, disabled ? room : room - 1);
    }),
    announceSecret: () => Promise.resolve(),
  };
}
