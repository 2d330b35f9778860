import type { Uses } from '../context.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { retire } from '../rules/rotation.js';
import { isValidSecret, newSecret } from '../rules/secrets.js';
import type { Lane } from '../store/delivery-row.js';
import { disabledReasonOf, MAX_ACTIVE_ENDPOINTS, type Endpoint } from '../store/endpoints.js';
import { OPERATOR_ORG } from '../store/orgs.js';
import type { Transaction } from '../store/queries.js';
import type { Change } from './change.js';
import {
  checkSettings,
  plainSettings,
  refuseCarryingCredentials,
  sealSettings,
  type EndpointSettings,
  type SettingsUpdate,
} from './endpoint-settings.js';
import { findManagingKey } from './keys.js';
import { lockOrg } from './orgs.js';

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
  const reason = disabledReasonOf(endpoint, context.clock.now());
  if (reason) throw new Refusal('endpoint_disabled', `The endpoint is disabled (${reason}); enable it first`);
  return endpoint;
}

/** Makes an endpoint one of its org's active ones, bound to a key. Racing calls for one org run one after another. */
async function activate(
  context: Uses<'store' | 'clock'>,
  { orgId, endpointId }: Lane,
  keyId: string,
  session: Transaction,
) {
  const { store, clock } = context;
  await lockOrg(context, orgId, session);
  const key = await findManagingKey(context, keyId, session);
  if (orgId === OPERATOR_ORG && key.orgId !== OPERATOR_ORG) {
    const reason = 'so that revoking another key cannot silence them';
    throw new Refusal(
      'forbidden',
      `Only a key of the org "${OPERATOR_ORG}" may hold its endpoints, ${reason}`,
    );
  }
  const others = (await store.endpoints.activeIn([orgId], clock.now(), session)).filter(
    ({ _id }) => _id !== endpointId,
  );
  if (others.length >= MAX_ACTIVE_ENDPOINTS) {
    const limit = `An org holds at most ${MAX_ACTIVE_ENDPOINTS} active endpoints`;
    throw new Refusal('limit_reached', `${limit}; disable or delete one first`);
  }
  const binding = { keyId, keyExpiresAt: key.expiresAt, keyLapses: key.lapses, keyLapse: undefined };
  return { status: 'active', disabledReason: undefined, disabledAt: undefined, ...binding } as const;
}

export async function registerEndpoint(
  context: Uses<'store' | 'policy' | 'clock' | 'newId'>,
  { orgId, keyId, secret = newSecret() }: { orgId: string; keyId: string; secret?: string },
  settings: EndpointSettings,
  session: Transaction,
): Promise<{ endpoint: Endpoint; secret: string }> {
  const { store, clock, newId } = context;
  checkSettings(context, settings);
  if (!isValidSecret(secret))
    throw invalid('secret', 'must be whsec_ followed by the padded base64 of 24 to 64 bytes');

  const createdAt = clock.now();
  const fields = { _id: newId('wh', createdAt), orgId, ...plainSettings(settings), createdAt };
  const sealed = sealSettings(context, fields, { secret, retiring: [], headers: {} }, settings);
  const binding = await activate(context, { orgId, endpointId: fields._id }, keyId, session);
  const endpoint = { ...fields, ...sealed, ...binding };
  await store.endpoints.insert(endpoint, session);
  return { endpoint, secret };
}

async function save(
  { store, clock }: Uses<'store' | 'clock'>,
  endpoint: Endpoint,
  fields: Partial<Endpoint>,
  session: Transaction,
) {
  const change = { ...fields, updatedAt: clock.now() };
  await store.endpoints.updateAll([endpoint], change, session);
  return { ...endpoint, ...change };
}

/** Forgets past failures. An alarm stays, so that the operator hears of the first success. */
function freshHealth({ health, disabledReason }: Endpoint): Endpoint['health'] {
  const wasInTrouble = health?.alarmed ?? (disabledReason !== undefined && disabledReason !== 'manual');
  return wasInTrouble ? { alarmed: true } : undefined;
}

export async function updateEndpoint(
  context: Uses<'store' | 'waker' | 'policy' | 'clock'>,
  lane: Lane,
  update: SettingsUpdate,
  { session, afterCommit }: Change,
): Promise<Endpoint> {
  checkSettings(context, update.settings);
  const endpoint = await findEndpoint(context, lane, session);
  const stored = context.store.endpoints.credentialsOf(endpoint);
  refuseCarryingCredentials(endpoint, stored, update);
  const plain = plainSettings(update.settings);
  const fields = {
    ...plain,
    ...sealSettings(context, { ...endpoint, ...plain }, stored, update.settings),
    ...(plain.url !== undefined && plain.url !== endpoint.url && { health: freshHealth(endpoint) }),
  };
  // Deliveries that the old settings held back may go now.
  afterCommit(() => context.waker.wakeLane(lane));
  return save(context, endpoint, fields, session);
}

export async function deleteEndpoint(
  { store, waker }: Uses<'store' | 'waker'>,
  lane: Lane,
  { session, afterCommit }: Change,
) {
  if (!(await store.endpoints.remove(lane.orgId, lane.endpointId, session))) throw notFound('webhook');
  await store.keptAnswers.drop({ resourceId: lane.endpointId }, session);
  // Its job ends the deliveries that are waiting.
  afterCommit(() => waker.wakeLane(lane));
}

export async function enableEndpoint(
  context: Uses<'store' | 'clock'>,
  lane: Lane,
  keyId: string,
  session: Transaction,
) {
  const endpoint = await findEndpoint(context, lane, session);
  const fields = {
    ...(await activate(context, lane, keyId, session)),
    ...(endpoint.status === 'disabled' && { health: freshHealth(endpoint) }),
  };
  return save(context, endpoint, fields, session);
}

export async function disableEndpoint(context: Uses<'store' | 'clock'>, lane: Lane, session: Transaction) {
  const endpoint = await findEndpoint(context, lane, session);
  const now = context.clock.now();
  if (disabledReasonOf(endpoint, now)) return endpoint;
  return save(context, endpoint, { status: 'disabled', disabledReason: 'manual', disabledAt: now }, session);
}

export async function rotateSecret(
  context: Uses<'store' | 'policy' | 'clock'>,
  lane: Lane,
  overlapMs: number,
  session: Transaction,
) {
  const { store, clock } = context;
  const current = await findEndpoint(context, lane, session);
  const stored = store.endpoints.credentialsOf(current);
  const secret = newSecret();
  const retiring = retire(stored.secret, stored.retiring, overlapMs, clock.now());
  const fields = {
    ...sealSettings(context, current, { ...stored, secret, retiring }),
    previousSecretExpiresAt: retiring[0] && new Date(Math.max(...retiring.map(({ endsAt }) => endsAt))),
  };
  await store.keptAnswers.drop({ resourceId: current._id, hasSecret: true }, session);
  return { endpoint: await save(context, current, fields, session), secret };
}
