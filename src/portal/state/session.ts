import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Client } from '../rest/client.js';
import type { Caller } from '../rest/types.js';
import type { Route } from './route.js';

export interface Session {
  client: Client;
  caller: Caller;
  canManage: boolean;
  route: Route;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('There is no session above this component.');
  return session;
}
