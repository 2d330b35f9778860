// The whole address is the fragment, `#<token>/<path>?<query>`, which a browser sends to no server. Only a frame keeps
// the token there. Reloads and the back button need no storage.
import { useLayoutEffect, useState } from 'preact/hooks';
import { dropLinkOnLeavingSite, keepPresentLink } from '../host/frame-history.js';
import { takeToken } from '../host/tab-history.js';
import { type Query, queryString } from '../rest/request.js';

export interface Route {
  token: string;
  /** Decoded, so a part of an `href` that may hold any character goes through `encodeURIComponent`. */
  path: string[];
  query: Query;
  href: (path: string, query?: Query) => string;
  /** Goes to an `href`, unless the page has been given another link since this route was read. */
  go: (href: string, how?: 'assign' | 'replace') => void;
  /** The route of a view that lives under the first `depth` parts of this one's path. */
  under: (depth: number) => Route;
}

const isFramed = window.parent !== window;
if (isFramed) addEventListener('pageswap', dropLinkOnLeavingSite);

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function split(address: string) {
  const [, token = '', path = '', search = ''] = /^#([^/?]*)([^?]*)(.*)$/.exec(address) ?? [];
  return { token, path, search };
}

/** Settles which link the present history entry belongs to, and gives its address with that token. */
function arrive(): string {
  const { token, path, search } = split(location.hash);
  if (!isFramed) return `#${takeToken(token, path + search)}${path}${search}`;
  keepPresentLink(token);
  return location.hash;
}

function parseRoute(address: string, depth = 0): Route {
  const { token, path, search } = split(address);
  const parts = path.split('/').filter(Boolean);
  return {
    token,
    path: parts.slice(depth).map(decode),
    query: Object.fromEntries(new URLSearchParams(search)),
    href: (to, query = {}) =>
      `#${[isFramed ? token : '', ...parts.slice(0, depth), to].join('/')}${queryString(query)}`,
    go(href, how = 'assign') {
      if (split(arrive()).token === token) location[how](href);
    },
    under: (further) => parseRoute(address, depth + further),
  };
}

export function useRoute(): Route {
  const [address, setAddress] = useState(arrive);
  useLayoutEffect(() => {
    const follow = () => setAddress(arrive());
    // Only popstate fires when an entry is made anew with the address that it had.
    const events = ['hashchange', 'popstate'];
    for (const name of events) addEventListener(name, follow);
    return () => events.forEach((name) => removeEventListener(name, follow));
  }, []);
  return parseRoute(address);
}
