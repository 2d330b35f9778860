import { invalid } from '../../rules/errors.js';
import { missingSecret, originOf, readCredentials, readRegion } from '../aws/options.js';
import type { OptionsOf, ServiceKind } from '../service-kind.js';

export type EventBridgeOptions = OptionsOf<'eventBridge'>;

const BUS = /^(?:arn:aws[a-z-]*:events:([a-z\d-]+):\d{12}:event-bus\/)?[\w.-]{1,256}$/;

function read(typed: EventBridgeOptions): EventBridgeOptions {
  const [region, eventBus] = [readRegion(typed.region), typed.eventBus.trim()];
  const [isBus, regionOfBus = region] = BUS.exec(eventBus) ?? [];
  if (!isBus) throw invalid('event_bus', 'must be the name or ARN of an event bus');
  if (regionOfBus !== region) throw invalid('region', `must be that of the bus, ${regionOfBus}`);
  return { region, eventBus, credentials: readCredentials(typed.credentials) };
}

export const eventBridge: ServiceKind<EventBridgeOptions> = {
  takes: [],
  mostPerCall: 10,
  read,
  missingSecret,
  urlOf: ({ region, eventBus }) => `${originOf('events', region)}/${encodeURIComponent(eventBus)}`,
  load: () => import('./event-bridge.js'),
};
