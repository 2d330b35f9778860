import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { takeAppearance } from './host/appearance.js';
import { createClient } from './rest/client.js';
import { connect } from './rest/connection.js';
import type { RequestError } from './rest/request.js';
import type { Caller } from './rest/types.js';
import { useKeptFocus } from './state/kept-focus.js';
import { useKeptPlace } from './state/kept-place.js';
import type { Route } from './state/route.js';
import { capabilitiesOf, type Session, SessionContext } from './state/session.js';
import { type Shelf, useShelves } from './state/shelf.js';
import { useResource } from './state/use-resource.js';
import { Loaded } from './ui/states.js';
import { LeftChanges } from './views/left-changes.js';
import { NoAccess, type NoAccessReason } from './views/no-access.js';
import { SecretPage } from './views/secret-page.js';

interface Props {
  route: Route;
  /** How to get a link that works. */
  remedy: string;
  children: ComponentChildren;
}

/** A page that is opened by a link. Its children are shown, with a session, for as long as the link works. */
export function LinkedPage(props: Props) {
  const { route } = props;
  const shelfOf = useShelves();
  useKeptFocus();
  useKeptPlace();
  if (!route.token) return <NoAccess reason="incomplete" remedy={props.remedy} />;
  // Keyed, so that nothing of one link's org outlives a switch to another link.
  return <OneLink key={route.token} shelfOf={shelfOf} {...props} />;
}

const reasonOf = ({ message }: RequestError) => (message.includes('withdrawn') ? 'withdrawn' : 'expired');

function OneLink({ route, shelfOf, remedy, children }: Props & { shelfOf: (caller: Caller) => Shelf }) {
  const [ended, setEnded] = useState<NoAccessReason>();
  const [shown] = useState(() => new AbortController());
  useLayoutEffect(() => () => shown.abort(), []);
  const [connection] = useState(() =>
    connect(route.token, (error) => setEnded(reasonOf(error)), shown.signal),
  );
  const resource = useResource(() => connection.get<Caller>('caller'), []);
  const caller = resource.value;
  useLayoutEffect(() => caller && takeAppearance(caller), [caller]);

  if (!caller) {
    if (ended) return <NoAccess reason={ended} remedy={remedy} />;
    return (
      <main class="page">
        <h1 class="visually-hidden">{document.title}</h1>
        <Loaded resource={resource}>{() => null}</Loaded>
      </main>
    );
  }
  const shelf = shelfOf(caller);
  const [secret] = shelf.secrets;
  const session: Session = {
    connection,
    client: createClient(connection),
    caller,
    can: capabilitiesOf(caller),
    route,
    shelf,
    showSecret: (made) => shelf.change(({ secrets }) => secrets.add(made)),
  };

  return (
    <>
      <LeftChanges shelf={shelf} />
      {secret ? (
        <SecretPage secret={secret} onStored={() => shelf.change(({ secrets }) => secrets.delete(secret))} />
      ) : ended ? (
        <NoAccess reason={ended} remedy={remedy} unsaved={shelf.unsaved()} />
      ) : (
        <SessionContext.Provider value={session}>{children}</SessionContext.Provider>
      )}
    </>
  );
}
