// The whole address is the fragment, `#<token>/<path>?<query>`. A browser sends it to no server,
// and it survives reloads, the back button and new tabs without any storage.
import { useLayoutEffect, useState } from 'preact/hooks';
import { type Query, queryString } from '../rest/request.js';
import { keepPresentLink } from './frame-history.js';

export interface Route {
  token: string;
  path: string[];
  query: Query;
  href: (path: string, query?: Query) => string;
  /** Goes to an `href`, unless the page has been given another link since this route was read. */
  go: (href: string, how?: 'assign' | 'replace') => void;
}

function parseRoute(hash: string): Route {
  const [, token = '', path = '', search = ''] = /^#([^/?]*)([^?]*)(.*)$/.exec(hash) ?? [];
  return {
    token,
    path: path.split('/').filter(Boolean),
    query: Object.fromEntries(new URLSearchParams(search)),
    href: (to, query = {}) => `#${token}/${to}${queryString(query)}`,
    go(href, how = 'assign') {
      if (parseRoute(location.hash).token === token) location[how](href);
    },
  };
}

function arrive(): string {
  keepPresentLink(parseRoute(location.hash).token);
  return location.hash;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(arrive);
  useLayoutEffect(() => {
    const follow = () => setHash(arrive());
    // Only popstate fires when an entry is made anew with the address that it had.
    const events = ['hashchange', 'popstate'];
    for (const name of events) addEventListener(name, follow);
    return () => events.forEach((name) => removeEventListener(name, follow));
  }, []);
  return parseRoute(hash);
}
