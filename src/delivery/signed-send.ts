import type { Sender } from '../egress/sender.js';
import { ENDPOINT_DISABLED, type Outcome } from '../rules/delivery-state.js';
import { thinEnvelope, type EnvelopeHead } from '../rules/envelope.js';
import { signatureHeaders } from '../rules/signing.js';
import { disabledReasonOf, type Endpoint } from '../store/endpoints.js';
import type { Context } from './context.js';

export interface Sent {
  outcome: Outcome;
  startedAt: Date;
  durationMs: number;
}

export type SignedSend = (endpoint: Endpoint, head: EnvelopeHead, envelope: Buffer) => Promise<Sent>;

/** Signs an envelope afresh and POSTs it once. Never rejects. */
export function createSignedSend({ store, clock, policy, log }: Context, sender: Sender): SignedSend {
  function headersFor(endpoint: Endpoint, eventId: string, body: Buffer, now: Date): Record<string, string> {
    const { secret, previousSecret, ed25519PrivateKey, headers } = store.endpoints.credentialsOf(endpoint);
    const overlapping =
      endpoint.previousSecretExpiresAt !== undefined && now < endpoint.previousSecretExpiresAt;
    const signatures = signatureHeaders({
      eventId,
      body,
      now,
      headerName: policy.signatureHeader,
      secret,
      previousSecret: overlapping ? previousSecret : undefined,
      ed25519PrivateKey: endpoint.signatures.includes('ed25519') ? ed25519PrivateKey : undefined,
      github: endpoint.signatures.includes('github'),
    });
    return { ...headers, ...signatures };
  }

  async function send(endpoint: Endpoint, head: EnvelopeHead, envelope: Buffer, now: Date): Promise<Outcome> {
    // The key may have expired since the attempt was marked begun.
    if (disabledReasonOf(endpoint, now)) return { error: ENDPOINT_DISABLED };
    const body = endpoint.thin ? thinEnvelope(head) : envelope;
    try {
      return await sender.send({
        url: endpoint.url,
        headers: headersFor(endpoint, head.id, body, now),
        body,
      });
    } catch (err) {
      log.error({ err, webhookId: endpoint._id }, 'Could not sign a request');
      return { error: 'Hookline could not sign the request' };
    }
  }

  return async (endpoint, head, envelope) => {
    const startedAt = clock.now();
    const start = performance.now();
    const outcome = await send(endpoint, head, envelope, startedAt);
    return { outcome, startedAt, durationMs: Math.round(performance.now() - start) };
  };
}
