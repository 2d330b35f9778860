import type { Uses } from '../context.js';
import { isFailing } from '../rules/endpoint-health.js';
import { laneAt, pauseOf, type Endpoint } from '../store/endpoint-row.js';

/** Tells the workers of new deliveries that wait at the endpoints. */
export function wakeLanes({ waker, clock }: Uses<'waker' | 'clock'>, endpoints: Endpoint[]): void {
  for (const endpoint of new Set(endpoints)) {
    if (pauseOf(endpoint, clock.now())) continue;
    void waker.wakeLane(laneAt(endpoint), { dueAt: clock.now(), isUrgent: !isFailing(endpoint) });
  }
}
