// A dry run: the server's own rules, applied here, and reads in place of writes.
import { HooklineError, type Caller, type OrgSettings } from '../../../clients/typescript/src/index.js';
import { readSettings } from '../../app/settings/settings.js';
import type { DestinationKind } from '../../contract/endpoint-kinds.js';
import { maxEndpointsOf } from '../../rules/access/org-settings.js';
import { invalid, notFound, Refusal } from '../../rules/errors.js';
import { checkChosenId } from '../../rules/input/chosen-ids.js';
import { ThreadPool } from '../../sandbox/thread-pool.js';
import { OPERATOR_ORG } from '../../store/access/orgs.js';
import { checkSettings } from '../input/org-settings.js';
import { note } from '../terminal/output.js';
import { patiently, readOrg, type Access } from './access.js';
import { settingsOfType } from './differences.js';
import { unless } from './refusals.js';
import {
  checkContract,
  checkEventType,
  checkRegistration,
  checkSecret,
  checkUpdate,
} from './rehearsed-checks.js';
import { withoutNulls } from './values.js';
import type { Writer } from './writer.js';

/** Makes a check refuse as a call would. */
function asCall<Inputs extends unknown[]>(check: (...inputs: Inputs) => unknown) {
  return async (...inputs: Inputs) => {
    try {
      await check(...inputs);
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
    policy: {
      ...policy,
      signatureHeader: caller.signatureHeader,
      destinationKinds: caller.destinationKinds as DestinationKind[],
    },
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

  /** Takes room for so many more active endpoints, or gives it back. */
  async function occupy(orgId: string, count: number): Promise<void> {
    const room = (await roomIn(orgId)) ?? 0;
    if (count > 0 && room < count) throw new Refusal('limit_reached', 'The org is full');
    rooms.set(orgId, room - count);
  }

  async function checkOrgSettings(settings: OrgSettings | null | undefined): Promise<void> {
    if (settings && admin) checkSettings(settings, await (adminCaller ??= admin.caller(patiently)));
  }

  return {
    createOrg: asCall(async ({ id, name, settings }) => {
      checkContract('CreateOrgRequest', { id, name, settings });
      if (id === OPERATOR_ORG) throw invalid('id', 'is reserved for the operator');
      checkChosenId(id, 'id');
      if (caller.org && !admin) throw new Refusal('forbidden', 'This needs the scope org:create');
      await checkOrgSettings(settings);
      if ((await roomIn(id)) !== undefined) throw new Refusal('already_exists', 'An org with this id exists');
      rooms.set(id, maxEndpointsOf(settings ?? undefined));
    }),
    updateOrg: asCall(async ({ id, settings: before }, changes) => {
      const settings: OrgSettings = withoutNulls({ ...before, ...changes.settings });
      checkContract('UpdateOrgRequest', { id, name: changes.name, settings });
      if (changes.settings) await checkOrgSettings(settings);
      rooms.set(id, ((await roomIn(id)) ?? 0) + maxEndpointsOf(settings) - maxEndpointsOf(before));
    }),
    createEventType: asCall(checkEventType),
    updateEventType: asCall((type, stored) => {
      const given = Object.entries<unknown>(type.settings).filter(([, value]) => value !== undefined);
      checkEventType({ ...type, settings: { ...settingsOfType(stored), ...Object.fromEntries(given) } });
    }),
    createEndpoint: asCall(async (endpoint) => {
      const { orgId, uid, disabled } = endpoint;
      const room = await roomIn(orgId);
      if (room === undefined) throw notFound('org');
      rooms.set(orgId, room);
      await checkRegistration(context, endpoint);
      if (await unless('not_found', session.hookline.forOrg(orgId).webhooks.get(uid, patiently)))
        throw new Refusal('already_exists', 'The org has an endpoint with this uid');
      if (!disabled) await occupy(orgId, 1);
    }),
    updateEndpoint: asCall((stored, changes) => checkUpdate(context, stored, changes)),
    setStatus: asCall(({ orgId }, status) => occupy(orgId, status === 'active' ? 1 : -1)),
    setSecret: (_, secret) => asCall(checkSecret)(secret).then(() => undefined),
    announceSecret: () => Promise.resolve(),
  };
}
