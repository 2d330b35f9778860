import type { CallOptions, ChangeOptions } from '../call-options.js';
import * as control from '../gen/hookline/v1/control.js';
import * as pb from '../gen/hookline/v1/webhook.js';
import type { WebhookOptions } from '../gen/webhook-options.js';
import { toRecovery, toStats, toWebhook } from '../models.js';
import type { Recovery, TroubleState, Webhook, WebhookStats } from '../models.js';
import {
  enumValue,
  maskOf,
  optionalJsonText,
  withUpdateMask,
  type Changes,
  type Pause,
} from '../requests.js';
import type { Rpc } from '../rpc.js';
import { withEnumValues } from '../webhook-enums.js';

const service = pb.WebhookServiceService;

// The server gives a test send 30 seconds.
const testTimeoutMs = 45_000;

export interface WebhookSettings extends Partial<Omit<WebhookOptions, 'filter' | 'pull'>> {
  /** Conditions on the data, by path, such as `{ amount: { gte: 100 } }`. All must hold. */
  filter?: unknown;
}

/** A queue, bus, bucket or exchange. It holds one of its members. */
export type Destination = NonNullable<WebhookOptions['destination']>;

/** An endpoint has a URL, is pulled from or has a destination, and stays of that kind. */
export type NewWebhook = WebhookSettings &
  Partial<Pick<pb.CreateWebhookRequest, 'orgId' | 'secret' | 'allowShortSecret' | 'disabled'>> &
  (
    | { url: string; pull?: false }
    | { pull: true; url?: undefined }
    | { destination: Destination; url?: undefined }
  );
export type WebhookChanges = Changes<WebhookSettings> & {
  /** The endpoint's `etag` as it was read. If it has been changed since, the call fails with `wrong_state`. */
  etag?: string;
};
export type RecoveryRange = Partial<Omit<pb.RecoverWebhookRequest, 'id'>> & { since: Date };
export type TestOutcome = pb.TestWebhookResponse;
export type Replayed = pb.ReplayWebhookResponse;

export interface WebhookWithSecret {
  webhook: Webhook;
  /** The signing secret. It cannot be read again, so keep it now. */
  secret: string;
}

export interface WebhookWithPullToken {
  webhook: Webhook;
  /** The key of its consumer. It cannot be read again, so keep it now. */
  pullToken: string;
}

/** Only a pull endpoint has a `pullToken`. */
export type CreatedWebhook = WebhookWithSecret & Partial<WebhookWithPullToken>;

function toFields({ filter, ...rest }: WebhookSettings): Partial<pb.CreateWebhookRequest> {
  return { ...withEnumValues(rest), filterJson: optionalJsonText('filter', filter) };
}

/** An org's endpoints. */
export class Webhooks {
  constructor(private readonly rpc: Rpc) {}

  /** Registers an endpoint, bound to this client's key. An option that is left out takes the installation's default. */
  create(webhook: NewWebhook & { pull: true }, options?: ChangeOptions): Promise<Required<CreatedWebhook>>;
  create(webhook: NewWebhook, options?: ChangeOptions): Promise<CreatedWebhook>;
  async create(webhook: NewWebhook, options?: ChangeOptions): Promise<CreatedWebhook> {
    const answer = await this.rpc.change(
      service.createWebhook,
      pb.CreateWebhookRequest,
      { ...toFields(webhook), givenMask: maskOf(webhook, ['filter']) },
      options,
    );
    return { ...answer, webhook: toWebhook(answer.webhook) };
  }

  list(
    query: { orgId?: string; pageSize?: number } = {},
    options?: CallOptions,
  ): AsyncGenerator<Webhook, void> {
    const itemsOf = (page: pb.ListWebhooksResponse) => page.webhooks.map(toWebhook);
    return this.rpc.list(service.listWebhooks, pb.ListWebhooksRequest, query, itemsOf, options);
  }

  /** All orgs' endpoints that are in trouble, for the admin key or a service key. `worstFirst` gives one page. */
  async *listTroubled(
    query: { state?: TroubleState; host?: string; worstFirst?: boolean; pageSize?: number } = {},
    options?: CallOptions,
  ): AsyncGenerator<Webhook, void> {
    const method = control.ControlServiceService.listTroubledWebhooks;
    const state = query.state && enumValue('state', control.TroubleState, 'TROUBLE_STATE', query.state);
    const itemsOf = (page: control.ListTroubledWebhooksResponse) => page.webhooks.map(toWebhook);
    yield* this.rpc.list(method, control.ListTroubledWebhooksRequest, { ...query, state }, itemsOf, options);
  }

  async get(id: string, options?: CallOptions): Promise<Webhook> {
    const answer = await this.rpc.retrying(service.getWebhook, pb.GetWebhookRequest, { id }, options);
    return toWebhook(answer.webhook);
  }

