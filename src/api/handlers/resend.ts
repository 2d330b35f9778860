import type { Uses } from '../../context.js';
import type { WebhookServiceService } from '../../contract/gen/hookline/v1/webhook.js';
import { awaitTestResult } from '../../destinations/test-send.js';
import { retryDelivery, skipDelivery } from '../../manage/deliveries.js';
import { startRecovery } from '../../manage/operations/start.js';
import { orderTestSend, replay } from '../../manage/resend.js';
import { publicOrgId } from '../../rules/access/org-ids.js';
import { isUnanswered, type Outcome, type Unanswered } from '../../rules/delivery/outcome.js';
import { invalid, Refusal } from '../../rules/errors.js';
import { isSuccess } from '../../rules/network/http-result.js';
import { Tally } from '../../support/concurrency/tally.js';
import { orgOf, type Handlers } from '../call.js';
import { deliveryMessage } from '../messages/messages.js';
import { operationIdOf, recoveryMessage } from '../messages/recovery-view.js';
import { readWaits } from '../messages/waits.js';
import { auditRead } from '../pipeline/event-data.js';
import { forgetAnswer, once, onceAtEndpoint } from '../pipeline/once.js';

const MAX_OPEN_TESTS_PER_ORG = 5;

/** What a test's status does not say by itself. */
function remarkOn(outcome: Exclude<Outcome, Unanswered>): string | undefined {
  if (outcome.kind === 'delivered') return undefined;
  const { statusCode, error, hint } = outcome;
  return statusCode === undefined || isSuccess(statusCode) ? error : hint;
}

export function resendHandlers(
  context: Uses<'store' | 'waker' | 'clock' | 'policy' | 'newId' | 'log'>,
): Handlers<
  WebhookServiceService,
  'testWebhook' | 'replayWebhook' | 'recoverWebhook' | 'getRecovery' | 'retryDelivery' | 'skipDelivery'
> {
  const openTests = new Tally();
  return {
    async testWebhook(request, call) {
      const org = publicOrgId(call.caller.orgId ?? request.orgId);
      if (openTests.of(org) >= MAX_OPEN_TESTS_PER_ORG)
        throw new Refusal('overloaded', 'Too many tests are open');
      openTests.add(org, 1);
      try {
        // The kept answer only names the test, whose own row gets the outcome.
        const { eventId } = await onceAtEndpoint(context, call, request, async (lane, { session }) => ({
          eventId: await orderTestSend(context, lane, request.eventType || 'hookline.test', session),
          success: false,
          durationMs: 0,
        }));
        const result = await call.waitFor(awaitTestResult(context, eventId));
        if (!result) {
          await forgetAnswer(context, call);
          throw new Refusal('unavailable', 'No worker carried out the test in time');
        }
        const { outcome, durationMs, responseBody, transformError } = result;
        if (responseBody)
          await auditRead(context, call, [{ _id: eventId, orgId: await orgOf(context, call, request) }]);
        const detail = isUnanswered(outcome)
          ? { error: transformError ?? outcome.error }
          : { statusCode: outcome.statusCode, error: remarkOn(outcome) };
        return { success: outcome.kind === 'delivered', ...detail, durationMs, eventId, responseBody };
      } finally {
        openTests.add(org, -1);
      }
    },

    replayWebhook: (request, call) =>
      onceAtEndpoint(context, call, request, (lane, change) => replay(context, lane, request, change)),

    retryDelivery: (request, call) =>
      once(context, call, async (change) => {
        const orgId = await orgOf(context, call, request);
        const delivery = await retryDelivery(context, { orgId, id: request.id }, change);
        const waitOf = await readWaits(context, [delivery]);
        const answer = { delivery: deliveryMessage(delivery, waitOf(delivery), delivery.attempts) };
        return { answer, about: { orgId, resourceId: delivery.endpointId } };
      }),

    skipDelivery: (request, call) =>
      once(context, call, async (change) => {
        const orgId = await orgOf(context, call, request);
        const delivery = await skipDelivery(context, { orgId, id: request.id }, change);
        const answer = { delivery: deliveryMessage(delivery, undefined, delivery.attempts) };
        return { answer, about: { orgId, resourceId: delivery.endpointId } };
      }),

    recoverWebhook: (request, call) =>
      onceAtEndpoint(context, call, request, async (lane, change) => {
        const { since, until, includeMissed } = request;
        if (!since) throw invalid('since', 'is required');
        const wanted = { ...lane, since, until, includeMissed, keyResets: call.caller.keyResets };
        return { recovery: recoveryMessage(await startRecovery(context, wanted, change)) };
      }),

    async getRecovery(request, call) {
      const orgId = await orgOf(context, call, request);
      const operation = await context.store.operations.get(operationIdOf(request.id), orgId);
      return { recovery: recoveryMessage(operation) };
    },
  };
}
