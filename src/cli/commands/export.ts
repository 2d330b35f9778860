import { Readable } from 'node:stream';
import type { Command } from 'commander';
import type {
  EventType,
  Hookline,
  HooklineApi,
  Org,
  Webhook,
} from '../../../clients/typescript/src/index.js';
import { webhookOptions } from '../../contract/gen/webhook-options.js';
import { OPERATOR_ORG } from '../../rules/access/org-ids.js';
import { openAccess, patiently, type Access } from '../import/access.js';
import { jsonLine, restForm } from '../terminal/json-line.js';
import { count, note, print } from '../terminal/output.js';

const largePages = { pageSize: 250 };
/** As many quick reads as the server runs at once for one key. */
const ORGS_AT_ONCE = 8;

type ExportedOrg = Pick<Org, 'id'> & Partial<Org>;

/** An option that is not set is written as null, so that the defaults of another installation do not fill it. */
function endpointLine(webhook: Webhook): string {
  const { id, orgId, status } = webhook;
  const fields = restForm({ ...webhook, url: webhook.url || undefined });
  const options = Object.fromEntries(webhookOptions.map(({ name }) => [name, fields[name] ?? null]));
  return jsonLine({ kind: 'endpoint', orgId, id, ...options, disabled: status === 'disabled' });
}

/** What is not set is written as null, so that an update from this line clears it. */
function eventTypeLine({ name, description, schemaJson, exampleJson, validation }: EventType): string {
  const unset = { schema: null, example: null };
  return jsonLine({ kind: 'eventType', name, description, ...unset, schemaJson, exampleJson, validation });
}

/** The operator's org is left out, since only its own keys could import its endpoints. */
async function* orgsOf({ admin, caller, orgId }: Access): AsyncGenerator<ExportedOrg> {
  if (orgId !== undefined)
    yield admin ? await admin.orgs.get(orgId, patiently) : { ...caller.org, id: orgId };
  else if (admin)
    for await (const org of admin.orgs.list(largePages, patiently)) if (org.id !== OPERATOR_ORG) yield org;
}

async function endpointsOldestFirst(org: HooklineApi): Promise<Webhook[]> {
  const endpoints: Webhook[] = [];
  for await (const endpoint of org.webhooks.list(largePages, patiently)) endpoints.push(endpoint);
  return endpoints.reverse();
}

/** Reads a few orgs ahead, and gives them in the order in which they came. */
function withEndpoints(
  orgs: AsyncIterable<ExportedOrg>,
  reader: Hookline,
): AsyncIterable<ExportedOrg & { endpoints: Webhook[] }> {
  return Readable.from(orgs).map(
    async (org: ExportedOrg) => ({ ...org, endpoints: await endpointsOldestFirst(reader.forOrg(org.id)) }),
    { concurrency: ORGS_AT_ONCE },
  );
}

async function exportAll(access: Access): Promise<void> {
  const { admin, caller, orgId, session } = access;
  if (!admin && !caller.scopes.includes('webhook:manage'))
    throw new Error(
      'Exporting needs the admin key or a key with webhook:manage, since others read URLs masked.',
    );
  if (!admin && orgId === undefined)
    throw new Error(
      'Exporting every org needs the admin key: set HOOKLINE_ADMIN_KEY, or name one org with --org.',
    );
  const reader = admin ?? session.hookline;
  if ((admin ? await admin.caller() : caller).hideData)
    throw new Error('Exporting needs a key without hideData, since that reads URLs masked and no filters.');
  if (orgId === undefined)
    for await (const type of reader.eventTypes.list({}, patiently)) await print(eventTypeLine(type));
  // A service key cannot read an org, and so cannot say that it has no settings.
  const noSettings = (admin ?? caller.org) ? null : undefined;
  let exported = 0;
  for await (const { id, name, settings = noSettings, endpoints } of withEndpoints(orgsOf(access), reader)) {
    await print(jsonLine({ kind: 'org', id, name, settings }), ...endpoints.map(endpointLine));
    exported += endpoints.length;
  }
  note(`Exported ${count(exported, 'endpoint')}, without secrets, pull tokens or the values of headers.`);
}

export function addExport(program: Command): void {
  program
    .command('export')
    .description('print the event types, orgs and endpoints as JSON Lines, without any secret')
    .action(async (_: unknown, command: Command) => exportAll(await openAccess(command)));
}
