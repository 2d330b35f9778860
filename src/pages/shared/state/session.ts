import { type ComponentChildren, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Client } from '../rest/client.js';
import type { Connection } from '../rest/connection.js';
import type { Caller, StoredEvent } from '../rest/types.js';
import type { Route } from './route.js';
import type { NewSecret, Shelf } from './shelf.js';

/** What a link may do, and so what the page offers. */
export interface Capabilities {
  /** Edit, disable, delete and test endpoints, rotate their secrets and replay events. */
  manage: boolean;
  /** Read events' data, and have it sent where it would not have gone. */
  seeData: boolean;
  /** Both of those: add endpoints, and change what they get and where. */
  direct: boolean;
  /** Pause and resume, retry a waiting delivery and run operations. */
  steer: boolean;
  /** Act as the operator, whose pauses no customer can lift. */
  overrule: boolean;
}

export function capabilitiesOf({ scopes, hideData }: Caller): Capabilities {
  const manage = scopes.includes('webhook:manage');
  const overrule = !manage && scopes.includes('event:manage');
  return { manage, seeData: !hideData, direct: manage && !hideData, steer: manage || overrule, overrule };
}

export interface Session {
  /** Names no org, unlike `client` in a customer's view. */
  connection: Connection;
  client: Client;
  caller: Caller;
  can: Capabilities;
  route: Route;
  shelf: Shelf;
  /** Shows a secret in place of the page until the user has stored it. */
  showSecret: (secret: NewSecret) => void;
  /** Further controls for the head of an event's page. */
  eventActions?: (event: StoredEvent) => ComponentChildren;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('There is no session above this component.');
  return session;
}
