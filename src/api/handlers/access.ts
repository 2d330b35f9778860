import type { AccessServiceService } from '../../contract/gen/hookline/v1/access.js';
import { createKey, revokeKey, setScopes, type KeyChange } from '../../manage/keys.js';
import { createOrg, deleteOrg, findOrg } from '../../manage/orgs.js';
import { createPortalLink } from '../../manage/portal-links.js';
import { HOUR, SECOND } from '../../rules/time.js';
import { SCOPES } from '../../rules/tokens.js';
import type { Key } from '../../store/keys.js';
import { given, keyIdOf, orgOf, type ApiContext, type Handlers } from '../call.js';
import { keyMessage, orgMessage } from '../messages.js';
import { once } from '../once.js';
import { readPage } from '../paging.js';

const toScopes = (requested: string[]) =>
  [...new Set(requested)].flatMap((name) => SCOPES.filter((s) => s === name));

const aboutKey = ({ _id, orgId }: Key) => ({ orgId, resourceId: _id });

function changed({ key, disabledEndpointIds }: KeyChange) {
  return { answer: { key: keyMessage(key), disabledWebhookIds: disabledEndpointIds }, about: aboutKey(key) };
}

export function accessHandlers(
  context: Pick<ApiContext, 'store' | 'waker' | 'clock' | 'newId' | 'policy' | 'log' | 'publicUrl'>,
): Handlers<AccessServiceService> {
  const { store } = context;
  return {
    createOrg: ({ id, name }, call) =>
      once(context, call, async ({ session }) => {
        const org = await createOrg(context, { id: given(id), name: given(name) }, session);
        return { answer: { org: orgMessage(org) }, about: { orgId: org._id } };
      }),

    async listOrgs(request) {
      const { rows, nextPageToken } = await readPage(request, {
        name: 'orgs',
        read: (page) => store.orgs.list(page),
        positionOf: (org) => org.position,
      });
      return { orgs: rows.map(orgMessage), nextPageToken };
    },

    async getOrg({ id }) {
      return { org: orgMessage(await findOrg(context, id)) };
    },

    deleteOrg: ({ id }, call) =>
      once(context, call, async (change) => {
        await deleteOrg(context, id, change);
        return { answer: {} };
      }),

    createKey: ({ orgId: publicId, name, scopes, expiresAt }, call) =>
      once(context, call, async ({ session }) => {
        const orgId = publicId && (await findOrg(context, publicId))._id;
        const request = { orgId, name, scopes: toScopes(scopes), expiresAt };
        const { key, token } = await createKey(context, request, session);
        return { answer: { key: keyMessage(key), token }, about: aboutKey(key) };
      }),

    async listKeys(request) {
      const org = request.orgId ? await store.orgs.withPublicId(request.orgId) : undefined;
      const { rows, nextPageToken } = await readPage(request, {
        name: 'keys',
        read: async (page) => (request.orgId && !org ? [] : store.keys.list(org?._id, page)),
      });
      return { keys: rows.map(keyMessage), nextPageToken };
    },

    updateKey: ({ id, scopes }, call) =>
      once(context, call, async (change) => changed(await setScopes(context, id, toScopes(scopes), change))),

    revokeKey: ({ id }, call) =>
      once(context, call, async (change) => changed(await revokeKey(context, id, change))),

    createPortalLink: (request, call) =>
      once(context, call, async ({ session }) => {
        const { ttlSeconds, readOnly } = request;
        const orgId = await orgOf(context, call, request);
        const ttlMs = ttlSeconds === undefined ? HOUR : ttlSeconds * SECOND;
        const link = { orgId, keyId: keyIdOf(call), readOnly, ttlMs };
        const { token, expiresAt } = await createPortalLink(context, link, session);
        return { answer: { url: `${context.publicUrl()}/portal/#${token}`, expiresAt }, about: { orgId } };
      }),

    async getCaller(_request, { caller: { orgId, scopes, expiresAt } }) {
      const org = orgId === undefined ? undefined : await store.orgs.get(orgId);
      const { signatureHeader } = context.policy;
      return { caller: { org: org && orgMessage(org), scopes, expiresAt, signatureHeader } };
    },
  };
}
