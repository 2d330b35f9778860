import { useSession } from '../../shared/state/session.js';

/** The path of a page in an org's customer view. */
export const orgPath = (orgId: string, page = 'endpoints') => `orgs/${encodeURIComponent(orgId)}/${page}`;

export function OrgLink({ id, name, page }: { id: string; name?: string; page?: string }) {
  const { route } = useSession();
  return (
    <a class="one-line" dir="auto" title={id} href={route.href(orgPath(id, page))}>
      {name ?? id}
    </a>
  );
}
