import type { Uses } from '../context.js';
import type { Sender } from '../egress/http/sender.js';
import { kindOf } from '../store/endpoints/endpoint-row.js';
import type { DestinationOf, PushDestination } from './destination.js';
import { httpDestination } from './http/http.js';

type PushedKind = 'http';

/** Returns the function that finds the destination of an endpoint to which workers send. */
export function pushDestinations(
  context: Uses<'store' | 'pool' | 'clock' | 'policy' | 'log'>,
  sender: Sender,
): DestinationOf {
  const destinations: Record<PushedKind, PushDestination> = {
    http: httpDestination(context, sender),
  };
  return (endpoint) => destinations[kindOf(endpoint) as PushedKind];
}
