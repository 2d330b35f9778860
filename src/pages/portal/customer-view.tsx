import { Fragment } from 'preact';
import { createClient } from '../shared/rest/client.js';
import type { Route } from '../shared/state/route.js';
import { type Session, SessionContext, useSession } from '../shared/state/session.js';
import { Empty } from '../shared/ui/states.js';
import { Activity } from './views/activity.js';
import { DeliveryPage } from './views/deliveries/delivery-page.js';
import { EndpointList } from './views/endpoints/endpoint-list.js';
import { EndpointPage } from './views/endpoints/endpoint-page.js';
import { NewEndpoint } from './views/endpoints/new-endpoint.js';
import { CatalogList, CatalogPage } from './views/events/catalog.js';
import { EventList } from './views/events/event-list.js';
import { EventPage } from './views/events/event-page.js';
import { Usage } from './views/usage.js';

interface Props extends Pick<Session, 'eventActions'> {
  /** The customer, for a link that belongs to no org. */
  orgId?: string;
  /** Where the view lives, if not at the root of the page's address. */
  route?: Route;
}

/** Everything about one org: its endpoints, deliveries and events. */
export function CustomerView({ orgId, route, eventActions }: Props) {
  const outer = useSession();
  const client = createClient(outer.connection, orgId);
  const session = { ...outer, client, route: route ?? outer.route, eventActions };
  return (
    <SessionContext.Provider value={session}>
      <Fragment key={JSON.stringify([orgId, ...session.route.path.slice(0, 2)])}>
        <Page />
      </Fragment>
    </SessionContext.Provider>
  );
}

function Page() {
  const { can, route } = useSession();
  const [section = 'endpoints', id, tab] = route.path;
  if (section === 'endpoints') return id ? <EndpointPage id={id} tab={tab} /> : <EndpointList />;
  if (section === 'events') return id ? <EventPage id={id} /> : <EventList />;
  if (section === 'deliveries' && id) return <DeliveryPage id={id} />;
  if (section === 'catalog') return id ? <CatalogPage name={id} /> : <CatalogList />;
  if (section === 'activity') return <Activity />;
  if (section === 'usage') return <Usage />;
  if (section === 'new-endpoint' && can.direct) return <NewEndpoint />;
  return <Empty title="There is no such page">Choose a section above.</Empty>;
}

const sections = {
  endpoints: 'Endpoints',
  events: 'Events',
  catalog: 'Catalog',
  activity: 'Activity',
  usage: 'Usage',
};

/** Links to the sections of the `CustomerView` that lives at `route`, and to `more` beside it, to put in a `nav`. */
export function CustomerTabs({ route, more }: { route: Route; more?: Record<string, string> }) {
  const tabs = { ...sections, ...more };
  const current = Object.keys(tabs).find((name) => name === route.path[0]) ?? 'endpoints';
  return Object.entries(tabs).map(([name, label]) => (
    <a key={name} href={route.href(name)} aria-current={name === current}>
      {label}
    </a>
  ));
}
