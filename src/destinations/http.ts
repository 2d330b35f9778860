import type { Sender } from '../egress/sender.js';
import { ENDPOINT_DISABLED, type Outcome } from '../rules/delivery-state.js';
import { thinEnvelope, type EnvelopeHead } from '../rules/envelope.js';
import { stillSigning } from '../rules/rotation.js';
import { signatureHeaders } from '../rules/signing.js';
import { disabledReasonOf, type Endpoint } from '../store/endpoints.js';
import type { Context } from '../context.js';

export interface Sent {
  outcome: Outcome;
  startedAt: Date;
  durationMs: number;
}

export type SignedSend = (endpoint: Endpoint, head: EnvelopeHead, envelope: Buffer) => Promise<Sent>;

/** Signs an envelope afresh and POSTs it once. Never rejects. */
export function createSignedSend({ store, clock, policy, log }: Context, sender: Sender): SignedSend {
  function headersFor(
    endpoint: Endpoint,
    head: EnvelopeHead,
    body: Buffer,
    now: Date,
  ): Record<string, string> {
    const { secret, retiring, ed25519PrivateKey, headers } = store.endpoints.credentialsOf(endpoint);
    const signatures = signatureHeaders({
      eventId: head.id,
      body,
      now,
      headerName: policy.signatureHeader,
      secret,
      previousSecrets: stillSigning(retiring, now).map((each) => each.secret),
      ed25519PrivateKey: endpoint.signatures.includes('ed25519') ? ed25519PrivateKey : undefined,
      github: endpoint.signatures.includes('github'),
    });
    return { ...headers, ...signatures, ...(head.test && { 'webhook-test': 'true' }) };
  }

  async function send(endpoint: Endpoint, head: EnvelopeHead, envelope: Buffer, now: Date): Promise<Outcome> {
    // The key may have expired since the attempt was marked begun.
    if (disabledReasonOf(endpoint, now)) return { error: ENDPOINT_DISABLED };
    const body = endpoint.thin ? thinEnvelope(head) : envelope;
    try {
      return await sender.send({
        url: endpoint.url,
        headers: headersFor(endpoint, head, body, now),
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
