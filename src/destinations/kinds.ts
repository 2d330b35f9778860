import type { Uses } from '../context.js';
import { memberOf, type DestinationKind, type DestinationOption } from '../contract/endpoint-kinds.js';
import type { Sender } from '../egress/http/sender.js';
import { kindOf } from '../store/endpoints/endpoint-row.js';
import type { DestinationOf, PushDestination } from './destination.js';
import { eventBridge } from './event-bridge/kind.js';
import { httpDestination } from './http/http.js';
import { rabbitmq } from './rabbitmq/kind.js';
import { s3 } from './s3/kind.js';
import type { ServiceKind } from './service-kind.js';
import { serviceDestination } from './service.js';
import { sqs } from './sqs/kind.js';

const SERVICES: Record<DestinationKind, ServiceKind<object>> = {
  sqs,
  event_bridge: eventBridge,
  s3,
  rabbitmq,
};

/** The member that the option `destination` holds, with the rules of its kind. */
export function serviceOf(destination: DestinationOption) {
  const member = memberOf(destination);
  return { ...member, options: destination[member.name] as object, rules: SERVICES[member.kind] };
}

/** The destinations to which a worker sends. */
export function pushDestinations(
  context: Uses<'store' | 'pool' | 'clock' | 'policy' | 'log'>,
  sender: Sender,
): { destinationOf: DestinationOf; close(): Promise<unknown> } {
  const byKind = new Map<string, PushDestination>([['http', httpDestination(context, sender)]]);
  for (const [kind, rules] of Object.entries(SERVICES))
    byKind.set(kind, serviceDestination(context, sender, rules));
  return {
    destinationOf: (endpoint) => byKind.get(kindOf(endpoint)) as PushDestination,
    close: () => Promise.all([...byKind.values()].map(async (destination) => destination.close?.())),
  };
}
