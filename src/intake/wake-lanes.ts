import type { Uses } from '../context.js';
import { isFailing } from '../rules/endpoint-health.js';
import type { Endpoint } from '../store/endpoints.js';

/** Tells the workers of new deliveries that wait at the endpoints. */
export function wakeLanes({ waker, clock }: Uses<'waker' | 'clock'>, endpoints: Endpoint[]): void {
  for (const endpoint of new Set(endpoints)) {
    const lane = { orgId: endpoint.orgId, endpointId: endpoint._id };
    void waker.wakeLane(lane, { dueAt: clock.now(), isUrgent: !isFailing(endpoint) });
  }
}
