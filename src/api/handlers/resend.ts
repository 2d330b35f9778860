import type { WebhookServiceService } from '../../../clients/typescript/src/gen/hookline/v1/webhook.js';
import { Tally } from '../../concurrency/tally.js';
import { requestTestSend } from '../../delivery/test-send.js';
import { findActiveEndpoint } from '../../manage/endpoints.js';
import { replay, startRecovery } from '../../manage/resend.js';
import { succeeded } from '../../rules/delivery-state.js';
import { invalid, notFound, Refusal } from '../../rules/errors.js';
import { orgIdFor } from '../authorize.js';
import { laneOf, type ApiContext, type Handlers } from '../call.js';
import { recoveryMessage } from '../messages.js';

const MAX_OPEN_TESTS_PER_ORG = 5;

export function resendHandlers(
  context: ApiContext,
): Handlers<WebhookServiceService, 'testWebhook' | 'replayWebhook' | 'recoverWebhook' | 'getRecovery'> {
  const openTests = new Tally();
  return {
    async testWebhook(request, call) {
      const lane = laneOf(call, request);
      await findActiveEndpoint(context, lane);
      if (openTests.of(lane.orgId) >= MAX_OPEN_TESTS_PER_ORG)
        throw new Refusal('overloaded', 'Too many tests are open');
      openTests.add(lane.orgId, 1);
      const { outcome, durationMs, eventId } = await requestTestSend(
        context,
        lane,
        request.eventType || 'hookline.test',
      ).finally(() => openTests.add(lane.orgId, -1));
      return { success: succeeded(outcome), ...outcome, durationMs, eventId };
    },

    replayWebhook(request, call) {
      return replay(context, laneOf(call, request), request.eventId);
    },

    async recoverWebhook(request, call) {
      const { since, until, includeMissed } = request;
      if (!since) throw invalid('since', 'is required');
      const recovery = await startRecovery(context, laneOf(call, request), { since, until, includeMissed });
      return { recovery: recoveryMessage(recovery) };
    },

    async getRecovery({ orgId, id }, { caller }) {
      const recovery = await context.store.recoveries.get(orgIdFor(caller, orgId), id);
      if (!recovery) throw notFound('recovery');
      return { recovery: recoveryMessage(recovery) };
    },
  };
}
