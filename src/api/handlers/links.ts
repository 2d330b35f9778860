import type {
  AccessServiceService,
  CreateConsoleLinkRequest,
  CreatePortalLinkRequest,
} from '../../contract/gen/hookline/v1/access.js';
import { ALL_CONSOLE_LINKS, createConsoleLink, endConsoleLinks } from '../../manage/console-links.js';
import { createPortalLink, readAccentColor } from '../../manage/portal-links.js';
import { externalIdOf } from '../../rules/access/external-id.js';
import { HOUR, SECOND } from '../../rules/time.js';
import { given, keyIdOf, orgOf, type ApiContext, type Call, type Handlers } from '../call.js';
import { fromEnum, toEnum } from '../messages/enums.js';
import { orgMessage } from '../messages/messages.js';
import { settingsInForce } from '../../rules/access/org-settings.js';
import { inheritedHideData } from '../pipeline/authorize.js';
import { once } from '../pipeline/once.js';

type LinkMethod = 'createPortalLink' | 'createConsoleLink' | 'deleteConsoleLinks' | 'getCaller';

function termsOf(request: CreatePortalLinkRequest | CreateConsoleLinkRequest, { caller }: Call) {
  const { actor, readOnly, ttlSeconds } = request;
  return {
    label: given(actor),
    readOnly,
    hideData: inheritedHideData(caller, request),
    ttlMs: ttlSeconds === undefined ? HOUR : ttlSeconds * SECOND,
    keyResets: caller.keyResets,
  };
}

export function linkHandlers(
  context: Pick<ApiContext, 'store' | 'clock' | 'newId' | 'policy' | 'log' | 'publicUrl'>,
  adminKey: string,
): Handlers<AccessServiceService, LinkMethod> {
  const { store, clock, policy, publicUrl } = context;
  return {
    createPortalLink: (request, call) =>
      once(context, call, async (change) => {
        const orgId = await orgOf(context, call, request);
        const link = {
          ...termsOf(request, call),
          orgId,
          keyId: keyIdOf(call),
          theme: fromEnum('THEME', request.theme),
          accentColor: given(request.accentColor) && readAccentColor(request.accentColor),
        };
        const { token, expiresAt } = await createPortalLink(context, link, change);
        return { answer: { url: `${publicUrl()}/portal/#${token}`, expiresAt }, about: { orgId } };
      }),

    createConsoleLink: (request, call) =>
      once(context, call, async (change) => {
        const { keyId, keyName, expiresAt: keyExpiresAt } = call.caller;
        const terms = termsOf(request, call);
        const link = { ...terms, label: terms.label ?? given(keyName), keyId, keyExpiresAt, adminKey };
        const { token, expiresAt } = await createConsoleLink(context, link, change);
        return {
          answer: { url: `${publicUrl()}/console/#${token}`, expiresAt },
          about: { resourceId: ALL_CONSOLE_LINKS },
        };
      }),

    deleteConsoleLinks: (_request, call) =>
      once(context, call, async (change) => {
        await endConsoleLinks(context, change);
        return { answer: {} };
      }),

    async getCaller(
      _request,
      { caller: { orgId, scopes, expiresAt, keyId, keyName, label, hideData, theme, accentColor } },
    ) {
      const org = orgId === undefined ? undefined : await store.orgs.get(orgId);
      const caller = {
        org: org && orgMessage(org, clock.now()),
        scopes,
        hideData: hideData === true,
        expiresAt,
        signatureHeader: policy.signatureHeader,
        actor: label,
        theme: theme && toEnum('THEME', theme),
        accentColor,
        keyId,
        name: keyName,
        settings: settingsInForce(org?.settings, policy),
        awsPrincipal: policy.awsPrincipal,
        externalId: org && externalIdOf(org),
        destinationKinds: policy.destinationKinds.map((kind) => toEnum('ENDPOINT_KIND', kind)),
      };
      return { caller };
    },
  };
}
