import type { Context } from '../delivery/context.js';
import { invalid, notFound, Refusal } from '../rules/errors.js';
import { isValidSecret, newSecret } from '../rules/secrets.js';
import { after } from '../rules/time.js';
import type { Lane } from '../store/delivery-row.js';
import { disabledReasonOf, MAX_ACTIVE_ENDPOINTS, type Endpoint } from '../store/endpoints.js';
import type { Transaction } from '../store/queries.js';
import { checkSettings, sealSettings, type EndpointSettings } from './endpoint-settings.js';
import { lockManagingKey } from './keys.js';

export async function findEndpoint({ store }: Context, lane: Lane, session?: Transaction): Promise<Endpoint> {
  const endpoint = await store.endpoints.get(lane.orgId, lane.endpointId, session);
  if (!endpoint) throw notFound('webhook');
  return endpoint;
}

export async function findActiveEndpoint(context: Context, lane: Lane): Promise<Endpoint> {
  const endpoint = await findEndpoint(context, lane);
  const reason = disabledReasonOf(endpoint, context.clock.now());
  if (reason) throw new Refusal('endpoint_disabled', `The endpoint is disabled (${reason}); enable it first`);
  return endpoint;
}

/** Makes an endpoint one of its org's active ones, bound to a key. Racing calls for one org run one after another. */
async function activate(context: Context, { orgId, endpointId }: Lane, keyId: string, session: Transaction) {
  const { store, clock } = context;
  if (!(await store.orgs.lock(orgId, session))) throw notFound('org');
  const key = await lockManagingKey(context, keyId, session);
  const others = (await store.endpoints.activeIn([orgId], clock.now(), session)).filter(
    ({ _id }) => _id !== endpointId,
  );
  if (others.length >= MAX_ACTIVE_ENDPOINTS) {
    const limit = `An org holds at most ${MAX_ACTIVE_ENDPOINTS} active endpoints`;
    throw new Refusal('limit_reached', `${limit}; disable or delete one first`);
  }
  return {
    status: 'active',
    disabledReason: undefined,
    disabledAt: undefined,
    keyId,
    keyExpiresAt: key.expiresAt,
  } as const;
}

export async function registerEndpoint(
  context: Context,
  { orgId, keyId, secret = newSecret() }: { orgId: string; keyId: string; secret?: string },
  settings: EndpointSettings,
): Promise<{ endpoint: Endpoint; secret: string }> {
  const { store, clock, newId } = context;
  checkSettings(context, settings);
  if (!isValidSecret(secret))
    throw invalid('secret', 'must be whsec_ followed by the padded base64 of 24 to 64 bytes');

  const createdAt = clock.now();
  const { headers, ...plain } = settings;
  const fields = { _id: newId('wh', createdAt), orgId, ...plain, createdAt };
  const sealed = sealSettings(context, fields, { secret, headers: {} }, headers);
  return store.transaction(async (session) => {
    const binding = await activate(context, { orgId, endpointId: fields._id }, keyId, session);
    const endpoint = { ...fields, ...sealed, ...binding };
    await store.endpoints.insert(endpoint, session);
    return { endpoint, secret };
  });
}

type ChangeOf = (endpoint: Endpoint, session: Transaction) => Partial<Endpoint> | Promise<Partial<Endpoint>>;

function changeEndpoint(context: Context, lane: Lane, changeOf: ChangeOf): Promise<Endpoint> {
  const { store } = context;
  return store.transaction(async (session) => {
    const endpoint = await findEndpoint(context, lane, session);
    const change = await changeOf(endpoint, session);
    await store.endpoints.update([{ id: endpoint._id, change }], session);
    return { ...endpoint, ...change };
  });
}

/** Forgets past failures. An alarm stays, so that the operator hears of the first success. */
function freshHealth({ health, disabledReason }: Endpoint): Endpoint['health'] {
  const wasInTrouble = health?.alarmed ?? (disabledReason !== undefined && disabledReason !== 'manual');
  return wasInTrouble ? { alarmed: true } : undefined;
}

export async function updateEndpoint(context: Context, lane: Lane, settings: Partial<EndpointSettings>) {
  checkSettings(context, settings);
  const { headers, ...plain } = settings;
  const updated = await changeEndpoint(context, lane, (endpoint) => ({
    ...plain,
    ...sealSettings(
      context,
      { ...endpoint, ...plain },
      context.store.endpoints.credentialsOf(endpoint),
      headers,
    ),
    ...(plain.url !== undefined && plain.url !== endpoint.url && { health: freshHealth(endpoint) }),
  }));
  // Deliveries that the old settings held back may go now.
  await context.waker.wakeLane(lane);
  return updated;
}

export function enableEndpoint(context: Context, lane: Lane, keyId: string): Promise<Endpoint> {
  return changeEndpoint(context, lane, async (endpoint, session) => ({
    ...(await activate(context, lane, keyId, session)),
    ...(endpoint.status === 'disabled' && { health: freshHealth(endpoint) }),
  }));
}

export function disableEndpoint(context: Context, lane: Lane): Promise<Endpoint> {
  return changeEndpoint(context, lane, ({ status }) =>
    status === 'active'
      ? { status: 'disabled', disabledReason: 'manual', disabledAt: context.clock.now() }
      : {},
  );
}

export async function rotateSecret(context: Context, lane: Lane, overlapMs: number) {
  const secret = newSecret();
  const endpoint = await changeEndpoint(context, lane, (current) => {
    const stored = context.store.endpoints.credentialsOf(current);
    const overlaps = overlapMs > 0;
    return {
      ...sealSettings(context, current, {
        ...stored,
        secret,
        previousSecret: overlaps ? stored.secret : undefined,
      }),
      previousSecretExpiresAt: overlaps ? after(context.clock.now(), overlapMs) : undefined,
    };
  });
  return { endpoint, secret };
}
