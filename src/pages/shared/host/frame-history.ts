// A product switches a frame to another link by setting `src`, which leaves the earlier link in the frame's history.
// A page cannot remove those entries, so each is overwritten with the present link when the reader comes back to it.

interface Link {
  token: string;
  /** When the product gave it to this frame. */
  since: number;
}

const isLink = (state: unknown): state is Link =>
  typeof state === 'object' && state !== null && 'token' in state && 'since' in state;

// Older browsers lack the Navigation API, and show a page only the entry that it is on.
const frameNavigation = (window as { navigation?: Navigation }).navigation;

let present: Link | undefined;

/** After a load, the history is the only record of the frame's link: it needs no storage, and no other frame shares it. */
function newestInHistory(here: Link): Link {
  const [load] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  // The reader may have jumped over a newer link, which this browser cannot show. So the frame takes no link at all.
  if (!frameNavigation && load?.type === 'back_forward') return { ...here, token: '' };
  const links = (frameNavigation?.entries() ?? []).map((entry): unknown => entry.getState()).filter(isLink);
  return links.reduce((newest, link) => (link.since > newest.since ? link : newest), here);
}

/** Call it on every arrival at a history entry, with the token in the address. It may change the address. */
export function keepPresentLink(token: string): void {
  const recorded: unknown = history.state;
  if (isLink(recorded)) present ??= newestInHistory(recorded);
  // An entry with no record is new, so it is the product's doing or a step within the present link.
  else if (token !== present?.token) present = { token, since: Date.now() };

  history.replaceState(present, '', token === present.token ? undefined : `#${present.token}`);
  if (frameNavigation?.currentEntry) frameNavigation.updateCurrentEntry({ state: present });
}

/** A page cannot see history entries beyond another site's, so a frame that leaves for another site gives up its link. */
export function dropLinkOnLeavingSite({ activation }: PageSwapEvent): void {
  const none: Link = { token: '', since: Date.now() };
  if (!activation && frameNavigation?.currentEntry) frameNavigation.updateCurrentEntry({ state: none });
}
