import type { Uses } from '../context.js';
import type { Sender } from '../egress/sender.js';
import type { Outcome } from '../rules/outcome.js';
import type { Credentials, Endpoint } from '../store/endpoint-row.js';
import type { Destination, Message } from './destination.js';
import { buildRequest } from './request-steps.js';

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

  async function post(message: Message, now: Date): Promise<Outcome> {
    const { endpoint, followsSilence } = message;
    try {
      const { signatureHeader } = policy;
      const request = buildRequest({
        ...message,
        credentials: credentialsOf(endpoint),
        now,
        signatureHeader,
      });
      return await sender.send({
        url: endpoint.url,
        ...request,
        newConnection: followsSilence,
      });
    } catch (err) {
      log.error({ err, orgId: endpoint.orgId, webhookId: endpoint._id }, 'Could not sign a request');
      return { kind: 'localFault', error: 'Hookline could not sign the request' };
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
      const outcome = await post(message, startedAt);
      return { outcome, startedAt, durationMs: Math.round(performance.now() - start) };
    },
  };
}
