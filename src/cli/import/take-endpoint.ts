import type { Webhook } from '../../../clients/typescript/src/index.js';
import { newSecret } from '../../rules/signing/secrets.js';
import { clientFor, patiently } from './access.js';
import { endpointDifferences } from './differences.js';
import { HAS_NO_SECRET, needsSecret, ORG_IS_FULL, remarksOn } from './endpoint-text.js';
import type { EndpointItem, Outcome } from './items.js';
import { hasCode, settingAtFault, unless } from './refusals.js';
import { differsIn, type Taking } from './taking.js';
import { updateEndpoint } from './update-endpoint.js';
import { withoutWithheld } from './withheld.js';

/** Without one of these an endpoint goes nowhere, or gets more than it asked for once it is enabled. */
const INDISPENSABLE_OPTIONS = ['url', 'destination', 'eventTypes', 'channels'];

function find({ access }: Taking, { orgId }: EndpointItem, id: string): Promise<Webhook | undefined> {
  return unless('not_found', clientFor('endpoint', access).forOrg(orgId).webhooks.get(id, patiently));
}

/** Says again why it is disabled, since the run that made it may have died before it could. */
function existing(endpoint: EndpointItem, stored: Webhook): Outcome {
  const problems = differsIn(endpointDifferences(endpoint, stored));
  if (stored.status === 'active') {
    if (endpoint.disabled) problems.push('Exists, and is active');
  } else if (endpoint.obstacles.length > 0)
    problems.push(`Exists, and is disabled: ${endpoint.obstacles.join('; ')}`);
  else if (!endpoint.disabled) problems.push('Exists, and is disabled');
  return { result: 'existing', problems };
}

const hindered = (endpoint: EndpointItem, obstacle: string): EndpointItem => ({
  ...endpoint,
  obstacles: [...endpoint.obstacles, obstacle],
});

/** The endpoint without the option, or the one header, that was refused. Nothing if it cannot do without. */
function withoutRefused(endpoint: EndpointItem, error: unknown): EndpointItem | undefined {
  const fault = settingAtFault(error);
  const given = Object.entries(endpoint.options);
  if (!fault || INDISPENSABLE_OPTIONS.includes(fault.name)) return;
  if (!given.some(([name, value]) => name === fault.name && value)) return;
  const headers = Object.entries(endpoint.options.headers ?? {});
  const others = headers.filter(([name]) => name !== fault.member);
  const kept = fault.name === 'headers' && others.length < headers.length ? Object.fromEntries(others) : null;
  const options = { ...endpoint.options, [fault.name]: kept };
  return hindered({ ...endpoint, options }, `left out ${fault.reason}`);
}

async function create(taking: Taking, endpoint: EndpointItem): Promise<Outcome> {
  const { obstacles } = endpoint;
  try {
    await taking.writer.createEndpoint({
      ...endpoint,
      disabled: endpoint.disabled === true || obstacles.length > 0,
    });
    return {
      result: 'created',
      problems: obstacles.length > 0 ? [`Made disabled: ${obstacles.join('; ')}`] : [],
      remarks: remarksOn(endpoint),
    };
  } catch (error) {
    if (hasCode(error, 'limit_reached') && obstacles.length === 0)
      return create(taking, hindered(endpoint, ORG_IS_FULL));
    const stored = hasCode(error, 'already_exists') && (await find(taking, endpoint, endpoint.uid));
    if (stored) return existing(endpoint, stored);
    const reduced = taking.source.isForeign && withoutRefused(endpoint, error);
    if (reduced) return create(taking, reduced);
    throw error;
  }
}

/** Asks the server only if the org's listing cannot tell. */
async function findListed(taking: Taking, endpoint: EndpointItem, id: string | undefined) {
  if (!id) return undefined;
  const listed = await taking.listings.of(endpoint.orgId);
  return listed?.byName.get(id) ?? (listed?.isWhole ? undefined : find(taking, endpoint, id));
}

export async function takeEndpoint(taking: Taking, given: EndpointItem): Promise<Outcome> {
  const { orgId, exportedId, uid, id } = given;
  const endpoint = withoutWithheld(given);
  const original = await findListed(taking, given, exportedId);
  // What another sender has and Hookline lacks may have been put right by hand, which an update would undo.
  if (taking.update && !(taking.source.isForeign && endpoint.obstacles.length > 0)) {
    const stored =
      original ?? (await findListed(taking, given, uid)) ?? (await findListed(taking, given, id));
    if (stored) return updateEndpoint(taking, given, stored);
  }
  if (original) return existing(endpoint, original);
  const namesake = (await taking.listings.of(orgId))?.byName.get(uid);
  if (endpoint.secret !== undefined || !needsSecret(endpoint))
    return namesake ? existing(endpoint, namesake) : create(taking, endpoint);

  const secretless = taking.newSecrets ? endpoint : hindered(endpoint, HAS_NO_SECRET);
  const stored = namesake ?? (await find(taking, endpoint, uid));
  if (stored) return existing(endpoint.disabled ? endpoint : secretless, stored);
  // The secret is made here and shown first, so that no crash leaves an endpoint whose secret nobody has seen.
  const withSecret = { ...secretless, secret: newSecret() };
  await taking.writer.announceSecret(withSecret);
  const outcome = await create(taking, withSecret);
  if (outcome.result === 'existing')
    outcome.problems.push('Another run made it meanwhile, with the secret which that run printed');
  return outcome;
}
