import type { Uses } from '../../context.js';
import type { AccessServiceService, ListOrgsRequest } from '../../contract/gen/hookline/v1/access.js';
import { deleteOrg, purgeDeletedOrg, restoreOrg } from '../../manage/deleted-orgs.js';
import { createOrg, findOrg, updateOrg } from '../../manage/orgs.js';
import { Refusal } from '../../rules/errors.js';
import type { Org } from '../../store/access/orgs.js';
import { given, type Handlers } from '../call.js';
import { orgMessage } from '../messages/messages.js';
import { authorize } from '../pipeline/authorize.js';
import { once, whenChangeApplies } from '../pipeline/once.js';
import { readPage } from '../requests/paging.js';
import { givenSettings, toOrgUpdate } from '../requests/read-org.js';

type OrgMethod = `${'create' | 'get' | 'update' | 'delete' | 'restore' | 'purgeDeleted'}Org` | 'listOrgs';

export function orgHandlers(
  context: Uses<'store' | 'waker' | 'clock' | 'policy' | 'newId' | 'log'>,
): Handlers<AccessServiceService, OrgMethod> {
  const { store, clock } = context;
  const message = (org: Org) => orgMessage(org, clock.now());

  async function listDeleted(request: ListOrgsRequest, search: string | undefined) {
    const { rows, nextPageToken } = await readPage(request, {
      name: 'deletedOrgs',
      read: (page) => store.orgs.deleted.list(page, clock.now(), search),
      lastSearched: search ? (page) => store.orgs.deleted.lastSearched(page) : undefined,
    });
    const orgs = rows.map(({ _id, org, deletedAt, purgeAt }) => ({
      ...message(org),
      deletionId: _id,
      deletedAt,
      purgeAt,
    }));
    return { orgs, nextPageToken };
  }

  return {
    createOrg: (request, call) =>
      once(context, call, async (change) => {
        const settings = givenSettings(request);
        if (Object.keys(settings).length > 0) authorize(call.caller, 'admin');
        const org = await createOrg(
          context,
          { id: given(request.id), name: given(request.name), settings },
          change,
        );
        return { answer: { org: message(org) }, about: { orgId: org._id } };
      }),

    async listOrgs(request) {
      const search = given(request.search.trim());
      if (request.deleted) return listDeleted(request, search);
      const { rows, nextPageToken } = await readPage(request, {
        name: 'orgs',
        read: (page) => store.orgs.list(page, search),
        lastSearched: search ? (page) => store.orgs.lastSearched(page) : undefined,
        positionOf: (org) => org.position,
      });
      return { orgs: rows.map(message), nextPageToken };
    },

    async getOrg({ id }) {
      return { org: message(await findOrg(context, id)) };
    },

    updateOrg: (request, call) =>
      once(context, call, async (change) => {
        const update = toOrgUpdate(request);
        if (update.name !== undefined && call.caller.kind === 'console')
          throw new Refusal('forbidden', "A console link changes an org's settings, and not its name");
        const org = await updateOrg(context, request.id, update, change);
        return { answer: { org: message(org) }, about: { orgId: org._id } };
      }),

    deleteOrg: ({ id }, call) =>
      whenChangeApplies(
        context,
        call,
        once(context, call, async (change) => {
          await deleteOrg(context, id, change);
          return { answer: {} };
        }),
      ),

    restoreOrg: ({ id, deletionId }, call) =>
      once(context, call, async (change) => {
        const org = await restoreOrg(context, { publicId: id, id: deletionId }, change);
        return { answer: { org: message(org) }, about: { orgId: org._id } };
      }),

    purgeDeletedOrg: ({ deletionId }, call) =>
      once(context, call, async (change) => {
        await purgeDeletedOrg(context, deletionId, change);
        return { answer: {} };
      }),
  };
}
