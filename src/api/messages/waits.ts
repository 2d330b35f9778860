import type { Uses } from '../../context.js';
import { sequenceOf } from '../../rules/delivery/batch.js';
import { unparked } from '../../rules/delivery/parking.js';
import { waitOf, type Wait } from '../../rules/delivery/waiting.js';
import { orderKeysOf, PUBLIC_STATUS, type DeliverySummary } from '../../store/deliveries/delivery-row.js';
import { laneAt, pauseOf, type EndpointStatus } from '../../store/endpoints/endpoint-row.js';
import { groupBy } from '../../support/group-by.js';

const isPending = ({ status }: DeliverySummary) => PUBLIC_STATUS[status] === 'pending';

/** Names the deliveries that go one at a time. Nothing if this one waits for no other. */
function queueOf({ endpointId, orderKey }: DeliverySummary, endpoint: EndpointStatus | undefined) {
  const sequence = endpoint && sequenceOf(orderKey, endpoint);
  return sequence === undefined ? undefined : `${endpointId} ${sequence}`;
}

/** The head of each of the deliveries' keys, and any attempt that is open. */
async function frontsOfKeys(
  { store }: Uses<'store'>,
  endpoint: EndpointStatus,
  deliveries: DeliverySummary[] = [],
) {
  const keys = orderKeysOf(deliveries);
  const [heads = [], open] = await Promise.all([
    store.keyOrder.heads(laneAt(endpoint), keys),
    store.keyOrder.open(laneAt(endpoint), keys),
  ]);
  return [...heads, ...open];
}

/**
 * Returns the function that says what each of these deliveries waits for, if it is pending. They share one read of
 * their endpoints, and a few more where order is kept.
 */
export async function readWaits(
  context: Uses<'store' | 'clock'>,
  deliveries: DeliverySummary[],
): Promise<(delivery: DeliverySummary) => Wait | undefined> {
  const { store, clock } = context;
  const waiting = groupBy(
    deliveries.filter((delivery) => isPending(delivery) && !delivery.open),
    ({ endpointId }) => endpointId,
  );
  const endpoints = await store.endpoints.statusesOf([...waiting.keys()]);
  const fronts = await store.pending.frontsOf(endpoints.filter(({ ordered }) => ordered).map(laneAt));
  for (const endpoint of endpoints.filter(({ orderedByKey }) => orderedByKey))
    fronts.push(...(await frontsOfKeys(context, endpoint, waiting.get(endpoint._id))));

  const now = clock.now();
  const byId = new Map(endpoints.map((endpoint) => [endpoint._id, endpoint]));
  const bySequence = groupBy(fronts.map(unparked), (row) => queueOf(row, byId.get(row.endpointId)));
  return (delivery) => {
    if (!isPending(delivery)) return undefined;
    const endpoint = byId.get(delivery.endpointId);
    const front = bySequence.get(queueOf(delivery, endpoint));
    return waitOf(
      unparked(delivery),
      { pause: endpoint && pauseOf(endpoint, now), pull: endpoint?.pull, front },
      now,
    );
  };
}
