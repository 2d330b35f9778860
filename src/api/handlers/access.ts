import type { AccessServiceService } from '../../contract/gen/hookline/v1/access.js';
import { createOrg, deleteOrg, findOrg, renameOrg } from '../../manage/orgs.js';
import { createPortalLink } from '../../manage/portal-links.js';
import { HOUR, SECOND } from '../../rules/time.js';
import type { Org } from '../../store/orgs.js';
import { given, keyIdOf, orgOf, type ApiContext, type Handlers } from '../call.js';
import { orgMessage } from '../messages.js';
import { once } from '../once.js';
import { readPage } from '../paging.js';

type AccessMethod =
  `${'create' | 'get' | 'update' | 'delete'}Org` | 'listOrgs' | 'createPortalLink' | 'getCaller';

export function accessHandlers(
  context: Pick<ApiContext, 'store' | 'waker' | 'clock' | 'newId' | 'policy' | 'log' | 'publicUrl'>,
): Handlers<AccessServiceService, AccessMethod> {
  const { store, clock } = context;
  const message = (org: Org) => orgMessage(org, clock.now());
  return {
    createOrg: ({ id, name }, call) =>
      once(context, call, async (change) => {
        const org = await createOrg(context, { id: given(id), name: given(name) }, change);
        return { answer: { org: message(org) }, about: { orgId: org._id } };
      }),

    async listOrgs(request) {
      const { rows, nextPageToken } = await readPage(request, {
        name: 'orgs',
        read: (page) => store.orgs.list(page),
        positionOf: (org) => org.position,
      });
      return { orgs: rows.map(message), nextPageToken };
    },

    async getOrg({ id }) {
      return { org: message(await findOrg(context, id)) };
    },

    updateOrg: ({ id, name }, call) =>
      once(context, call, async (change) => {
        const org = await renameOrg(context, id, name, change);
        return { answer: { org: message(org) }, about: { orgId: org._id } };
      }),

    deleteOrg: ({ id }, call) =>
      once(context, call, async (change) => {
        await deleteOrg(context, id, change);
        return { answer: {} };
      }),

    createPortalLink: (request, call) =>
      once(context, call, async (change) => {
        const { ttlSeconds, readOnly } = request;
        const orgId = await orgOf(context, call, request);
        const ttlMs = ttlSeconds === undefined ? HOUR : ttlSeconds * SECOND;
        const link = {
          orgId,
          keyId: keyIdOf(call),
          keyResets: call.caller.keyResets,
          label: given(request.actor),
          readOnly,
          ttlMs,
        };
        const { token, expiresAt } = await createPortalLink(context, link, change);
        return { answer: { url: `${context.publicUrl()}/portal/#${token}`, expiresAt }, about: { orgId } };
      }),

    async getCaller(_request, { caller: { orgId, scopes, expiresAt } }) {
      const org = orgId === undefined ? undefined : await store.orgs.get(orgId);
      const { signatureHeader } = context.policy;
      return { caller: { org: org && message(org), scopes, expiresAt, signatureHeader } };
    },
  };
}