  /** Changes the fields that are given. `null` clears one. */
  async update(id: string, { etag, ...changes }: WebhookChanges, options?: ChangeOptions): Promise<Webhook> {
    const fields = { ...toFields(withUpdateMask<WebhookSettings>(changes, ['filter'])), id, etag };
    const answer = await this.rpc.change(service.updateWebhook, pb.UpdateWebhookRequest, fields, options);
    return toWebhook(answer.webhook);
  }

  async delete(id: string, options?: ChangeOptions): Promise<void> {
    await this.rpc.change(service.deleteWebhook, pb.DeleteWebhookRequest, { id }, options);
  }

  /** Makes the endpoint active and binds it to this client's key, also when it is active already. */
  async enable(id: string, options?: ChangeOptions): Promise<Webhook> {
    const answer = await this.rpc.change(service.enableWebhook, pb.EnableWebhookRequest, { id }, options);
    return toWebhook(answer.webhook);
  }

  async disable(id: string, options?: ChangeOptions): Promise<Webhook> {
    const answer = await this.rpc.change(service.disableWebhook, pb.DisableWebhookRequest, { id }, options);
    return toWebhook(answer.webhook);
  }

  /** Makes the endpoint's deliveries wait. Once this resolves, no further request leaves. */
  async pause(id: string, pause: Pause = {}, options?: ChangeOptions): Promise<Webhook> {
    const fields = { ...pause, id };
    const answer = await this.rpc.change(service.pauseWebhook, pb.PauseWebhookRequest, fields, options);
    return toWebhook(answer.webhook);
  }

  /** Lifts the endpoint's own pause. `pausedBy` tells whether another still holds it. */
  async resume(id: string, options?: ChangeOptions): Promise<Webhook> {
    const answer = await this.rpc.change(service.resumeWebhook, pb.ResumeWebhookRequest, { id }, options);
    return toWebhook(answer.webhook);
  }

  /** Replaces the secret with a new one, or the one given. The old one signs too during the overlap, a day by default; 0 ends every overlap. */
  async rotateSecret(
    id: string,
    rotation: { overlapSeconds?: number; secret?: string; allowShortSecret?: boolean } = {},
    options?: ChangeOptions,
  ): Promise<WebhookWithSecret> {
    const fields = { ...rotation, id };
    const answer = await this.rpc.change(
      service.rotateWebhookSecret,
      pb.RotateWebhookSecretRequest,
      fields,
      options,
    );
    return { ...answer, webhook: toWebhook(answer.webhook) };
  }

  /** Replaces a pull endpoint's token. The old one stops working at once. */
  async rotatePullToken(id: string, options?: ChangeOptions): Promise<WebhookWithPullToken> {
    const method = service.rotateWebhookPullToken;
    const answer = await this.rpc.change(method, pb.RotateWebhookPullTokenRequest, { id }, options);
    return { ...answer, webhook: toWebhook(answer.webhook) };
  }

  /** Sends an event type's example now, marked as a test, and returns the outcome. */
  test(id: string, test: { eventType?: string } = {}, options?: ChangeOptions): Promise<TestOutcome> {
    const timeoutMs = options?.timeoutMs ?? Math.max(testTimeoutMs, this.rpc.settings.timeoutMs);
    return this.rpc.change(
      service.testWebhook,
      pb.TestWebhookRequest,
      { ...test, id },
      { ...options, timeoutMs },
    );
  }

  /** Gives one event's delivery, or the oldest 100 failed ones, a fresh series of attempts. `includeMissed` sends that event even if the endpoint skipped it. */
  replay(
    id: string,
    which: { eventId?: string; includeMissed?: boolean } = {},
    options?: ChangeOptions,
  ): Promise<Replayed> {
    return this.rpc.change(service.replayWebhook, pb.ReplayWebhookRequest, { ...which, id }, options);
  }

  /** Starts sending again what failed in a time range, or was stored in it and failed. `recoveries.get` reads the progress. */
  async recover(id: string, range: RecoveryRange, options?: ChangeOptions): Promise<Recovery> {
    const answer = await this.rpc.change(
      service.recoverWebhook,
      pb.RecoverWebhookRequest,
      { ...range, id },
      options,
    );
    return toRecovery(answer.recovery);
  }

  /** Hourly counts, for 24 hours by default, and the backlog. */
  async stats(id: string, span: { hours?: number } = {}, options?: CallOptions): Promise<WebhookStats> {
    const answer = await this.rpc.retrying(
      service.getWebhookStats,
      pb.GetWebhookStatsRequest,
      { ...span, id },
      options,
    );
    return toStats(answer.stats);
  }
}
