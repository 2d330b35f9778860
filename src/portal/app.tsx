import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { createClient } from './rest/client.js';
import { type Route, useRoute } from './state/route.js';
import { SessionContext } from './state/session.js';
import { useResource } from './state/use-resource.js';
import { Empty, Loaded } from './ui/states.js';
import { DeliveryPage } from './views/delivery-page.js';
import { EndpointList } from './views/endpoint-list.js';
import { EndpointPage } from './views/endpoint-page.js';
import { EventList } from './views/event-list.js';
import { EventPage } from './views/event-page.js';
import { NewEndpoint } from './views/new-endpoint.js';
import { NoAccess } from './views/no-access.js';
import { TopBar } from './views/top-bar.js';

export function App() {
  const route = useRoute();
  if (!route.token) return <NoAccess reason="incomplete" />;
  // Keyed, so that nothing of one link's org outlives a switch to another link.
  return <Portal key={route.token} route={route} />;
}

function Portal({ route }: { route: Route }) {
  const [isExpired, setExpired] = useState(false);
  const [shown] = useState(() => new AbortController());
  useLayoutEffect(() => () => shown.abort(), []);
  const client = useMemo(
    () => createClient(route.token, () => setExpired(true), shown.signal),
    [route.token],
  );
  const caller = useResource(() => client.getCaller(), []);

  if (isExpired) return <NoAccess reason="expired" />;
  if (!caller.value) {
    return (
      <main class="page">
        <h1 class="visually-hidden">Webhooks</h1>
        <Loaded resource={caller}>{() => null}</Loaded>
      </main>
    );
  }
  const canManage = caller.value.scopes.includes('webhook:manage');
  return (
    <SessionContext.Provider value={{ client, caller: caller.value, canManage, route }}>
      <TopBar />
      <main class="page" key={route.path.slice(0, 2).join('/')}>
        <View path={route.path} canManage={canManage} />
      </main>
    </SessionContext.Provider>
  );
}

function View({ path: [section = 'endpoints', id, tab], canManage }: { path: string[]; canManage: boolean }) {
  if (section === 'endpoints') return id ? <EndpointPage id={id} tab={tab} /> : <EndpointList />;
  if (section === 'events') return id ? <EventPage id={id} /> : <EventList />;
  if (section === 'deliveries' && id) return <DeliveryPage id={id} />;
  if (section === 'new-endpoint' && canManage) return <NewEndpoint />;
  return <Empty title="There is no such page">Choose Endpoints or Events above.</Empty>;
}
