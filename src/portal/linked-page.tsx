import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { createClient } from './rest/client.js';
import { connect } from './rest/connection.js';
import type { Caller } from './rest/types.js';
import type { Route } from './state/route.js';
import { capabilitiesOf, SessionContext } from './state/session.js';
import { useResource } from './state/use-resource.js';
import { Loaded } from './ui/states.js';
import { NoAccess } from './views/no-access.js';

interface Props {
  route: Route;
  /** How to get a link that works. */
  remedy: string;
  children: ComponentChildren;
}

/** A page that is opened by a link. Its children are shown, with a session, for as long as the link works. */
export function LinkedPage(props: Props) {
  const { route } = props;
  if (!route.token) return <NoAccess reason="incomplete" remedy={props.remedy} />;
  // Keyed, so that nothing of one link's org outlives a switch to another link.
  return <OneLink key={route.token} {...props} />;
}

function OneLink({ route, remedy, children }: Props) {
  const [isExpired, setExpired] = useState(false);
  const [shown] = useState(() => new AbortController());
  useLayoutEffect(() => () => shown.abort(), []);
  const [connection] = useState(() => connect(route.token, () => setExpired(true), shown.signal));
  const resource = useResource(() => connection.get<Caller>('caller'), []);
  const caller = resource.value;

  if (isExpired) return <NoAccess reason="expired" remedy={remedy} />;
  if (!caller) {
    return (
      <main class="page">
        <h1 class="visually-hidden">{document.title}</h1>
        <Loaded resource={resource}>{() => null}</Loaded>
      </main>
    );
  }
  const session = {
    connection,
    client: createClient(connection),
    caller,
    can: capabilitiesOf(caller),
    route,
  };
  return <SessionContext.Provider value={session}>{children}</SessionContext.Provider>;
}
