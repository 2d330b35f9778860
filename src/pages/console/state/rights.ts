import { useSession } from '../../shared/state/session.js';

/** Changing an org's settings and restoring an org take a link that a key with the scope `admin` made. */
export function useMayChangeOrgs(): boolean {
  const { can, caller } = useSession();
  return can.steer && caller.keyId !== undefined;
}
