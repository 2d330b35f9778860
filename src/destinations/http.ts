import type { Uses } from '../context.js';
import type { Sender } from '../egress/sender.js';
import { isSuccess } from '../rules/outcome.js';
import type { Credentials, Endpoint } from '../store/endpoint-row.js';
import type { Destination, Message, Sent } from './destination.js';
import { buildRequest } from './request-steps.js';
import { sealResponse } from './seal-response.js';

/** Builds each request afresh and POSTs it to the endpoint's URL. */
export function httpDestination(
  { store, clock, policy, log }: Uses<'store' | 'clock' | 'policy' | 'log'>,
  sender: Sender,
): Destination {
  // All the sends that go by one reading of an endpoint share one decryption.
  const decrypted = new WeakMap<Endpoint, Credentials>();
  function credentialsOf(endpoint: Endpoint): Credentials {
    const credentials = decrypted.get(endpoint) ?? store.endpoints.credentialsOf(endpoint);
    decrypted.set(endpoint, credentials);
    return credentials;
  }

  async function post(message: Message, now: Date): Promise<Pick<Sent, 'outcome' | 'response'>> {
    const { endpoint, head, followsSilence } = message;
    try {
      const { signatureHeader } = policy;
      const ingredients = { ...message, credentials: credentialsOf(endpoint), now, signatureHeader };
      const request = buildRequest(ingredients);
      const { answerBody, ...outcome } = await sender.send({
        url: endpoint.url,
        ...request,
        newConnection: followsSilence,
        wantsBody: endpoint.keepResponses ? (status) => head.test === true || !isSuccess(status) : undefined,
      });
      return { outcome, response: answerBody && sealResponse(answerBody, request, ingredients) };
    } catch (err) {
      log.error({ err, orgId: endpoint.orgId, webhookId: endpoint._id }, 'Could not sign a request');
      return { outcome: { kind: 'localFault', error: 'Hookline could not sign the request' } };
    }
  }

  return {
    faultAt(endpoint) {
      try {
        credentialsOf(endpoint);
      } catch {
        const key = `the encryption key with id ${endpoint.credentials.keyId}`;
        return `Secrets cannot be decrypted with ${key}. Check HOOKLINE_ENCRYPTION_KEY and HOOKLINE_OTHER_ENCRYPTION_KEYS`;
      }
      return sender.fault(endpoint.url);
    },

    async send(message) {
      const startedAt = clock.now();
      const start = performance.now();
      const posted = await post(message, startedAt);
      return { ...posted, startedAt, durationMs: Math.round(performance.now() - start) };
    },
  };
}
