import { isDeepStrictEqual } from 'node:util';
import type { Uses } from '../context.js';
import type { Values } from '../contract/option-values.js';
import { MAX_ENDPOINTS, maxEndpointsOf } from '../rules/access/org-settings.js';
import { hashToken, newPullToken } from '../rules/access/tokens.js';
import { notFound, Refusal } from '../rules/errors.js';
import { checkImportedSecret, newSecret } from '../rules/signing/secrets.js';
import { OPERATOR_ORG, type Org } from '../store/access/orgs.js';
import type { Lane } from '../store/deliveries/delivery-row.js';
import { disabledPeriodsOf } from '../store/deliveries/missed.js';
import { responseKeyringOf } from '../store/deliveries/response-key.js';
import {
  addressOf,
  disabledReasonOf,
  etagOf,
  laneAt,
  requireActive,
  type Endpoint,
} from '../store/endpoints/endpoint-row.js';
import { isDuplicateKey } from '../store/mongo/errors.js';
import type { Transaction } from '../store/mongo/queries.js';
import { record } from './audit.js';
import { auditedFieldsOfEndpoint } from './audited-fields.js';
import type { Authored, Change } from './change.js';
import { checkCombination } from './endpoint-checks.js';
import {
  refuseChangeOfKind,
  refuseEnablingWithoutSecrets,
  requireAllowedKind,
  requireSecrets,
} from './endpoint-destination.js';
import {
  checkedSettings,
  plainSettings,
  refuseCarryingCredentials,
  sealSettings,
  type EndpointSettings,
  type SettingsUpdate,
} from './endpoint-settings.js';
import { bindingTo, findManagingKey, mayHoldIn } from './keys.js';
import { lockOrg } from './orgs.js';

const SUBSCRIPTION_OPTIONS = ['eventTypes', 'channels', 'filter'];

export async function findEndpoint(
  { store }: Uses<'store'>,
  lane: Lane,
  session?: Transaction,
): Promise<Endpoint> {
  const endpoint = await store.endpoints.get(lane.orgId, lane.endpointId, session);
  if (!endpoint) throw notFound('webhook');
  return endpoint;
}

export async function findActiveEndpoint(
  context: Uses<'store' | 'clock'>,
  lane: Lane,
  session: Transaction,
): Promise<Endpoint> {
  const endpoint = await findEndpoint(context, lane, session);
  requireActive(endpoint, context.clock.now());
  return endpoint;
}

/** Binds an endpoint to a key, as active or not. The caller has locked the org, so racing calls run one after another. */
async function bind(
  context: Uses<'store' | 'clock'>,
  { org, endpointId }: { org: Org; endpointId: string },
  { keyId, disabledAt, hasRoom }: { keyId: string; disabledAt?: Date; hasRoom?: boolean },
  session: Transaction,
) {
  const { store, clock } = context;
  const { _id: orgId, settings } = org;
  const key = await findManagingKey(context, keyId, session);
  if (!mayHoldIn(key, orgId)) {
    const reason = 'so that revoking another key cannot silence them';
    throw new Refusal(
      'forbidden',
      `Only a key of the org "${OPERATOR_ORG}" may hold its endpoints, ${reason}`,
    );
  }
  const binding = { ...bindingTo(key), orgPause: org.pause, orgSettings: settings };
  if (disabledAt) return { ...binding, ...disabledByHand(disabledAt) };

  const active = hasRoom ? [] : await store.endpoints.activeStatusesIn(orgId, clock.now(), session);
  // An endpoint that is active stays so, even if the limit has been lowered.
  if (active.length >= maxEndpointsOf(settings) && !active.some(({ _id }) => _id === endpointId)) {
    const limit = `An org holds at most ${maxEndpointsOf(settings)} active endpoints`;
    throw new Refusal('limit_reached', `${limit}; disable or delete one first`);
  }
  return { ...binding, status: 'active', disabledReason: undefined, disabledAt: undefined } as const;
}

const disabledByHand = (disabledAt: Date) =>
  ({ status: 'disabled', disabledReason: 'manual', disabledAt }) as const;

const uidTaken = () => new Refusal('already_exists', 'The org has an endpoint with this uid');

function explainTakenUid(error: unknown): never {
  throw isDuplicateKey(error) ? uidTaken() : error;
}

