import type { Uses } from '../../context.js';
import type {
  CreateWebhookRequest,
  UpdateWebhookRequest,
  WebhookServiceService,
} from '../../contract/gen/hookline/v1/webhook.js';
import { webhookOptions } from '../../contract/gen/webhook-options.js';
import { optionsFromMessage, type Values } from '../../contract/option-values.js';
import { checkTransform, goTogether } from '../../manage/endpoint-checks.js';
import { rotatePullToken, rotateSecret } from '../../manage/endpoint-secrets.js';
import type { EndpointSettings } from '../../manage/endpoint-settings.js';
import * as endpoints from '../../manage/endpoints.js';
import { Refusal } from '../../rules/errors.js';
import { DAY, SECOND } from '../../rules/time.js';
import { alwaysStoredOptions, type Endpoint } from '../../store/endpoints/endpoint-row.js';
import { given, keyIdOf, laneInAnyOrg, orgOf, type Call, type Handlers } from '../call.js';
import { webhookMessage } from '../messages/messages.js';
import { readWebhookMessage, readWebhookMessages } from '../messages/webhook-messages.js';
import { once, onceAtEndpoint, whenChangeApplies } from '../pipeline/once.js';
import { readPage } from '../requests/paging.js';
import { pickMasked } from '../requests/update-mask.js';

export type WebhookMethod =
  | `${'create' | 'get' | 'update' | 'delete' | 'enable' | 'disable'}Webhook`
  | 'listWebhooks'
  | `rotateWebhook${'Secret' | 'PullToken'}`;

/** The options that decide where a request goes, what it holds and when it may leave. */
const SHAPING_OPTIONS = [
  ...['url', 'thin', 'format', 'transform', 'signatures', 'customSignature', 'batch', 'orderedByKey'],
  ...webhookOptions.filter(({ hasCredential }) => hasCredential).map(({ name }) => name),
];

function toSettings(request: CreateWebhookRequest | UpdateWebhookRequest): EndpointSettings {
  return { ...alwaysStoredOptions(), ...optionsFromMessage(webhookOptions, request) };
}

/** An option takes its default unless the request gives it a value, names it as meant to be empty, or rules it out. */
function withDefaults({ policy }: Uses<'policy'>, request: CreateWebhookRequest): EndpointSettings {
  const chosen = optionsFromMessage(webhookOptions, request);
  const defaults: Values = policy.endpointDefaults;
  let settings = toSettings(request);
  for (const { name, path } of webhookOptions) {
    if (!(name in defaults) || name in chosen || request.givenMask?.includes(path)) continue;
    const withDefault = { ...settings, [name]: defaults[name] };
    if (goTogether(withDefault, policy.signatureHeader)) settings = withDefault;
  }
  return settings;
}

function secretOf({ secret, allowShortSecret }: { secret?: string; allowShortSecret: boolean }, call: Call) {
  if (allowShortSecret && call.caller.kind === 'link')
    throw new Refusal('forbidden', 'A portal link cannot allow a short secret');
  return { secret, allowShort: allowShortSecret };
}

export function webhookHandlers(
  context: Uses<'store' | 'waker' | 'pool' | 'clock' | 'policy' | 'newId' | 'log'>,
): Handlers<WebhookServiceService, WebhookMethod> {
  const { store, clock } = context;
  const message = (endpoint: Endpoint, { caller }: Call) => readWebhookMessage(context, endpoint, caller);

  /** May take seconds, and so comes before the transaction. */
  async function checkScript(call: Call, request: { orgId: string }, script: string | undefined) {
    if (script !== undefined)
      await checkTransform(context, await orgOf(context, call, request), script, call.signal);
  }

  return {
    async createWebhook(request, call) {
      await checkScript(call, request, given(request.transform));
      return once(context, call, async (change) => {
        const orgId = await orgOf(context, call, request);
        const owner = { orgId, keyId: keyIdOf(call), ...secretOf(request, call), disabled: request.disabled };
        const settings = withDefaults(context, request);
        const { endpoint, ...secrets } = await endpoints.registerEndpoint(context, owner, settings, change);
        // An endpoint that is made active has missed nothing, which saves a read.
        const webhook = request.disabled
          ? await message(endpoint, call)
          : webhookMessage(endpoint, clock.now(), call.caller);
        return {
          answer: { webhook, ...secrets },
          about: { orgId, resourceId: endpoint._id, hasSecret: true },
        };
      });
    },

    async listWebhooks(request, call) {
      const orgId = await orgOf(context, call, request);
      const { rows, nextPageToken } = await readPage(request, {
        name: 'webhooks',
        read: (page) => store.endpoints.list(orgId, page),
        bytesOf: (endpoint) =>
          Buffer.byteLength(JSON.stringify(webhookMessage(endpoint, clock.now(), call.caller))),
      });
      return { webhooks: await readWebhookMessages(context, rows, call.caller), nextPageToken };
    },

    async getWebhook(request, call) {
      const endpoint = await endpoints.findEndpoint(context, await laneInAnyOrg(context, call, request));
      return { webhook: await message(endpoint, call) };
    },

    async updateWebhook(request, call) {
      const settings = pickMasked(call, toSettings(request));
      const update = { settings, etag: given(request.etag), byLink: call.caller.kind === 'link' };
      await checkScript(call, request, settings.transform);
      const updated = onceAtEndpoint(context, call, request, async (lane, change) => ({
        webhook: await message(await endpoints.updateEndpoint(context, lane, update, change), call),
      }));
      return SHAPING_OPTIONS.some((name) => name in settings)
        ? whenChangeApplies(context, call, updated)
        : updated;
    },

    deleteWebhook(request, call) {
      const deleted = onceAtEndpoint(context, call, request, async (lane, change) => {
        await endpoints.deleteEndpoint(context, lane, change);
        return {};
      });
      return whenChangeApplies(context, call, deleted);
    },

    enableWebhook: (request, call) =>
      onceAtEndpoint(context, call, request, async (lane, change) => {
        const endpoint = await endpoints.findEndpoint(context, lane, change.session);
        const enabled = await endpoints.enableEndpoint(context, endpoint, keyIdOf(call), change);
        return { webhook: await message(enabled, call) };
      }),

    disableWebhook(request, call) {
      const disabled = onceAtEndpoint(context, call, request, async (lane, change) => ({
        webhook: await message(await endpoints.disableEndpoint(context, lane, change), call),
      }));
      return whenChangeApplies(context, call, disabled);
    },

    rotateWebhookSecret(request, call) {
      const overlapMs = request.overlapSeconds === undefined ? DAY : request.overlapSeconds * SECOND;
      const rotated = onceAtEndpoint(context, call, request, async (lane, change) => {
        const rotation = { overlapMs, ...secretOf(request, call) };
        const { endpoint, secret } = await rotateSecret(context, lane, rotation, change);
        return { webhook: await message(endpoint, call), secret };
      });
      // With an overlap too, since the receiver may drop the old secret as soon as it has the new one.
      return whenChangeApplies(context, call, rotated);
    },

    rotateWebhookPullToken(request, call) {
      const rotated = onceAtEndpoint(context, call, request, async (lane, change) => {
        const { endpoint, pullToken } = await rotatePullToken(context, lane, change);
        return { webhook: await message(endpoint, call), pullToken };
      });
      return whenChangeApplies(context, call, rotated);
    },
  };
}
