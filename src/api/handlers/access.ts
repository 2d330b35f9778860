import type { AccessServiceService } from '../../../clients/typescript/src/gen/hookline/v1/access.js';
import { createKey, revokeKey, setScopes, type KeyChange } from '../../manage/keys.js';
import { createOrg, deleteOrg } from '../../manage/orgs.js';
import { createPortalLink } from '../../manage/portal-links.js';
import { notFound } from '../../rules/errors.js';
import { HOUR, SECOND } from '../../rules/time.js';
import { SCOPES } from '../../rules/tokens.js';
import { orgIdFor } from '../authorize.js';
import { given, keyIdOf, type ApiContext, type Handlers } from '../call.js';
import { keyMessage, orgMessage } from '../messages.js';
import { readPage } from '../paging.js';

const toScopes = (requested: string[]) =>
  [...new Set(requested)].flatMap((name) => SCOPES.filter((s) => s === name));

function keyChangeMessage({ key, disabledEndpointIds }: KeyChange) {
  return { key: keyMessage(key), disabledWebhookIds: disabledEndpointIds };
}

export function accessHandlers(context: ApiContext): Handlers<AccessServiceService> {
  const { store } = context;
  return {
    async createOrg({ id, name }) {
      return { org: orgMessage(await createOrg(context, given(id), given(name))) };
    },

    async listOrgs(request) {
      const { rows, nextPageToken } = await readPage(request, {
        name: 'orgs',
        read: (page) => store.orgs.list(page),
        positionOf: (org) => org.position,
      });
      return { orgs: rows.map(orgMessage), nextPageToken };
    },

    async getOrg({ id }) {
      const org = await store.orgs.get(id);
      if (!org) throw notFound('org');
      return { org: orgMessage(org) };
    },

    async deleteOrg({ id }) {
      await deleteOrg(context, id);
      return {};
    },

    async createKey({ orgId, name, scopes, expiresAt }) {
      const { key, token } = await createKey(context, { orgId, name, scopes: toScopes(scopes), expiresAt });
      return { key: keyMessage(key), token };
    },

    async listKeys(request) {
      const { rows, nextPageToken } = await readPage(request, {
        name: 'keys',
        read: (page) => store.keys.list(given(request.orgId), page),
      });
      return { keys: rows.map(keyMessage), nextPageToken };
    },

    async updateKey({ id, scopes }) {
      return keyChangeMessage(await setScopes(context, id, toScopes(scopes)));
    },

    async revokeKey({ id }) {
      return keyChangeMessage(await revokeKey(context, id));
    },

    async createPortalLink({ orgId, ttlSeconds, readOnly }, call) {
      const { token, expiresAt } = await createPortalLink(context, {
        orgId: orgIdFor(call.caller, orgId),
        keyId: keyIdOf(call),
        readOnly,
        ttlMs: ttlSeconds === undefined ? HOUR : ttlSeconds * SECOND,
      });
      return { url: `${context.publicUrl()}/portal/#${token}`, expiresAt };
    },

    async getCaller(_request, { caller: { orgId, scopes, expiresAt } }) {
      const org = orgId === undefined ? null : await store.orgs.get(orgId);
      const { signatureHeader } = context.policy;
      return { caller: { org: org ? orgMessage(org) : undefined, scopes, expiresAt, signatureHeader } };
    },
  };
}