export interface Registration {
  orgId: string;
  keyId: string;
  secret?: string;
  allowShort?: boolean;
  disabled?: boolean;
}

export async function registerEndpoint(
  context: Uses<'store' | 'policy' | 'clock' | 'newId'>,
  { orgId, secret = newSecret(), allowShort, ...terms }: Registration,
  given: EndpointSettings,
  authored: Authored,
): Promise<{ endpoint: Endpoint; secret: string; pullToken: string | undefined }> {
  const { session } = authored;
  const { store, policy, clock, newId } = context;
  requireAllowedKind(given.destination, policy);
  const settings = checkedSettings(context, { pull: given.pull, redacted: given }, given);
  checkImportedSecret(secret, { allowShort });

  const createdAt = clock.now();
  const fields = { _id: newId('wh', createdAt), orgId, ...plainSettings(settings), createdAt };
  const sealed = sealSettings(context, fields, { secret, retiring: [], headers: {} }, settings);
  checkCombination({ ...fields, ...sealed }, policy.signatureHeader);
  if (!terms.disabled) requireSecrets(sealed);
  const org = await lockOrg(context, orgId, session);
  const count = await store.endpoints.countIn(orgId, session);
  const hasRoom = count < maxEndpointsOf(org.settings);
  // Before the limit, so that a repeated import hears that its endpoint exists and not that the org is full.
  if (!hasRoom && settings.uid !== undefined && (await store.endpoints.idOfUid(orgId, settings.uid, session)))
    throw uidTaken();
  // By the two times being equal, an import knows an endpoint that has never been active.
  const disabledAt = terms.disabled ? createdAt : undefined;
  const binding = await bind(
    context,
    { org, endpointId: fields._id },
    { ...terms, disabledAt, hasRoom },
    session,
  );
  if (count >= MAX_ENDPOINTS)
    throw new Refusal('limit_reached', `An org holds at most ${MAX_ENDPOINTS} endpoints; delete some first`);
  const pullToken = settings.pull ? newPullToken(fields._id) : undefined;
  const pullTokenHash = pullToken && hashToken(pullToken);
  const endpoint = await store.endpoints
    .insert({ ...fields, ...sealed, ...binding, pullTokenHash }, session)
    .catch(explainTakenUid);
  const after = auditedFieldsOfEndpoint(endpoint, createdAt);
  await record(context, authored, { action: 'webhook.create', orgId, resourceId: endpoint._id, after });
  return { endpoint, secret, pullToken };
}

interface Edit {
  verb: string;
  fields: Partial<Endpoint>;
  changedInSecret?: string[];
}

/** Every change that a caller makes to an existing endpoint ends here, and so none can miss the audit trail. */
export async function saveEndpoint(
  context: Uses<'store' | 'clock' | 'newId'>,
  endpoint: Endpoint,
  { verb, fields, changedInSecret }: Edit,
  authored: Authored,
): Promise<Endpoint> {
  const updatedAt = fields.disabledAt ?? context.clock.now();
  const changed = { ...fields, updatedAt, edits: (endpoint.edits ?? 0) + 1 };
  await context.store.endpoints.updateAll([endpoint], changed, authored.session);
  const saved = { ...endpoint, ...changed };
  const [before, after] = [endpoint, saved].map((each) => auditedFieldsOfEndpoint(each, updatedAt));
  const subject = { orgId: endpoint.orgId, resourceId: endpoint._id };
  await record(context, authored, { action: `webhook.${verb}`, ...subject, before, after, changedInSecret });
  return saved;
}

/** Forgets past failures. An alarm stays, so that nobody is told twice and the operator hears of the first success. */
function freshHealth({ health, disabledReason }: Endpoint): Endpoint['health'] {
  const wasInTrouble = health?.alarmed ?? (disabledReason !== undefined && disabledReason !== 'manual');
  return wasInTrouble ? { alarmed: true, announced: health?.announced, mailed: health?.mailed } : undefined;
}

/** For a change that drops their key. They are unreadable from its commit on, and any that this misses expire. */
function removeResponses({ store }: Uses<'store'>, endpoint: Endpoint, change: Change): void {
  if (!endpoint.keepResponses) return;
  change.afterCommit(async () => {
    const keyring = responseKeyringOf(store.endpoints.credentialsOf(endpoint));
    if (keyring) await store.responses.removeSealedUnder(keyring.currentId, laneAt(endpoint));
  });
}

