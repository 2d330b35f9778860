import type { DescMethod, Message } from '@bufbuild/protobuf';
import type { Context, Uses } from '../context.js';
import type { Intake } from '../engine/intake/intake.js';
import type { Pulls } from '../engine/pull/pulls.js';
import { findOrg } from '../manage/orgs.js';
import { publicOrgId } from '../rules/access/org-ids.js';
import { invalid, notFound } from '../rules/errors.js';
import { isEndpointId } from '../rules/input/chosen-ids.js';
import { isOperator } from '../store/access/audit.js';
import type { Lane } from '../store/deliveries/delivery-row.js';
import type { Log } from '../support/telemetry/log.js';
import type { Caller } from './pipeline/authenticate.js';

export interface ApiContext extends Context {
  intake: Intake;
  pulls: Pulls;
  /** Where customers reach the gateway, with no final slash. */
  publicUrl: () => string;
}

/** A call that has been authenticated, authorised and validated. */
export interface Call {
  method: DescMethod;
  caller: Caller;
  /** The value of an entry of the metadata. */
  header: (name: string) => string | undefined;
  /** The request as it came, and as the validator reads it. */
  bytes: Buffer;
  message: Message;
  /** Aborts when nobody waits for the answer any more. */
  signal: AbortSignal;
  /**
   * For a wait that costs nothing, after which the call does little more than answer. The call leaves its place in its
   * org's share for good, and the wait does not count as its duration.
   */
  waitFor: <T>(waiting: Promise<T>) => Promise<T>;
  traceparent: string | undefined;
  log: Log;
}

interface Method {
  requestDeserialize(bytes: Buffer): unknown;
  responseDeserialize(bytes: Buffer): unknown;
}

type Handler<M extends Method, Response = ReturnType<M['responseDeserialize']>> = (
  request: ReturnType<M['requestDeserialize']>,
  call: Call,
) => Promise<Response>;

/** The handlers for some or all methods of a generated service definition. */
export type Handlers<Service extends Record<string, Method>, Names extends keyof Service = keyof Service> = {
  [Name in Names]: Handler<Service[Name]>;
};

/** The stored id of the org that a request acts on, which must exist. To an org's key, no other org does. */
export async function orgOf(
  context: Uses<'store'>,
  { caller }: Call,
  request: { orgId: string },
): Promise<string> {
  if (caller.orgId === undefined) {
    if (!request.orgId) throw invalid('org_id', 'is required, since this key belongs to no org');
    return (await findOrg(context, request.orgId))._id;
  }
  if (request.orgId && request.orgId !== publicOrgId(caller.orgId)) throw notFound('org');
  // An org's own keys and links end with it.
  return caller.orgId;
}

/** Like `orgOf`, for a call that may cover every org. It does if the caller has no org and the request names none. */
export async function orgOrAll(
  context: Uses<'store'>,
  call: Call,
  request: { orgId: string },
): Promise<string | undefined> {
  return call.caller.orgId === undefined && !request.orgId ? undefined : orgOf(context, call, request);
}

/** The endpoint that a request names. It may not exist. */
export async function laneOf(
  context: Uses<'store'>,
  call: Call,
  request: { orgId: string; id: string },
): Promise<Lane> {
  const orgId = await orgOf(context, call, request);
  return { orgId, endpointId: await resolveUid(context, orgId, request.id) };
}

/** Like `laneOf`, but the operator may give an endpoint's id alone. */
export async function laneInAnyOrg(
  context: Uses<'store'>,
  call: Call,
  request: { orgId: string; id: string },
): Promise<Lane> {
  if (request.orgId || !isOperator(call.caller) || !isEndpointId(request.id))
    return laneOf(context, call, request);
  const endpoint = await context.store.endpoints.storedRow(request.id);
  if (!endpoint || !(await context.store.orgs.get(endpoint.orgId))) throw notFound('webhook');
  return { orgId: endpoint.orgId, endpointId: endpoint._id };
}

/** The id of the org's endpoint with this uid. Any other name is returned as it is. */
export async function resolveUid(
  { store }: Uses<'store'>,
  orgId: string | undefined,
  name: string,
): Promise<string> {
  if (orgId === undefined || isEndpointId(name)) return name;
  return (await store.endpoints.idOfUid(orgId, name)) ?? name;
}

export function keyIdOf({ caller }: Call): string {
  if (caller.keyId === undefined)
    throw new Error('The permission of this method should have refused the admin key');
  return caller.keyId;
}

/** Protobuf writes "not given" as the type's zero value. */
export function given<T extends string | number>(value: T | undefined): T | undefined {
  return value === '' || value === 0 ? undefined : value;
}
