// A page that is not framed has an address that people see and copy. So its token is kept in each history entry's state,
// which survives a reload and Back, and which no copy of the address has.

let present = '';

/** Call it on every arrival at a history entry, with the address in its two parts. Gives that entry's token. */
export function takeToken(inAddress: string, rest: string): string {
  const recorded = (history.state as { token?: string } | null)?.token;
  // An entry with neither is a step within the present link.
  present = inAddress || (recorded ?? present);
  history.replaceState({ token: present }, '', inAddress ? `#${rest || '/'}` : undefined);
  return present;
}