export async function updateEndpoint(
  context: Uses<'store' | 'waker' | 'policy' | 'clock' | 'newId'>,
  lane: Lane,
  update: SettingsUpdate,
  change: Change,
): Promise<Endpoint> {
  const { endpoints } = context.store;
  const endpoint = await findEndpoint(context, lane, change.session);
  if (update.etag !== undefined && update.etag !== etagOf(endpoint))
    throw new Refusal('wrong_state', 'The endpoint has been changed since that etag was read; read it again');
  refuseChangeOfKind(endpoint, update.settings);
  const settings = checkedSettings(context, endpoint, update.settings);
  const plain = plainSettings(settings);
  const stored = endpoints.credentialsOf(endpoint);
  refuseCarryingCredentials(endpoint, stored, { ...update, settings });
  const edited = { ...endpoint, ...plain };
  const sealed = sealSettings(context, edited, stored, settings);
  const fields = {
    ...plain,
    ...sealed,
    ...(addressOf({ ...edited, ...sealed }) !== addressOf(endpoint) && { health: freshHealth(endpoint) }),
    ...(endpoint.orderedByKey !== edited.orderedByKey && { keyOrderSwitchedAt: context.clock.now() }),
  };
  checkCombination({ ...endpoint, ...fields }, context.policy.signatureHeader);
  if (endpoint.status === 'active') requireSecrets(sealed);
  // The lock also tells each process that its index of the org's subscriptions is stale.
  if (SUBSCRIPTION_OPTIONS.some((name) => name in plain)) await lockOrg(context, lane.orgId, change.session);
  // Deliveries that the old settings held back may go now.
  change.afterCommit(() => context.waker.wakeLane(lane));
  if (!edited.keepResponses) removeResponses(context, endpoint, change);
  const before: Values = { url: endpoint.url, ...stored };
  const after: Values = { url: edited.url, ...endpoints.credentialsOf({ ...endpoint, ...fields }) };
  const changedInSecret = Object.keys(update.settings).filter(
    (name) => !isDeepStrictEqual(before[name], after[name]),
  );
  return saveEndpoint(context, endpoint, { verb: 'update', fields, changedInSecret }, change).catch(
    explainTakenUid,
  );
}

export async function deleteEndpoint(
  context: Uses<'store' | 'waker' | 'clock' | 'newId'>,
  lane: Lane,
  change: Change,
) {
  const { store, waker, clock } = context;
  const { orgId, endpointId } = lane;
  const endpoint = await findEndpoint(context, lane, change.session);
  const before = auditedFieldsOfEndpoint(endpoint, clock.now());
  await store.endpoints.remove(endpointId, change.session);
  await store.keptAnswers.dropAbout([endpointId], change.session);
  await record(context, change, { action: 'webhook.delete', orgId, resourceId: endpointId, before });
  // Its next turn ends the deliveries that are waiting.
  change.afterCommit(() => waker.wakeLane(lane));
  removeResponses(context, endpoint, change);
}

export async function enableEndpoint(
  context: Uses<'store' | 'clock' | 'newId'>,
  endpoint: Endpoint,
  keyId: string,
  authored: Authored,
) {
  refuseEnablingWithoutSecrets(endpoint);
  const org = await lockOrg(context, endpoint.orgId, authored.session);
  const fields = {
    ...(await bind(context, { org, endpointId: endpoint._id }, { keyId }, authored.session)),
    disabledPeriods: disabledPeriodsOf(endpoint, context.clock.now()),
    ...(endpoint.status === 'disabled' && { health: freshHealth(endpoint) }),
  };
  return saveEndpoint(context, endpoint, { verb: 'enable', fields }, authored);
}

export async function disableEndpoint(
  context: Uses<'store' | 'clock' | 'newId'>,
  lane: Lane,
  authored: Authored,
) {
  const endpoint = await findEndpoint(context, lane, authored.session);
  const now = context.clock.now();
  if (disabledReasonOf(endpoint, now)) return endpoint;
  return saveEndpoint(context, endpoint, { verb: 'disable', fields: disabledByHand(now) }, authored);
}
