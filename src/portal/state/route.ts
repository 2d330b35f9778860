// The whole address is the fragment, `#<token>/<path>?<query>`. A browser sends it to no server,
// and it survives reloads, the back button and new tabs without any storage.
import { useLayoutEffect, useState } from 'preact/hooks';
import { type Query, queryString } from '../rest/request.js';

export interface Route {
  token: string;
  path: string[];
  query: Query;
  href: (path: string, query?: Query) => string;
}

function parseRoute(hash: string): Route {
  const [, token = '', path = '', search = ''] = /^#([^/?]*)([^?]*)(.*)$/.exec(hash) ?? [];
  return {
    token,
    path: path.split('/').filter(Boolean),
    query: Object.fromEntries(new URLSearchParams(search)),
    href: (to, query = {}) => `#${token}/${to}${queryString(query)}`,
  };
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return parseRoute(hash);
}
