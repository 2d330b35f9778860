import type { Uses } from '../../context.js';
import type { AccessServiceService } from '../../contract/gen/hookline/v1/access.js';
import { revokeKey, setScopes, type KeyChange } from '../../manage/key-rights.js';
import type { Change } from '../../manage/change.js';
import { createKey, findKey, rollKey } from '../../manage/keys.js';
import { findOrg } from '../../manage/orgs.js';
import { isLive, SCOPES } from '../../rules/access/tokens.js';
import { DAY, SECOND } from '../../rules/time.js';
import type { Key } from '../../store/access/keys.js';
import type { Transaction } from '../../store/mongo/queries.js';
import type { Call, Handlers } from '../call.js';
import { keyMessage } from '../messages/messages.js';
import { authorizeFor, inheritedHideData } from '../pipeline/authorize.js';
import { once, type Done, whenChangeApplies } from '../pipeline/once.js';
import { readPage } from '../requests/paging.js';

type KeyMethod = Extract<keyof AccessServiceService, `${string}Key${string}`>;

const toScopes = (requested: string[]) =>
  [...new Set(requested)].flatMap((name) => SCOPES.filter((s) => s === name));

const aboutKey = ({ _id, orgId }: Key) => ({ orgId, resourceId: _id });

export function keyHandlers(
  context: Uses<'store' | 'waker' | 'clock' | 'newId' | 'log'>,
): Handlers<AccessServiceService, KeyMethod> {
  const { store, clock } = context;

  async function messagesOf(keys: Key[], session?: Transaction) {
    const now = clock.now();
    const counts = await store.keyBindings.countBoundTo(
      keys.filter((key) => isLive(key, now)),
      session,
    );
    return keys.map((key) => keyMessage(key, counts.get(key._id) ?? 0, now));
  }

  async function withToken({ key, token }: { key: Key; token: string }, session: Transaction) {
    const [message] = await messagesOf([key], session);
    return { answer: { key: message, token }, about: { ...aboutKey(key), hasSecret: true as const } };
  }

  async function changed({ key, disabledIds, transferredIds }: KeyChange, session: Transaction) {
    const [message] = await messagesOf([key], session);
    const answer = { key: message, disabledWebhookIds: disabledIds, transferredWebhookIds: transferredIds };
    return { answer, about: aboutKey(key) };
  }

  /** `once`, for a change to a key, which must be the caller's to change. */
  function onceAtKey<Answer>(
    call: Call,
    id: string,
    work: (change: Change, key: Key) => Promise<Done<Answer>>,
  ) {
    return once(context, call, async (change) => {
      const key = await findKey(context, id, change.session);
      authorizeFor(call.caller, key);
      return work(change, key);
    });
  }

  return {
    createKey: ({ orgId: publicId, name, scopes, expiresAt, ...wanted }, call) =>
      once(context, call, async (change) => {
        const rights = { scopes: toScopes(scopes), hideData: inheritedHideData(call.caller, wanted) };
        authorizeFor(call.caller, rights);
        const orgId = publicId && (await findOrg(context, publicId))._id;
        const request = { orgId, name, ...rights, expiresAt };
        return withToken(await createKey(context, request, change), change.session);
      }),

    async listKeys(request) {
      const org = request.orgId ? await store.orgs.withPublicId(request.orgId) : undefined;
      const { rows, nextPageToken } = await readPage(request, {
        name: 'keys',
        read: async (page) => (request.orgId && !org ? [] : store.keys.list(org?._id, page)),
      });
      return { keys: await messagesOf(rows), nextPageToken };
    },

    updateKey({ id, scopes }, call) {
      const updated = onceAtKey(call, id, async (change, key) => {
        authorizeFor(call.caller, { ...key, scopes: toScopes(scopes) });
        return changed(await setScopes(context, id, toScopes(scopes), change), change.session);
      });
      return scopes.includes('webhook:manage') ? updated : whenChangeApplies(context, call, updated);
    },

    rollKey: ({ id, overlapSeconds }, call) =>
      onceAtKey(call, id, async (change) => {
        const overlapMs = overlapSeconds === undefined ? DAY : overlapSeconds * SECOND;
        return withToken(await rollKey(context, id, overlapMs, change), change.session);
      }),

    revokeKey(request, call) {
      const revoked = onceAtKey(call, request.id, async (change) =>
        changed(await revokeKey(context, request, change), change.session),
      );
      return request.dryRun || request.transferTo ? revoked : whenChangeApplies(context, call, revoked);
    },
  };
}
