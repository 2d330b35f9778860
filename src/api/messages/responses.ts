import type { Uses } from '../../context.js';
import type { Delivery as DeliveryMessage } from '../../contract/gen/hookline/v1/delivery.js';
import type { Delivery } from '../../store/deliveries/delivery-row.js';
import { openResponse, responseKeyringOf } from '../../store/deliveries/response-key.js';
import { responseId } from '../../store/deliveries/responses.js';
import type { Keyring } from '../../store/keyring.js';
import type { Call } from '../call.js';
import { mayUse } from '../pipeline/authorize.js';
import { auditRead } from '../pipeline/event-data.js';
import { deliveryMessage } from './messages.js';
import { readWaits } from './waits.js';

// Half of the 4 MiB that a gRPC client accepts by default.
const MAX_RESPONSES = 500;

/** The bodies that are still kept of the latest attempts, by the ids of the responses. */
async function readResponses({ store, clock }: Uses<'store' | 'clock'>, deliveries: Delivery[]) {
  const latest = deliveries
    .flatMap(({ _id, orgId, endpointId, attempts }) =>
      attempts
        .filter(({ hasResponse }) => hasResponse)
        .map((attempt) => ({
          _id: responseId({ _id, endpointId }, attempt),
          orgId,
          at: attempt.startedAt.getTime(),
        })),
    )
    .sort((a, b) => b.at - a.at)
    .slice(0, MAX_RESPONSES);
  if (latest.length === 0) return undefined;
  const responses = await store.responses.unexpired(latest, clock.now());
  const keyrings = new Map<string, Keyring | undefined>();
  for await (const [id, credentials] of store.endpoints.credentialsByIds(
    responses.map(({ endpointId }) => endpointId),
  ))
    keyrings.set(id, responseKeyringOf(credentials));
  return new Map(
    responses.map(({ _id, endpointId, eventId, body }) => [
      _id,
      openResponse(keyrings.get(endpointId), body, eventId),
    ]),
  );
}

/** Deliveries with their attempts, and with what the receivers answered if the caller may read that. */
export async function deliveriesWithResponses(
  context: Uses<'store' | 'clock' | 'newId'>,
  call: Call,
  deliveries: Delivery[],
): Promise<DeliveryMessage[]> {
  const { caller } = call;
  const bodies = mayUse(caller, 'steer') ? await readResponses(context, deliveries) : undefined;
  const quoting = deliveries.filter((delivery) =>
    delivery.attempts.some((attempt) => attempt.transformError ?? bodies?.get(responseId(delivery, attempt))),
  );
  await auditRead(
    context,
    call,
    quoting.map(({ eventId, orgId }) => ({ _id: eventId, orgId })),
  );
  const waitOf = await readWaits(context, deliveries);
  return deliveries.map((delivery) =>
    deliveryMessage(
      delivery,
      waitOf(delivery),
      delivery.attempts.map((attempt) => ({
        ...attempt,
        // Only here, since a stream or a kept answer would outlast the erasure of what it quotes.
        error: caller.hideData ? attempt.error : (attempt.transformError ?? attempt.error),
        responseBody: bodies?.get(responseId(delivery, attempt)),
      })),
    ),
  );
}
