import type { Sender } from '../../egress/http/sender.js';
import { externalIdOf } from '../../rules/access/external-id.js';
import { ENDPOINT_DELETED } from '../../rules/delivery/delivery-state.js';
import type { Outcome } from '../../rules/delivery/outcome.js';
import { MINUTE, SECOND } from '../../rules/time.js';
import type { Account, Service, ServiceContext } from '../service-kind.js';
import { assumeRole, SESSION_MS } from './assume-role.js';
import { callAws, type CallAws, type Keys } from './call.js';
import { originOf, type AwsCredentials } from './options.js';
import { OwnIdentity } from './own-identity.js';
import { Remembered } from './remembered.js';

export interface AwsParts<Options> {
  /** The region, and the origin to which calls go. */
  locate(options: Options): { region: string; origin: string };
  open(account: Account<Options>, call: CallAws): ReturnType<Service<Options>['open']>;
}

const RENEW_AHEAD_MS = 2 * MINUTE;
/** All orgs share Hookline's quota of calls to STS, so an endpoint with a backlog must not ask for each attempt. */
const FAILURE_HOLDS_MS = 5 * SECOND;

const NO_IDENTITY: Outcome = {
  kind: 'localFault',
  error: 'The sender has no AWS identity with which to assume the role',
};

/** A service whose calls are signed with the endpoint's access key, or with a role that is assumed for that endpoint. */
export function awsService<Options extends { credentials?: AwsCredentials }>(
  { store, clock, policy }: ServiceContext,
  sender: Sender,
  parts: AwsParts<Options>,
): Service<Options> {
  const ownIdentity = new OwnIdentity();
  const roles = new Remembered<Keys | Outcome>(clock, (result) =>
    'kind' in result ? FAILURE_HOLDS_MS : SESSION_MS - RENEW_AHEAD_MS,
  );

  async function assume(
    { endpoint, options, identity }: Account<Options>,
    roleArn: string,
  ): Promise<Keys | Outcome> {
    const [org, ownKeys] = await Promise.all([store.orgs.get(endpoint.orgId), ownIdentity.keys()]);
    if (!org) return { kind: 'unreachable', error: ENDPOINT_DELETED };
    if (!ownKeys) return NO_IDENTITY;
    const { region } = parts.locate(options);
    // The answer holds secrets, so an authority that the endpoint trusts must not vouch for STS.
    const terms = { identity: { id: `sts ${identity.id}` }, idleTimeoutMs: undefined };
    return assumeRole((request) => callAws(sender, terms, ownKeys, request), {
      origin: policy.awsEndpoints.STS ?? originOf('sts', region),
      region,
      roleArn,
      sessionName: `hookline-${endpoint._id}`,
      externalId: externalIdOf(org),
    });
  }

  return {
    async open(account) {
      const { roleArn, ...own } = account.options.credentials ?? {};
      const keys = roleArn
        ? await roles.get(account.identity.id, () => assume(account, roleArn))
        : (own as Keys);
      if ('kind' in keys) return keys;
      return parts.open(account, (request) => callAws(sender, account, keys, request));
    },
    faultAt: (options) =>
      sender.fault(parts.locate(options).origin) ?? (options.credentials?.roleArn && ownIdentity.fault),
    close: () => ownIdentity.stop(),
  };
}
